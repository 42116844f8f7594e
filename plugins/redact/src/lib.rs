//! Takes personal data out of requests and their variables, tool results and answers, by its patterns.

use regex_lite::{Captures, Regex};
use terret_sdk::{Failure, Subject, Value, Verdict, context, policy};

struct Kind {
    name: &'static str,
    pattern: &'static str,
    /// Tells the real thing from another number of the same shape.
    is_real: fn(&str) -> bool,
}

/// In the order tried, so that a card is not taken for a phone number.
const KINDS: [Kind; 5] = [
    Kind {
        name: "email",
        pattern: r#"[^\s<>()\[\]{}"',;:=@`*]+@(?:[^\s<>()\[\]{}"',;:=@`*/.]+\.)+[A-Za-z]{2,}"#,
        is_real: |_| true,
    },
    Kind { name: "iban", pattern: r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?\d{1,3})?\b", is_real: is_iban },
    Kind {
        name: "card",
        pattern: r"\b[2-6]\d{3}(?:[ -]?\d{4}[ -]?\d{4}[ -]?\d{4}|[ -]?\d{6}[ -]?\d{4,5})\b",
        is_real: is_card,
    },
    Kind { name: "ssn", pattern: r"\b\d{3}-\d{2}-\d{4}\b", is_real: |_| true },
    Kind {
        name: "phone",
        pattern: r"\+\d(?:[ .()-]{0,2}\d){7,14}\b|(?:\(\d{3}\) ?|\b\d{3}[.-])\d{3}[.-]\d{4}\b",
        is_real: |_| true,
    },
];

#[policy(input, tool_result, answer)]
fn redact(mut subject: Subject) -> Result<Verdict, Failure> {
    let redactor = Redactor::new(&context().config)?;
    let before = subject.clone();
    match &mut subject {
        Subject::Answer { value: Some(value), .. } | Subject::ToolResult { result: value, .. } => redactor.value(value),
        Subject::Input { text, .. } => *text = redactor.input(text)?,
        Subject::Answer { text, .. } => *text = redactor.text(text),
        _ => {}
    }
    Ok(if subject == before { Verdict::Allow } else { Verdict::Replace(subject) })
}

struct Redactor(Vec<(&'static Kind, Regex)>);

impl Redactor {
    fn new(config: &Value) -> Result<Self, Failure> {
        let names = KINDS.map(|kind| kind.name);
        let wanted = match &config["kinds"] {
            Value::Null => names.to_vec(),
            Value::Array(kinds) => kinds.iter().map(|kind| kind.as_str().unwrap_or_default()).collect(),
            kind => vec![kind.as_str().unwrap_or_default()],
        };
        if wanted.iter().any(|name| !names.contains(name)) {
            return Err(Failure::new("bad_config", format!("`kinds` may hold only {}.", names.join(", "))));
        }
        let chosen = KINDS.iter().filter(|kind| wanted.contains(&kind.name));
        Ok(Self(chosen.map(|kind| Ok((kind, Regex::new(kind.pattern)?))).collect::<Result<_, Failure>>()?))
    }

    fn text(&self, text: &str) -> String {
        // Most strings cannot hold any of them, and matching is slow in comparison.
        if !text.contains('@') && text.bytes().filter(u8::is_ascii_digit).count() < 8 {
            return text.to_owned();
        }
        self.0.iter().fold(text.to_owned(), |text, (kind, pattern)| {
            let mark = |found: &Captures<'_>| {
                if (kind.is_real)(&found[0]) { format!("[{}]", kind.name) } else { found[0].to_owned() }
            };
            pattern.replace_all(&text, mark).into_owned()
        })
    }

    /// A variable that is not text comes as its JSON, whose escapes would hide a match. Its strings and numbers are
    /// redacted where they stand, since writing it out again could round a number or drop a repeated key.
    fn input(&self, text: &str) -> Result<String, Failure> {
        if !text.parse::<Value>().is_ok_and(|value| value.is_array() || value.is_object()) {
            return Ok(self.text(text));
        }
        let string_or_number = Regex::new(r#"("(?:[^"\\]|\\.)*")(\s*:)?|[-\d][-+.\deE]*"#)?;
        let mut keys_redacted = 0;
        let redact = |found: &Captures<'_>| {
            let string = found.get(1).and_then(|string| string.as_str().parse::<Value>().ok());
            let plain = string.as_ref().and_then(Value::as_str).unwrap_or(&found[0]);
            let redacted = self.text(plain);
            if redacted == plain {
                found[0].to_owned()
            } else if found.get(2).is_some() {
                // Numbered, so that two keys which are redacted alike both stay.
                keys_redacted += 1;
                format!("{}:", Value::from(format!("{redacted} {keys_redacted}")))
            } else {
                Value::from(redacted).to_string()
            }
        };
        Ok(string_or_number.replace_all(text, redact).into_owned())
    }

    fn value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(fields) => {
                for (place, (key, mut field)) in std::mem::take(fields).into_iter().enumerate() {
                    self.value(&mut field);
                    // Numbered, so that two keys which are redacted alike both stay.
                    let redacted = self.text(&key);
                    fields.insert(if redacted == key { key } else { format!("{redacted} {}", place + 1) }, field);
                }
            }
            _ => {}
        }
    }
}

/// Luhn's check.
fn is_card(text: &str) -> bool {
    let digits = text.chars().rev().filter_map(|letter| letter.to_digit(10)).enumerate();
    digits.map(|(place, digit)| if place % 2 == 0 { digit } else { digit * 2 % 10 + digit / 5 }).sum::<u32>() % 10 == 0
}

/// With its first four characters moved to the end and letters as numbers, an IBAN is 1 modulo 97.
fn is_iban(text: &str) -> bool {
    let numbers = text[4..].chars().chain(text[..4].chars()).filter_map(|letter| letter.to_digit(36));
    numbers.fold(0, |rest, number| (rest * if number < 10 { 10 } else { 100 } + number) % 97) == 1
}

#[cfg(test)]
mod tests {
    use terret_sdk::json;

    use super::*;

    #[test]
    fn each_kind_is_found_and_ordinary_numbers_are_not() {
        let redactor = Redactor::new(&json!({})).unwrap();
        assert_eq!(
            redactor.text(
                "<zoë.x@mail.example.com>, 4111 1111 1111 1111, GB82 WEST 1234 5698 7654 32, 078-05-1120, \
                +44 20 7946 0958, (202) 555-0143."
            ),
            "<[email]>, [card], [iban], [ssn], [phone], [phone]."
        );
        let ordinary = "Order 4111111111111112 of 2026-11-03 12:30 came to 1,234,567.89 (serde@1.0.2).";
        assert_eq!(redactor.text(ordinary), ordinary);
    }

    #[test]
    fn json_is_redacted_in_place_and_stays_json() {
        let redactor = Redactor::new(&json!({})).unwrap();
        for (given, expected) in [
            (r#"{"card": 4111111111111111.0}"#, r#"{"card": "[card].0"}"#),
            (r#"{"to":"a@b.com","to":"x"}"#, r#"{"to":"[email]","to":"x"}"#),
            (r#"[98765432109876543210, "hi\na\u0040b.com"]"#, r#"[98765432109876543210, "hi\n[email]"]"#),
            (r#"{"a@b.com": 1, "c@d.com": 2}"#, r#"{"[email] 1": 1, "[email] 2": 2}"#),
        ] {
            assert_eq!(redactor.input(given).unwrap(), expected);
        }
    }

    #[test]
    fn a_misspelt_kind_is_a_failure_and_not_a_leak() {
        assert!(Redactor::new(&json!({"kinds": ["emial"]})).is_err());
    }
}
