//! Shows a model the shape of a large value in about a thousand bytes.

use bytesize::ByteSize;
use indexmap::IndexMap;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use terret_core::json::{self, JsonError};
use terret_core::text::counted;

pub(crate) const PREVIEW_BYTES: usize = 1000;
/// Parsed, JSON takes many times its size. So above this many bytes, only enough is read for a preview.
pub(crate) const PARSED_BYTES: usize = 512 * 1024;

/// How much of each kind of thing a preview keeps.
#[derive(Clone, Copy)]
struct Detail {
    depth: usize,
    items: usize,
    keys: usize,
    string_bytes: usize,
}

/// From the most detail to the least. The first that fits is used, and the last always fits.
const DETAILS: [Detail; 7] = [
    Detail { depth: 6, items: 3, keys: 40, string_bytes: 500 },
    Detail { depth: 6, items: 3, keys: 40, string_bytes: 120 },
    Detail { depth: 5, items: 2, keys: 30, string_bytes: 60 },
    Detail { depth: 4, items: 1, keys: 30, string_bytes: 40 },
    Detail { depth: 2, items: 1, keys: 20, string_bytes: 24 },
    Detail { depth: 2, items: 1, keys: 5, string_bytes: 24 },
    Detail { depth: 1, items: 1, keys: 4, string_bytes: 12 },
];

/// Such as "a list of 120 items, 20.0 KiB".
pub(crate) fn describe(value: &Value, bytes: usize) -> String {
    format!("{}, {}", kind(value), ByteSize(bytes as u64))
}

fn kind(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("a list of {}", counted(items.len(), "item")),
        Value::Object(fields) => format!("a dict of {}", counted(fields.len(), "key")),
        Value::String(text) => format!("a text of {}", counted(text.chars().count(), "character")),
        Value::Number(_) => "a number".into(),
        Value::Bool(_) => "a boolean".into(),
        Value::Null => "null".into(),
    }
}

/// The value with its lists, dicts and strings cut short. If it is mostly one piece of prose, which
/// a model is there to read rather than to compute with, that gets `prose` more bytes.
pub(crate) fn shrink(value: &Value, prose: usize) -> Value {
    let passage = main_passage(value).filter(|_| prose > 0);
    let budget = PREVIEW_BYTES + passage.map_or(0, |_| prose);
    let mut preview = Value::Null;
    for detail in DETAILS {
        preview = cut(value, detail, passage.map(|text| (text, prose)));
        if preview.to_string().len() <= budget {
            return preview;
        }
    }
    if passage.is_some() { shrink(value, 0) } else { preview }
}

/// The preview and the description of JSON that is too large to parse whole.
pub(crate) fn of_json(json: &str, prose: usize) -> Result<(Value, String), JsonError> {
    json::check(json)?;
    let size = ByteSize(json.len() as u64);
    let (outline, kind) = match json.trim_start().bytes().next() {
        Some(b'[') => outline_of_list(json)?,
        Some(b'{') => outline_of_dict(json)?,
        _ => {
            let value = json::parse_stored(json)?;
            return Ok((shrink(&value, prose), describe(&value, json.len())));
        }
    };
    Ok((outline, format!("{kind}, {size}")))
}

fn outline_of_list(json: &str) -> Result<(Value, String), JsonError> {
    let items: Vec<&RawValue> = serde_json::from_str(json)?;
    let shown = items.iter().take(DETAILS[0].items).map(|item| of_part(item.get()));
    let mut outline = fill_preview(shown)?;
    outline.extend((items.len() > outline.len()).then(|| format!("…{} more", items.len() - outline.len()).into()));
    Ok((outline.into(), format!("a list of {}", counted(items.len(), "item"))))
}

fn outline_of_dict(json: &str) -> Result<(Value, String), JsonError> {
    let fields: IndexMap<String, &RawValue> = serde_json::from_str(json)?;
    let values = fill_preview(fields.values().take(DETAILS[0].keys).map(|value| of_part(value.get())))?;
    let mut outline: Map<_, _> = fields.keys().map(|key| start_of(key, 40)).zip(values).collect();
    if fields.len() > outline.len() {
        outline.insert("…".into(), format!("{} more keys", fields.len() - outline.len()).into());
    }
    Ok((outline.into(), format!("a dict of {}", counted(fields.len(), "key"))))
}

fn of_part(json: &str) -> Result<Value, JsonError> {
    if json.len() > PARSED_BYTES { Ok(of_json(json, 0)?.0) } else { Ok(shrink(&json::parse(json)?, 0)) }
}

/// Takes previews of parts until they fill a preview's room.
fn fill_preview(parts: impl Iterator<Item = Result<Value, JsonError>>) -> Result<Vec<Value>, JsonError> {
    let mut kept = Vec::new();
    let mut bytes = 0;
    for part in parts {
        let part = part?;
        bytes += part.to_string().len();
        kept.push(part);
        if bytes >= PREVIEW_BYTES {
            break;
        }
    }
    Ok(kept)
}

fn main_passage(value: &Value) -> Option<&str> {
    let text = match value {
        Value::Object(fields) => fields.values().filter_map(Value::as_str).max_by_key(|text| text.len())?,
        value => value.as_str()?,
    };
    let sample: Vec<char> = text.chars().take(1000).collect();
    let share = |test: fn(&char) -> bool| sample.iter().filter(|letter| test(letter)).count() * 100 / sample.len();
    // Some scripts put no spaces between words.
    let has_words = || share(|letter| *letter == ' ') >= 8 || share(|letter| !letter.is_ascii()) >= 50;
    (text.len() > PREVIEW_BYTES && share(|letter| letter.is_alphabetic()) >= 60 && has_words()).then_some(text)
}

fn cut(value: &Value, detail: Detail, passage: Option<(&str, usize)>) -> Value {
    let inner = |value| cut(value, Detail { depth: detail.depth.saturating_sub(1), ..detail }, passage);
    match value {
        Value::String(text) => {
            let extra =
                passage.filter(|(passage, _)| std::ptr::eq(*passage, text.as_str())).map_or(0, |(_, extra)| extra);
            start_of(text, detail.string_bytes + extra).into()
        }
        Value::Array(_) | Value::Object(_) if detail.depth == 0 => format!("…{}", kind(value)).into(),
        Value::Array(items) => {
            let more = items.len().saturating_sub(detail.items);
            let mark = (more > 0).then(|| format!("…{more} more").into());
            items.iter().take(detail.items).map(inner).chain(mark).collect()
        }
        Value::Object(fields) => {
            let kept = fields.iter().take(detail.keys);
            let mut kept: Map<_, _> =
                kept.map(|(key, value)| (start_of(key, detail.string_bytes.max(40)), inner(value))).collect();
            if fields.len() > detail.keys {
                kept.insert("…".into(), format!("{} more keys", fields.len() - detail.keys).into());
            }
            kept.into()
        }
        scalar => scalar.clone(),
    }
}

fn start_of(text: &str, bytes: usize) -> String {
    let (start, rest) = text.split_at(text.floor_char_boundary(bytes));
    if rest.len() <= 12 { text.to_owned() } else { format!("{start}…{} more", rest.chars().count()) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_shape_of_data_fits() {
        let wide: Map<_, _> =
            (0..5000).map(|n| (format!("{n}{}", "k".repeat(300)), json!([[n, "é".repeat(900)]]))).collect();
        let deep = (0..100).fold(json!("x".repeat(9000)), |inner, _| json!([inner, 1, 2, 3]));
        for value in [wide.into(), deep, json!("\u{1}".repeat(9000)), json!(vec![1.5; 90_000])] {
            assert!(shrink(&value, 0).to_string().len() <= PREVIEW_BYTES);
        }
    }

    #[test]
    fn rows_keep_their_keys_and_their_count() {
        let rows = json!({"rows": vec![json!({"id": 1, "city": "Oslo"}); 1000]});
        let preview = shrink(&rows, 3000);
        assert_eq!(preview["rows"][0], json!({"id": 1, "city": "Oslo"}));
        assert_eq!(preview["rows"][3], "…997 more");
    }

    #[test]
    fn a_workbook_too_large_to_parse_keeps_its_sheets_and_their_counts() {
        let rows = vec![json!({"id": 1, "city": "Oslo"}); 40_000];
        let (preview, description) = of_json(&json!({"North": rows, "South": [{"id": 2}]}).to_string(), 0).unwrap();
        assert_eq!(preview["North"][0], json!({"id": 1, "city": "Oslo"}));
        assert_eq!(preview["North"][3], "…39997 more");
        assert_eq!(preview["South"], json!([{"id": 2}]));
        assert!(description.starts_with("a dict of 2 keys"));
    }

    #[test]
    fn only_prose_gets_the_extra_room() {
        let length = |text: &str| shrink(&json!({"title": "T", "body": text.repeat(2000)}), 3000).to_string().len();
        assert!(length("The reins pass through a ring. ") > 3000);
        assert!(length("12,0.5,2026-01-01\n") <= PREVIEW_BYTES);
    }
}
