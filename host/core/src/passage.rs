//! Passages of an app's documents, which searches give and answers cite.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An id is this letter and then some hexadecimal digits: short enough for a small model to copy.
const ID_LETTER: char = 'p';
const ID_DIGITS: usize = 8;

/// A part of a document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Passage {
    /// An answer cites it as `[id]`.
    pub id: String,
    /// Its collection's name, in an app that has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub collection: Option<String>,
    /// Its file's path in the collection's folder.
    pub file: String,
    /// Its page or slide, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// The heading or the sheet that it stands under.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
    /// What it says.
    pub text: String,
}

impl Passage {
    /// `digest` is in hexadecimal.
    #[doc(hidden)]
    pub fn new(
        digest: &str,
        collection: String,
        file: String,
        page: Option<u32>,
        heading: Option<String>,
        text: String,
    ) -> Self {
        let id = format!("{ID_LETTER}{}", &digest[..ID_DIGITS]);
        Self { id, collection: Some(collection), file, page, heading, text }
    }
}

/// The words of a text that have the form of a passage's id, in order and once each.
///
/// Brackets are not required, since models also write `(id)`, `[id, id]` and `【id】`.
pub fn ids_in(text: &str) -> Vec<&str> {
    let is_id = |word: &&str| {
        let is_digit = |digit: u8| matches!(digit, b'0'..=b'9' | b'a'..=b'f');
        word.strip_prefix(ID_LETTER).is_some_and(|digits| digits.len() == ID_DIGITS && digits.bytes().all(is_digit))
    };
    let mut seen = std::collections::HashSet::new();
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(is_id).filter(|id| seen.insert(*id)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_found_however_it_is_set_off_but_not_inside_a_word() {
        let text = "Yes [p0000000a][p0000000b, p0000000a]。是【p0000000c】 xp0000000d p0000000e1 [1]";
        assert_eq!(ids_in(text), ["p0000000a", "p0000000b", "p0000000c"]);
    }
}
