//! Characters that a reader cannot see. They must neither hide a keyword from a guard nor an argument from a person.

/// Unicode's default-ignorable code points, and control codes.
fn prints_as_nothing(letter: char) -> bool {
    (letter.is_control() && !letter.is_whitespace())
        || matches!(letter as u32,
            0xAD | 0x34F | 0x61C | 0x115F | 0x1160 | 0x17B4 | 0x17B5 | 0x180B..=0x180F | 0x200B..=0x200F
            | 0x202A..=0x202E | 0x2060..=0x206F | 0x3164 | 0xFE00..=0xFE0F | 0xFEFF | 0xFFA0 | 0xFFF0..=0xFFFB
            | 0x13430..=0x1343F | 0x1BCA0..=0x1BCA3 | 0x1D173..=0x1D17A | 0xE0000..=0xE0FFF)
}

/// What prints as nothing, and the Arabic tatweel and vowel marks, which a word is the same without.
pub fn is_ignored_in_words(letter: char) -> bool {
    prints_as_nothing(letter) || matches!(letter as u32, 0x640 | 0x64B..=0x652 | 0x654..=0x65F | 0x670)
}

fn is_unseen(letter: char) -> bool {
    let passes_for_space = (letter.is_whitespace() && !matches!(letter, ' ' | '\t' | '\n')) || letter == '\u{2800}';
    let is_private = matches!(letter as u32, 0xE000..=0xF8FF | 0xF0000..);
    prints_as_nothing(letter) || passes_for_space || is_private
}

/// Shows each such character by its code point, as in `<U+200B>`. It is for names and arguments.
pub fn reveal(text: &str) -> String {
    reveal_where(text, is_unseen)
}

/// The same, but for the joiners, marks and spaces that Persian, emoji or French need.
pub fn reveal_in_prose(text: &str) -> String {
    let is_spelling =
        |letter| matches!(letter, '\u{a0}' | '\u{200c}' | '\u{200d}' | '\u{202f}' | '\u{3000}' | '\u{fe0f}');
    reveal_where(text, |letter| is_unseen(letter) && !is_spelling(letter))
}

fn reveal_where(text: &str, is_wanted: impl Fn(char) -> bool) -> String {
    let shown = |letter: char| if is_wanted(letter) { format!("<U+{:04X}>", letter as u32) } else { letter.into() };
    text.chars().map(shown).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_seen_is_named_and_the_rest_is_left() {
        assert_eq!(reveal("a\u{200b}b\u{e0041}\u{a0}\u{3164}"), "a<U+200B>b<U+E0041><U+00A0><U+3164>");
        assert_eq!(reveal("Zoë 退款\tशुल्क\n"), "Zoë 退款\tशुल्क\n");
        assert_eq!(reveal_in_prose("می\u{200c}شود\u{202e}"), "می\u{200c}شود<U+202E>");
    }
}
