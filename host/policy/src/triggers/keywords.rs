//! Finds every policy's keywords in one pass, however they are disguised.

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;
use caseless::Caseless;
use terret_core::unseen::is_ignored_in_words;
use unicode_normalization::UnicodeNormalization;

/// Text in the one form in which it is compared.
pub(crate) fn fold(text: &str, case_sensitive: bool) -> String {
    let visible = || text.chars().filter(|&letter| !is_ignored_in_words(letter)).nfkc();
    // ASCII is in normal form already, and Unicode's tables would take a tenth of the time to load many policies.
    let letters: String = match (text.is_ascii(), case_sensitive) {
        (true, true) => text.to_owned(),
        (true, false) => text.to_ascii_lowercase(),
        (false, true) => visible().collect(),
        (false, false) => visible().default_case_fold().nfkc().collect(),
    };
    let mut folded = String::with_capacity(letters.len());
    for letter in letters.chars().filter(|&letter| !is_ignored_in_words(letter)).map(usual_form) {
        // Case folding leaves the dot of a Turkish İ behind.
        if !matches!((folded.chars().next_back(), letter), (Some(' '), ' ') | (Some('i'), '\u{307}')) {
            folded.push(letter);
        }
    }
    folded
}

/// Arabic and Persian keyboards give different code points for what readers take as one letter.
fn usual_form(letter: char) -> char {
    let digit = |zero: char| char::from_digit(letter as u32 - zero as u32, 10).unwrap_or(letter);
    match letter {
        'ي' | 'ى' | 'ئ' | 'ے' => 'ی',
        'ك' | 'ڪ' => 'ک',
        'ة' | 'ۀ' | 'ە' | 'ہ' | 'ھ' => 'ه',
        'أ' | 'إ' | 'آ' | 'ٱ' => 'ا',
        'ؤ' => 'و',
        '٠'..='٩' => digit('٠'),
        '۰'..='۹' => digit('۰'),
        '’' | '‘' => '\'',
        _ if letter.is_whitespace() => ' ',
        _ => letter,
    }
}

/// The keywords of one sensitivity to case.
pub(super) struct Keywords {
    case_sensitive: bool,
    numbers: HashMap<String, usize>,
    searcher: Option<AhoCorasick>,
}

/// The numbers of the keywords that a text holds, each with whether it stood as a whole word.
pub(super) type Found = HashSet<(usize, bool)>;

impl Keywords {
    pub(super) fn new<'a>(words: impl Iterator<Item = &'a String>, case_sensitive: bool) -> Self {
        let numbers: HashMap<_, _> = words.cloned().collect::<HashSet<_>>().into_iter().zip(0..).collect();
        let mut patterns = vec![String::new(); numbers.len()];
        numbers.iter().for_each(|(word, &number)| patterns[number] = fold(word, case_sensitive));
        let searcher =
            (!patterns.is_empty()).then(|| AhoCorasick::new(patterns).expect("policy files are far below its limits"));
        Self { case_sensitive, numbers, searcher }
    }

    pub(super) fn search(&self, text: &str) -> Found {
        let Some(searcher) = &self.searcher else { return Found::new() };
        let text = fold(text, self.case_sensitive);
        let mut found = Found::new();
        for hit in searcher.find_overlapping_iter(&text) {
            let is_whole = !text[..hit.start()].ends_with(char::is_alphanumeric)
                && !text[hit.end()..].starts_with(char::is_alphanumeric);
            found.extend([(hit.pattern().as_usize(), false), (hit.pattern().as_usize(), is_whole)]);
        }
        found
    }

    pub(super) fn has(&self, found: &Found, word: &str, whole: bool) -> bool {
        !found.is_empty() && self.numbers.get(word).is_some_and(|&number| found.contains(&(number, whole)))
    }
}

#[cfg(test)]
mod properties {
    use proptest::prelude::*;

    use super::fold;

    proptest! {
        #[test]
        fn ascii_folds_the_same_alone_as_beside_other_letters(text in r"[\x00-\x7f]{0,30}", case_sensitive: bool) {
            prop_assert_eq!(fold(&text, case_sensitive) + "é", fold(&format!("{text}é"), case_sensitive));
        }
    }
}
