//! Writes a value in one of OpenAPI's styles.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use terret_core::json::to_text;

use crate::template::{Encoding, Style};

const ALL_RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// Even where reserved letters are allowed, those that end a value or begin another are not.
const ONLY_SEPARATORS: &AsciiSet = &ALL_RESERVED
    .remove(b':')
    .remove(b'/')
    .remove(b'?')
    .remove(b'@')
    .remove(b'!')
    .remove(b'$')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b',');
/// OData's names begin with `$`, and some of its servers do not decode that.
const IN_NAME: &AsciiSet = &ALL_RESERVED.remove(b'$');

pub(super) type Escape = fn(&str) -> String;

pub(super) fn escape(text: &str) -> String {
    utf8_percent_encode(text, ALL_RESERVED).to_string()
}

pub(super) fn escape_name(name: &str) -> String {
    utf8_percent_encode(name, IN_NAME).to_string()
}

pub(super) fn escape_for(encoding: Encoding) -> Escape {
    if encoding.allows_reserved { |text| utf8_percent_encode(text, ONLY_SEPARATORS).to_string() } else { escape }
}

/// As one text, as in a header.
pub(super) fn joined(value: &Value, encoding: Encoding, escape: Escape) -> String {
    if encoding.style == Style::Json {
        return escape(&value.to_string());
    }
    let delimiter = if encoding.delimiter == ',' { ",".into() } else { escape(&encoding.delimiter.to_string()) };
    let between = if encoding.explode { "=" } else { &delimiter };
    items(value, between, escape).join(&delimiter)
}

/// As it stands in a path.
pub(super) fn in_path(name: &str, value: &Value, encoding: Encoding) -> String {
    match encoding.style {
        Style::Label if encoding.explode => format!(".{}", items(value, "=", escape).join(".")),
        Style::Label => format!(".{}", joined(value, encoding, escape)),
        Style::Matrix => {
            let write = |(name, value): (String, String)| match value.is_empty() {
                true => format!(";{}", escape(&name)),
                false => format!(";{}={value}", escape(&name)),
            };
            pairs(name, value, encoding, escape).into_iter().map(write).collect()
        }
        Style::Plain | Style::DeepObject | Style::Json => joined(value, encoding, escape),
    }
}

/// As names and values, as in a query. Only the values are escaped.
pub(super) fn pairs(name: &str, value: &Value, encoding: Encoding, escape: Escape) -> Vec<(String, String)> {
    let pair = |name: &str, value: &Value| (name.to_owned(), escape(&to_text(value)));
    let each = |name: &str, value: &Value| match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().map(|item| pair(name, item)).collect(),
        _ => vec![pair(name, value)],
    };
    let nested = |key: &dyn std::fmt::Display, value| pairs(&format!("{name}[{key}]"), value, encoding, escape);
    match (encoding.style, value) {
        (Style::Json, _) => vec![(name.into(), joined(value, encoding, escape))],
        (_, Value::Null) => Vec::new(),
        (Style::DeepObject, Value::Object(fields)) => {
            fields.iter().flat_map(|(key, value)| nested(key, value)).collect()
        }
        (Style::DeepObject, Value::Array(items)) => {
            items.iter().enumerate().flat_map(|(place, item)| nested(&place, item)).collect()
        }
        (_, Value::Object(fields)) if encoding.explode => {
            fields.iter().flat_map(|(key, value)| each(key, value)).collect()
        }
        (_, Value::Array(items)) if encoding.explode || items.is_empty() => each(name, value),
        _ => vec![(name.into(), joined(value, encoding, escape))],
    }
}

/// An object's items are its keys and values, with `between` in each. The styles have no form for a list or an object
/// inside another, so that is JSON.
fn items(value: &Value, between: &str, escape: Escape) -> Vec<String> {
    let text = |value: &Value| escape(&to_text(value));
    match value {
        Value::Array(items) => items.iter().map(text).collect(),
        Value::Object(fields) => {
            let present = fields.iter().filter(|(_, value)| !value.is_null());
            present.map(|(key, value)| format!("{}{between}{}", escape(key), text(value))).collect()
        }
        _ => vec![text(value)],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn encoding(style: Style, explode: bool, delimiter: char) -> Encoding {
        Encoding { style, explode, delimiter, allows_reserved: false }
    }

    fn values() -> [Value; 3] {
        [json!("a b"), json!(["x,y", 2]), json!({"w": 3, "h": true})]
    }

    fn query(value: &Value, encoding: Encoding) -> String {
        let pairs = pairs("p", value, encoding, escape_for(encoding));
        Vec::from_iter(pairs.iter().map(|(name, value)| format!("{name}={value}"))).join("&")
    }

    #[test]
    fn a_text_a_list_and_an_object_are_written_in_each_style_of_a_path() {
        let cases = [
            (Style::Plain, false, ["a%20b", "x%2Cy,2", "w,3,h,true"]),
            (Style::Plain, true, ["a%20b", "x%2Cy,2", "w=3,h=true"]),
            (Style::Label, false, [".a%20b", ".x%2Cy,2", ".w,3,h,true"]),
            (Style::Label, true, [".a%20b", ".x%2Cy.2", ".w=3.h=true"]),
            (Style::Matrix, false, [";p=a%20b", ";p=x%2Cy,2", ";p=w,3,h,true"]),
            (Style::Matrix, true, [";p=a%20b", ";p=x%2Cy;p=2", ";w=3;h=true"]),
        ];
        for (style, explode, expected) in cases {
            assert_eq!(values().map(|value| in_path("p", &value, encoding(style, explode, ','))), expected);
        }
    }

    #[test]
    fn and_in_each_style_of_a_query() {
        let cases = [
            (encoding(Style::Plain, true, ','), ["p=a%20b", "p=x%2Cy&p=2", "w=3&h=true"]),
            (encoding(Style::Plain, false, ','), ["p=a%20b", "p=x%2Cy,2", "p=w,3,h,true"]),
            (encoding(Style::Plain, false, ' '), ["p=a%20b", "p=x%2Cy%202", "p=w%203%20h%20true"]),
            (encoding(Style::Plain, false, '|'), ["p=a%20b", "p=x%2Cy%7C2", "p=w%7C3%7Ch%7Ctrue"]),
            (encoding(Style::DeepObject, true, ','), ["p=a%20b", "p[0]=x%2Cy&p[1]=2", "p[w]=3&p[h]=true"]),
        ];
        for (encoding, expected) in cases {
            assert_eq!(values().map(|value| query(&value, encoding)), expected);
        }
        assert_eq!(query(&json!({"a": [1]}), encoding(Style::Json, false, ',')), "p=%7B%22a%22%3A%5B1%5D%7D");
    }

    #[test]
    fn a_value_that_may_have_reserved_letters_still_cannot_begin_another() {
        let encoding = Encoding { allows_reserved: true, ..encoding(Style::Plain, true, ',') };
        assert_eq!(query(&json!("a/b:c&key=1;k#"), encoding), "p=a/b:c%26key%3D1%3Bk%23");
    }
}
