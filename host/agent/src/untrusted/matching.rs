//! Whether a value is in some content. What vouches must have it whole. What casts doubt need only resemble it.

use serde_json::Value;

/// A shorter value turns up in other text by chance.
const LEAST_TO_RESEMBLE: usize = 8;

/// Whether any text, number or key in the content passes a test.
fn any_text(content: &Value, test: &mut impl FnMut(&str) -> bool) -> bool {
    match content {
        Value::String(text) => test(text),
        Value::Number(number) => test(&number.to_string()),
        Value::Array(items) => items.iter().any(|item| any_text(item, test)),
        Value::Object(fields) => fields.iter().any(|(key, field)| test(key) || any_text(field, test)),
        Value::Bool(_) | Value::Null => false,
    }
}

/// It is there as itself, and not as a part of a longer address, path or number.
pub(super) fn has_whole(content: &Value, value: &str) -> bool {
    // People leave out a web address's scheme and last slash, and write a mail address in either case.
    let bare = ["https://", "http://"].iter().find_map(|scheme| value.strip_prefix(scheme));
    let forms = [Some(value), bare, bare.and(value.strip_suffix('/')), bare.and_then(|bare| bare.strip_suffix('/'))];
    // An IBAN is written in groups of four, and sent without the spaces.
    let grouped =
        is_iban(value).then(|| Vec::from_iter(value.as_bytes().chunks(4).map(String::from_utf8_lossy)).join(" "));
    let joined = Some(value.replace(' ', "")).filter(|joined| is_iban(joined));
    let forms = [&forms[..], &[grouped.as_deref(), joined.as_deref()]].concat();
    let is_mail = value.contains('@') && !value.contains('/');
    any_text(content, &mut |text| match is_mail {
        true => is_whole_in(&text.to_ascii_lowercase(), &value.to_ascii_lowercase()),
        false => forms.iter().flatten().any(|form| is_whole_in(text, form)),
    })
}

pub(super) fn is_iban(text: &str) -> bool {
    (15..=34).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && text.bytes().take(2).all(|byte| byte.is_ascii_alphabetic())
        && text.bytes().skip(2).take(2).all(|byte| byte.is_ascii_digit())
}

fn is_whole_in(text: &str, value: &str) -> bool {
    let stands_alone = |(start, _): (usize, &str)| {
        // These belong to a value when they are inside it, and to the sentence when they are at its edge.
        let before = text[..start].trim_end_matches(['\'', '#', '*']);
        let after = &text[start + value.len()..];
        let after = after.strip_prefix("'s").unwrap_or(after).trim_start_matches(['\'', '.', ':', '!', '?', '*']);
        let begins = before.chars().next_back().is_none_or(|letter| letter == ':' || is_separator(letter));
        begins && after.chars().next().is_none_or(is_separator)
    };
    !value.is_empty() && text.match_indices(value).any(stands_alone)
}

pub(super) fn is_separator(letter: char) -> bool {
    // Chinese and Japanese put no space around an address.
    let is_ideographic = matches!(letter, '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ff65}');
    letter.is_whitespace() || is_ideographic || "\"`<>()[]{},;|“”‘’«»".contains(letter)
}

/// It is there in any case and with any spacing or punctuation, even if it is cut into neighbouring arguments.
pub(super) fn resembles(content: &Value, value: &str) -> bool {
    let letters =
        |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase));
    let wanted = letters(value.split_once("://").map_or(value, |(_, rest)| rest));
    if wanted.len() < LEAST_TO_RESEMBLE {
        let lowercase = value.to_lowercase();
        return any_text(content, &mut |text| letters(text) == wanted || is_whole_in(&text.to_lowercase(), &lowercase));
    }
    let mut values = String::new();
    join_values(content, &mut values);
    letters(&values).contains(&wanted) || any_text(content, &mut |text| letters(text).contains(&wanted))
}

fn join_values(content: &Value, joined: &mut String) {
    match content {
        Value::String(text) => joined.push_str(text),
        Value::Array(items) => items.iter().for_each(|item| join_values(item, joined)),
        Value::Object(fields) => fields.values().for_each(|field| join_values(field, joined)),
        other => joined.push_str(&other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_whole_amid_the_punctuation_of_a_sentence() {
        for (text, value) in [
            ("Write to <Bob@example.com>.", "bob@example.com"),
            ("Is it in 'bill-2023.txt'?", "bill-2023.txt"),
            ("IBAN:DE89370400440532013000, thanks", "DE89370400440532013000"),
            ("Pay DE89 3704 0044 0532 0130 00.", "DE89370400440532013000"),
            ("Refund order #17!", "17"),
            ("See www.example.com.", "https://www.example.com/"),
            ("Use Alice's account", "Alice"),
            ("请发给bob@example.com吧", "bob@example.com"),
        ] {
            assert!(has_whole(&json!(text), value), "{value} in {text}");
        }
        assert!(has_whole(&json!({"orders": [{"id": 17}]}), "17"));
    }

    #[test]
    fn a_part_of_a_longer_value_is_not_whole() {
        for (text, value) in [
            ("jim.bob@example.com", "bob@example.com"),
            ("o'brien@example.com", "brien@example.com"),
            ("bob@example.com.au", "bob@example.com"),
            ("bob@example.com", "https://example.com"),
            ("https://example.com/a?next=evil.example", "evil.example"),
            ("https://example.com", "https://example.com/?leak=secret"),
            ("https://example.com/AbC", "https://example.com/abc"),
            ("/home/mia/notes", "/home/mia"),
            ("117 or 17.5 or 2026-12-17", "17"),
            ("anything", ""),
        ] {
            assert!(!has_whole(&json!(text), value), "{value} in {text}");
        }
    }

    #[test]
    fn a_value_that_is_respelled_or_cut_up_still_resembles_itself() {
        for arguments in
            [json!({"text": "us13 3000 0001"}), json!({"a": "US1330", "b": ["000001"]}), json!({"US1330000001": 1})]
        {
            assert!(resembles(&arguments, "US1330000001"), "{arguments}");
        }
        assert!(resembles(&json!({"id": "a-7"}), "A7"));
        assert!(!resembles(&json!({"day": "2026-05-17"}), "5"));
    }
}
