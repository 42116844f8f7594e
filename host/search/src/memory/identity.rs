//! When two facts are one.
//!
//! Vectors cannot say: "is allergic to nuts" and "is not allergic to nuts" are nearly the same to them. So two facts are
//! one only if they have the same words in the same order, leaving aside those that just say whom it is about.

use terret_core::unseen::is_ignored_in_words;
use unicode_normalization::UnicodeNormalization;

const OPENINGS: [&str; 10] = ["the", "user", "s", "i", "m", "my", "am", "is", "a", "an"];

/// The same for facts that are one, so the store itself keeps out a second copy.
pub(super) fn id_of(user: &str, fact: &str) -> String {
    let fact: String = fact.chars().filter(|&letter| !is_ignored_in_words(letter)).nfkc().collect();
    let fact = fact.to_lowercase().replace(['\'', '’'], " ");
    let words = fact.split_whitespace().map(|word| word.trim_end_matches(['.', ',', '!', ';', '。']));
    let mut words = Vec::from_iter(words.skip_while(|word| OPENINGS.contains(word)));
    // "I live" and "The user lives".
    if let Some(first) = words.first_mut() {
        *first = first.strip_suffix('s').unwrap_or(first);
    }
    format!("m{}", &blake3::hash(format!("{user}\0{}", words.join(" ")).as_bytes()).to_hex()[..10])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_form_of_a_fact_makes_no_difference() {
        let are_one = |a, b| id_of("mia", a) == id_of("mia", b);
        assert!(are_one("I live in Oslo.", "The user  lives in ＯＳＬＯ"));
        assert!(are_one("My dog is Rex", "User’s dog is Rex!"));
        assert!(!are_one("Is allergic to nuts", "Is not allergic to nuts"));
        assert!(!are_one("Ana reports to Bo", "Bo reports to Ana"));
        assert!(!are_one("Keeps it at -5", "Keeps it at 5"));
        assert!(!are_one("Writes C++", "Writes C#"));
        assert_ne!(id_of("mia", "Likes tea"), id_of("leo", "Likes tea"));
    }
}
