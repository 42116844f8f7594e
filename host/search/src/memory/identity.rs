//! When two facts are one.
//!
//! Vectors cannot say: "is allergic to nuts" and "is not allergic to nuts" are nearly the same to them. So two facts
//! are one only if they have the same words in the same order, leaving aside those that just say whom it is about.

use terret_core::unseen::is_ignored_in_words;
use unicode_normalization::UnicodeNormalization;

/// The same for facts that are one, so the store itself keeps out a second copy.
pub(super) fn id_of(user: &str, fact: &str) -> String {
    let fact: String = fact.chars().filter(|&letter| !is_ignored_in_words(letter)).nfkc().collect();
    let fact = fact.to_lowercase().replace('’', "'");
    let words = fact.split_whitespace().map(|word| word.trim_end_matches(['.', ',', '!', '?', ':', ';', '。']));
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    format!("m{}", &blake3::hash(format!("{user}\0{}", without_subject(&words)).as_bytes()).to_hex()[..10])
}

/// "I live" and "The user lives" both become "lives".
fn without_subject(words: &[&str]) -> String {
    let (opening, rest) = match words {
        ["the", "user's", rest @ ..] | ["user's" | "my", rest @ ..] => ("my".into(), rest),
        ["the", "user", verb, rest @ ..] | ["user", verb, rest @ ..] => (verb.to_string(), rest),
        ["i'm", rest @ ..] => ("is".into(), rest),
        ["i", verb, rest @ ..] => (third_person(verb), rest),
        _ => return words.join(" "),
    };
    [&[opening.as_str()], rest].concat().join(" ")
}

/// Where it is wrong, a fact is only kept twice.
fn third_person(verb: &str) -> String {
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| verb.ends_with(ending));
    match verb {
        "am" => "is".into(),
        "have" => "has".into(),
        _ if ends_with(&["ed"]) && !ends_with(&["eed"]) => verb.into(),
        _ if ends_with(&["o", "ss", "sh", "ch"]) => format!("{verb}es"),
        _ if ends_with(&["y"]) && !ends_with(&["ay", "ey", "oy", "uy"]) => format!("{}ies", &verb[..verb.len() - 1]),
        _ => format!("{verb}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_form_of_a_fact_makes_no_difference() {
        let are_one = |a, b| id_of("mia", a) == id_of("mia", b);
        assert!(are_one("I live in Oslo.", "The user  lives in ＯＳＬＯ"));
        assert!(are_one("My dog is Rex", "User’s dog is Rex!"));
        assert!(are_one("I have a dog ?", "Has a dog") && are_one("I study law", "The user studies law"));
        assert!(!are_one("M is my size", "S is my size") && !are_one("My parents died", "My parent died"));
        assert!(!are_one("Is allergic to nuts", "Is not allergic to nuts"));
        assert!(!are_one("Ana reports to Bo", "Bo reports to Ana"));
        assert!(!are_one("Keeps it at -5", "Keeps it at 5"));
        assert!(!are_one("Writes C++", "Writes C#"));
        assert_ne!(id_of("mia", "Likes tea"), id_of("leo", "Likes tea"));
    }
}
