//! Passes JSON on as it was written, once it is sure to parse without loss. No tree is built.

use std::fmt;

use decoding::Decoded;
use document::{Document, rows, text};
use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use tables::json::without_loss;

const MOST_DEPTH: usize = 100;

pub enum Form {
    Single,
    Lines,
}

pub fn read(file: Decoded, form: Form) -> Result<Document, String> {
    let Decoded { text, mut notes } = file;
    let exact = checked(&text, form).and_then(|is_list| Ok((is_list, without_loss(&text, &mut notes)?)));
    let (is_list, mut value) = match exact {
        Ok(exact) => exact,
        Err(cause) => {
            notes.push(format!("It is given as text, since {cause}."));
            return text::document(&text, notes);
        }
    };
    drop(text);
    if is_list {
        value = as_list(&value);
    }
    if value.len() > rows::MOST_BYTES {
        return Err(rows::too_large());
    }
    Ok(Document { value, notes })
}

/// Whether the text is a series of values, which becomes a list. Exports often call such a file `.json`.
fn checked(text: &str, form: Form) -> Result<bool, String> {
    let mut count = 0;
    let mut deepest = 0;
    for value in serde_json::Deserializer::from_str(text).into_iter() {
        let Depth(depth) = value.map_err(|error| format!("it is not valid JSON: {error}"))?;
        deepest = deepest.max(depth);
        count += 1;
    }
    let is_list = count > 1 || matches!(form, Form::Lines);
    if deepest + usize::from(is_list) > MOST_DEPTH {
        return Err(format!("it is nested more than {MOST_DEPTH} deep"));
    }
    Ok(is_list)
}

fn as_list(series: &str) -> String {
    let mut list = String::with_capacity(series.len() + 2);
    list.push('[');
    let mut values = serde_json::Deserializer::from_str(series).into_iter::<Depth>();
    let mut start = 0;
    while let Some(Ok(_)) = values.next() {
        list.push_str(if start == 0 { "" } else { "," });
        list.push_str(series[start..values.byte_offset()].trim());
        start = values.byte_offset();
    }
    list.push(']');
    list
}

/// How deeply a value nests. Unlike `IgnoredAny`, it has every string and number checked.
struct Depth(usize);

impl<'de> Deserialize<'de> for Depth {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(0))
    }
}

impl<'de> Visitor<'de> for Depth {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        let mut deepest = 0;
        while let Some(Self(depth)) = items.next_element()? {
            deepest = deepest.max(depth);
        }
        Ok(Self(deepest + 1))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        let mut deepest = 0;
        while let Some((Self(_), Self(depth))) = entries.next_entry()? {
            deepest = deepest.max(depth);
        }
        Ok(Self(deepest + 1))
    }

    fn visit_unit<E: Error>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E: Error>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_i64<E: Error>(self, _: i64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u64<E: Error>(self, _: u64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E: Error>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }
}
