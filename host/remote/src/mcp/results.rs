//! From an MCP tool's result to an envelope.

use serde_json::{Value, json};
use terret_core::envelope::{Envelope, Failure, code};
use terret_core::file;
use terret_core::json::{self, JsonError};
use terret_core::limits::RESULT_BYTES;
use terret_core::tool::ToolOutcome;

use super::media::{self, Media};

/// The result's images and files go beside its data, which has only a note of each.
pub(super) fn outcome(result: Value) -> Result<ToolOutcome, Failure> {
    let blocks = json::items(&result["content"]).iter();
    let media: Vec<_> = blocks.filter(|block| file::base64_pointer(block).is_some()).cloned().collect();
    let fits = media.iter().filter_map(media::payload).map(str::len).sum::<usize>() <= RESULT_BYTES;
    Ok(ToolOutcome { media: if fits { media } else { Vec::new() }, ..Ok(unwrap(result)?).into() })
}

fn unwrap(mut result: Value) -> Result<Value, Failure> {
    let structured = result.get_mut("structuredContent").map(Value::take).filter(|value| !value.is_null());
    let blocks = json::items(&result["content"]);
    let texts: Vec<_> = blocks.iter().map(as_text).collect();
    if texts.iter().map(String::len).sum::<usize>() > RESULT_BYTES {
        return Err(JsonError::TooLarge.in_result());
    }
    let media = Media::of(blocks);
    let is_error = result["isError"] == true;
    let text = texts.join("\n");
    let parsed = as_json(&text).filter(|value| value.is_object() || value.is_array());
    // CUGA's servers, and Terret's own, already give an envelope.
    let own = parsed.iter().chain(&structured).find(|value| is_envelope(value)).cloned().and_then(Envelope::from_json);
    let data = match (own, structured) {
        (Some(Envelope::Failed(failure)), _) => return Err(failure),
        (_, structured) if is_error => {
            let details =
                structured.filter(|value| !is_written_as(value, &texts)).map(|value| media.remove_from(value));
            let said = json::to_text(&media.remove_from(text.into()));
            let error = format!("{said}\n{}", details.map(|value| value.to_string()).unwrap_or_default());
            return Err(Failure::new(code::TOOL_ERROR, error.trim()));
        }
        // A long envelope may be spread over several blocks.
        (Some(Envelope::Ok(data)), _) if parsed.as_ref().is_some_and(is_envelope) => data,
        (Some(Envelope::Ok(data)), _) => {
            let others = texts.into_iter().filter(|text| !as_json(text).is_some_and(|value| is_envelope(&value)));
            with_text(data, &Vec::from_iter(others))
        }
        (None, Some(structured)) => {
            let is_said_to_wrap = result["_meta"]["fastmcp"]["wrap_result"] == true;
            with_text(without_wrapper(structured, &texts, is_said_to_wrap), &texts)
        }
        (None, None) => parsed.unwrap_or(text.into()),
    };
    let data = media.remove_from(data);
    json::parse(&data.to_string()).map_err(JsonError::in_result)
}

/// With any other key, it is data that happens to have an `ok`.
fn is_envelope(value: &Value) -> bool {
    value["ok"].is_boolean()
        && value
            .as_object()
            .is_some_and(|fields| fields.keys().all(|key| ["ok", "data", "code", "error"].contains(&key.as_str())))
}

fn as_text(block: &Value) -> String {
    let inner = block.get("resource").unwrap_or(block);
    if let Some(text) = inner["text"].as_str() {
        return text.to_owned();
    }
    let kind = inner["mimeType"].as_str().or(block["type"].as_str()).unwrap_or("content");
    match media::payload(block) {
        Some(base64) => media::note(kind, base64),
        None => format!("[{kind} at {}]", inner["uri"].as_str().unwrap_or("no address")),
    }
}

fn as_json(text: &str) -> Option<Value> {
    json::parse(&json::mended(text)).ok()
}

/// Whether a text is nothing but this value, written out.
fn renders(text: &str, value: &Value) -> bool {
    match value {
        // Python writes these with a capital.
        Value::Bool(truth) => text.eq_ignore_ascii_case(&truth.to_string()),
        _ => value.as_str() == Some(text) || as_json(text).as_ref() == Some(value),
    }
}

fn without_wrapper(mut structured: Value, texts: &[String], is_said_to_wrap: bool) -> Value {
    let is_only_result = structured.as_object().is_some_and(|fields| fields.keys().eq(["result"]));
    let is_wrapped = is_only_result && (is_said_to_wrap || is_written_as(&structured["result"], texts));
    if is_wrapped { structured["result"].take() } else { structured }
}

/// Structured content, with whatever the text beside it adds. Most servers only repeat it there.
fn with_text(structured: Value, texts: &[String]) -> Value {
    if is_written_as(&structured, texts) {
        return structured;
    }
    let repeats = |text: &str| {
        let parsed = as_json(text);
        let is_same = |value: &Value| value.as_str() == Some(text) || parsed.as_ref() == Some(value);
        let mut fields = structured.as_object().into_iter().flat_map(|fields| fields.values());
        let mut blocks = json::items(&structured["content"]).iter();
        is_same(&structured) || fields.any(is_same) || blocks.any(|block| as_text(block) == text)
    };
    let added: Vec<_> = texts.iter().map(String::as_str).filter(|text| !text.is_empty() && !repeats(text)).collect();
    if added.is_empty() {
        return structured;
    }
    let mut data = if structured.is_object() { structured } else { json!({"result": structured}) };
    let mut key = "text".to_owned();
    while data.get(&key).is_some() {
        key.insert(0, '_');
    }
    data[key] = added.join("\n").into();
    data
}

/// Python's servers wrap a plain value as `{"result": …}`, since structured content had to be an object. Their text
/// is the value without the wrapper: one block, or a block for each item of a list, or no block for None.
fn is_written_as(value: &Value, texts: &[String]) -> bool {
    let is_itemised = |items: &Vec<Value>| {
        items.len() == texts.len() && texts.iter().zip(items).all(|(text, item)| renders(text, item))
    };
    match texts {
        [] if value.is_null() => true,
        [text] if renders(text, value) => true,
        _ => value.as_array().is_some_and(is_itemised),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn data(texts: &[&str], structured: Value) -> Value {
        let content: Value = texts.iter().map(|text| json!({"type": "text", "text": text})).collect();
        unwrap(json!({"content": content, "structuredContent": structured})).unwrap()
    }

    #[test]
    fn text_beside_structured_content_is_kept_unless_it_repeats_it() {
        let rows = json!({"rows": [1]});
        assert_eq!(data(&["{ \"rows\": [1] }"], rows.clone()), rows);
        assert_eq!(data(&["[1]"], rows.clone()), rows);
        assert_eq!(data(&["Page 1 of 9.", "{\"rows\":[1]}"], rows), json!({"rows": [1], "text": "Page 1 of 9."}));
        assert_eq!(data(&["Draft."], json!({"text": "Hi"})), json!({"text": "Hi", "_text": "Draft."}));
        assert_eq!(data(&["Stale."], json!({"ok": true, "data": 1})), json!({"result": 1, "text": "Stale."}));
        assert_eq!(data(&["Stale."], json!([1])), json!({"result": [1], "text": "Stale."}));
    }

    #[test]
    fn a_wrapper_comes_off_a_plain_value_and_a_real_field_of_that_name_stays() {
        assert_eq!(data(&["5"], json!({"result": 5})), 5);
        assert_eq!(data(&["5"], json!({"result": "5"})), "5");
        assert_eq!(data(&["a", "{\"b\": 1}"], json!({"result": ["a", {"b": 1}]})), json!(["a", {"b": 1}]));
        assert_eq!(data(&["a"], json!({"result": ["a"]})), json!(["a"]));
        assert_eq!(data(&[], json!({"result": null})), Value::Null);
        assert_eq!(data(&["{\"result\": 5}"], json!({"result": 5})), json!({"result": 5}));
    }
}
