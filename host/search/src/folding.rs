//! Brings a text to the form in which its words are compared.
//!
//! Chinese, Japanese and Thai have no spaces to cut at. So a run of such letters counts as each letter, and each pair
//! of neighbours.

use caseless::Caseless;
use terret_core::unseen::is_ignored_in_words;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub fn is_ideograph(letter: char) -> bool {
    matches!(letter, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

pub fn is_unspaced(letter: char) -> bool {
    let is_kana = matches!(letter, '\u{3005}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}');
    // Korean has spaces, but its endings are joined to its words.
    let is_hangul = matches!(letter, '\u{ac00}'..='\u{d7a3}');
    let is_south_east_asian =
        matches!(letter, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}');
    (is_ideograph(letter) || is_kana || is_hangul || is_south_east_asian) && is_in_word(letter)
}

pub fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || is_combining_mark(letter)
}

/// The marks that people leave out when they type: accents, and the vowels of Hebrew and Arabic.
fn is_optional_mark(letter: char) -> bool {
    matches!(letter, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}') && is_combining_mark(letter)
}

/// Without case, accents or differences of width.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let letters = text.chars().filter(|&letter| !is_ignored_in_words(letter)).nfkd().default_case_fold();
    let mut folded = String::new();
    for letter in letters.filter(|&letter| !is_optional_mark(letter)).nfc() {
        // Unicode does not take these for a letter with a mark.
        match letter {
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ł' => folded.push('l'),
            'ø' => folded.push('o'),
            other => folded.push(other),
        }
    }
    folded
}

/// Folded, and with spaces around everything that counts as a word.
pub fn spaced(text: &str) -> String {
    let folded = fold(text);
    if !folded.contains(is_unspaced) {
        return folded;
    }
    let mut spaced = String::new();
    for run in Vec::from_iter(folded.chars()).chunk_by(|&a, &b| is_unspaced(a) == is_unspaced(b)) {
        let words: Vec<_> = if is_unspaced(run[0]) { run.chunks(1).chain(run.windows(2)).collect() } else { vec![run] };
        for word in words {
            spaced.extend(word);
            spaced.push(' ');
        }
    }
    spaced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_accents_go_and_marks_that_make_another_letter_stay() {
        assert_eq!(fold("Łódź Ørsted œuvre Straße Đà ёлка"), "lodz orsted oeuvre strasse da елка");
        assert_eq!((fold("ΚΑΦΕΣ"), fold("שָׁלוֹם")), (fold("καφές"), "שלום".into()));
        assert_eq!(fold("ﾊﾞｽ 한국 किताब"), "バス 한국 किताब");
    }

    #[test]
    fn a_script_with_no_spaces_is_cut_into_letters_and_pairs() {
        assert_eq!(spaced("用X9退货。"), "用 x9 退 货 退货 。 ");
    }
}
