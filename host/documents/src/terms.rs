//! What FTS5 is given of a passage, and what it is asked for a query.
//!
//! Its tokenizer cuts at spaces, which Chinese, Japanese and Thai do not write. So a run of such letters is given to it
//! as each letter and each pair of neighbours.

use terret_core::unseen::is_ignored_in_words;
use terret_core::words::is_filler;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The rest of a longer query counts only for its meaning.
const MOST_TERMS: usize = 64;
const SHORTEST_CODE: usize = 4;

/// One word, or several that must stand together.
#[derive(Debug, PartialEq)]
pub(crate) struct Term {
    words: String,
    /// Such as `ERR-4012`. Whoever asks for one wants that one, and not one that looks like it.
    pub(crate) is_code: bool,
}

impl Term {
    /// In FTS5's language. It holds only letters, digits and spaces, so nothing in a query can be an operator.
    pub(crate) fn phrase(&self) -> String {
        format!("\"{}\"", self.words)
    }
}

fn is_ideograph(letter: char) -> bool {
    matches!(letter, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

fn is_unspaced(letter: char) -> bool {
    let is_kana = matches!(letter, '\u{3005}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}');
    // Korean has spaces, but its endings are joined to its words.
    let is_hangul = matches!(letter, '\u{ac00}'..='\u{d7a3}');
    let is_south_east_asian =
        matches!(letter, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}');
    (is_ideograph(letter) || is_kana || is_hangul || is_south_east_asian) && is_in_word(letter)
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || is_combining_mark(letter)
}

fn letters(text: &str) -> Vec<char> {
    text.chars().filter(|&letter| !is_ignored_in_words(letter)).nfkc().collect()
}

fn runs(letters: &[char]) -> impl Iterator<Item = &[char]> {
    letters.chunk_by(|&a, &b| is_unspaced(a) == is_unspaced(b))
}

pub(crate) fn for_index(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    let mut spaced = String::new();
    for run in runs(&letters(text)) {
        let pieces: Vec<_> =
            if is_unspaced(run[0]) { run.chunks(1).chain(run.windows(2)).collect() } else { vec![run] };
        for piece in pieces {
            spaced.extend(piece);
            spaced.push(' ');
        }
    }
    spaced
}

pub(crate) fn of_query(query: &str) -> Vec<Term> {
    let mut all = Vec::new();
    for run in runs(&letters(&query.to_lowercase())) {
        if is_unspaced(run[0]) {
            // One ideograph can be a word. One letter of a syllabary seldom is.
            let singles = run.chunks(1).filter(|single| run.len() == 1 || is_ideograph(single[0]));
            all.extend(
                run.windows(2).chain(singles).map(|piece| Term { words: piece.iter().collect(), is_code: false }),
            );
        } else {
            all.extend(String::from_iter(run).split_whitespace().flat_map(of_word));
        }
    }
    let has_subject = all.iter().any(|term| !is_filler(&term.words));
    let mut terms = Vec::new();
    for term in all.into_iter().filter(|term| !(has_subject && is_filler(&term.words))) {
        if terms.len() < MOST_TERMS && !terms.iter().any(|known: &Term| known.words == term.words) {
            terms.push(term);
        }
    }
    terms
}

/// A code gives itself, and then its parts.
fn of_word(word: &str) -> Vec<Term> {
    let word = word.trim_end_matches(|letter| !is_in_word(letter)).trim_end_matches("'s").trim_end_matches("’s");
    let parts: Vec<_> = word.split(|letter| !is_in_word(letter)).filter(|part| !part.is_empty()).collect();
    let whole = parts.join(" ");
    let is_code =
        whole.len() >= SHORTEST_CODE && word.contains(|letter: char| letter.is_ascii_digit() || letter == '_');
    let code = is_code.then_some(Term { words: whole, is_code });
    code.into_iter().chain(parts.into_iter().map(|part| Term { words: part.into(), is_code: false })).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn phrases(query: &str) -> String {
        let shown = |term: &Term| format!("{}{}", term.phrase(), if term.is_code { "!" } else { "" });
        of_query(query).iter().map(shown).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_code_is_sought_whole_and_no_query_holds_an_operator() {
        assert_eq!(phrases("What is ＥＲＲ-4012?"), r#""err 4012"! "err" "4012""#);
        assert_eq!(phrases(r#"pump's" NEAR(x*) text:^y"#), r#""pump" "near" "x" "text" "y""#);
        assert_eq!(phrases("to be"), r#""to" "be""#);
        assert_eq!(phrases(" ?! "), "");
    }

    #[test]
    fn a_script_with_no_spaces_is_cut_into_letters_and_pairs() {
        assert_eq!(for_index("用X9退货。"), "用 X9 退 货 退货 。 ");
        assert_eq!(phrases("猫は?"), r#""猫は" "猫""#);
    }
}
