//! Reading JSON within the hard limits.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::envelope::{Failure, code};
use crate::limits::{JSON_DEPTH, RESULT_BYTES};

/// Why a text is not acceptable JSON. Each message completes a sentence about the text.
#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("is larger than the limit of 16 MiB")]
    TooLarge,
    #[error("is nested deeper than the limit of {JSON_DEPTH} levels")]
    TooDeep,
    #[error("is not JSON ({0})")]
    Malformed(#[from] serde_json::Error),
}

impl JsonError {
    /// The failure of a tool whose result has this fault.
    pub fn in_result(self) -> Failure {
        let code = if matches!(self, Self::TooLarge) { code::TOO_LARGE } else { code::BAD_OUTPUT };
        Failure::new(code, format!("The tool's result {self}."))
    }
}

/// The items of what should be a list. Anything else has none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The items of a list, or else the value alone.
pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Parses JSON from a plugin, a model or a user.
pub fn parse(text: &str) -> Result<Value, JsonError> {
    parse_inside(text, 0)
}

/// The same, for a value that is to stand so many levels inside another.
pub fn parse_inside(text: &str, levels: usize) -> Result<Value, JsonError> {
    if text.len() > RESULT_BYTES {
        return Err(JsonError::TooLarge);
    }
    parse_to_depth(text, JSON_DEPTH.saturating_sub(levels))
}

/// Parses what Terret stored: values within the limit, inside a few levels of its own.
pub fn parse_stored<T: DeserializeOwned>(text: &str) -> Result<T, JsonError> {
    parse_to_depth(text, JSON_DEPTH + 16)
}

/// Checks JSON from outside, of any size, and builds nothing of it.
pub fn check(text: &str) -> Result<(), JsonError> {
    parse_to_depth::<serde::de::IgnoredAny>(text, JSON_DEPTH).map(drop)
}

fn parse_to_depth<T: DeserializeOwned>(text: &str, limit: usize) -> Result<T, JsonError> {
    if nests_deeper(text, limit) {
        return Err(JsonError::TooDeep);
    }
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let value = T::deserialize(&mut reader)?;
    reader.end()?;
    Ok(value)
}

fn nests_deeper(text: &str, limit: usize) -> bool {
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' if in_string => drop(bytes.next()),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > limit {
            return true;
        }
    }
    false
}

/// JSON in which each whole number that parsing would round, such as a long id, is a string of its digits.
pub fn with_long_integers_quoted(text: &str) -> Cow<'_, str> {
    with_words_quoted(text, is_rounded)
}

/// What other languages write as JSON, as JSON that parses with nothing lost. Python writes long integers and `NaN`,
/// which become strings, and JavaScript writes lone surrogates.
pub fn mended(text: &str) -> String {
    let is_no_number = |word: &str| word.parse::<f64>().is_ok_and(|number| !number.is_finite());
    with_words_quoted(&without_lone_surrogates(text), |word| is_rounded(word) || is_no_number(word)).into_owned()
}

/// A word is a number or a bare name, outside any string.
fn with_words_quoted(text: &str, needs_quotes: impl Fn(&str) -> bool) -> Cow<'_, str> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
    let mut quoted = String::new();
    let mut copied = 0;
    let mut at = 0;
    while let Some(byte) = text.as_bytes().get(at) {
        let rest = &text.as_bytes()[at..];
        let length = match byte {
            b'"' => string_length(rest),
            _ => rest.iter().take_while(|byte| is_in_word(byte)).count().max(1),
        };
        if is_in_word(byte) && needs_quotes(&text[at..at + length]) {
            quoted += &format!("{}\"{}\"", &text[copied..at], &text[at..at + length]);
            copied = at + length;
        }
        at += length;
    }
    if copied == 0 { text.into() } else { (quoted + &text[copied..]).into() }
}

/// Of the string that some JSON begins with, with its quotes.
fn string_length(json: &[u8]) -> usize {
    let mut length = 1;
    while json.get(length).is_some_and(|&byte| byte != b'"') {
        length += if json[length] == b'\\' { 2 } else { 1 };
    }
    length + 1
}

fn is_rounded(number: &str) -> bool {
    let is_whole = number.len() >= 20 && number.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
    is_whole && number.parse::<u64>().is_err() && number.parse::<i64>().is_err()
}

/// JSON in which half of a surrogate pair, which is no character, is U+FFFD. JavaScript leaves one where it cuts a
/// string in the middle of an emoji.
pub fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = Cow::from(text);
    let mut at = 0;
    while let Some(offset) = text.as_bytes().get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\')) {
        at += offset;
        at += match (unit_at(at), unit_at(at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 12,
            (Some(0xD800..0xE000), _) => {
                mended.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

/// The value that some text begins with, and how many bytes it takes.
pub fn leading(text: &str) -> Option<(Value, usize)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    Some((values.next()?.ok()?, values.byte_offset()))
}

/// Parses a call's arguments as models send them: empty for none, or encoded twice.
pub fn unwrap_arguments(text: &str) -> Result<Value, JsonError> {
    if text.trim().is_empty() {
        return Ok(Value::Object(serde_json::Map::new()));
    }
    match parse(&with_long_integers_quoted(text))? {
        Value::Null => unwrap_arguments(""),
        Value::String(inner) => unwrap_arguments(&inner),
        value => Ok(value),
    }
}

/// What the first fenced block holds, or all of a text that is JSON as it stands or has no block.
pub fn unfenced(text: &str) -> &str {
    let fenced = text.split_once("```").and_then(|(_, rest)| rest.split_once('\n')?.1.split_once("\n```"));
    fenced.filter(|_| parse(text).is_err()).map_or(text, |(inside, _)| inside).trim()
}

/// A string as itself, and any other value as JSON.
pub fn to_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// For `skip_serializing_if`. A field that is left out takes no room where it is stored.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nested(depth: usize) -> String {
        "[".repeat(depth) + &"]".repeat(depth)
    }

    #[test]
    fn the_nesting_limit_is_exact() {
        assert!(parse(&nested(JSON_DEPTH)).is_ok());
        assert!(matches!(parse(&nested(JSON_DEPTH + 1)), Err(JsonError::TooDeep)));
    }

    #[test]
    fn only_whole_numbers_that_would_be_rounded_are_quoted() {
        let long = "98765432109876543210";
        let quoted = with_long_integers_quoted(&format!("[{long}, {{\"é\": -{long}}}]")).into_owned();
        assert_eq!(quoted, format!("[\"{long}\", {{\"é\": \"-{long}\"}}]"));
        let exact = format!(r#"[18446744073709551615, -9223372036854775808, 0.{long}, {long}e2, "\"{long}"]"#);
        assert_eq!(with_long_integers_quoted(&exact), exact);
    }

    #[test]
    fn only_half_a_surrogate_pair_is_replaced() {
        let mended = without_lone_surrogates(r#"["\ud83d", "\ude00\ud83d\ude00", "\\ud83d \é", "\"#);
        assert_eq!(mended, r#"["\ufffd", "\ufffd\ud83d\ude00", "\\ud83d \é", "\"#);
    }

    #[test]
    fn brackets_in_strings_are_not_nesting() {
        let text = format!(r#""\"{}""#, "[".repeat(500));
        assert!(parse(&text).is_ok());
    }
}
