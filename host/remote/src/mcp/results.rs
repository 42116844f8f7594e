//! From an MCP tool's result to an envelope.

use serde_json::Value;
use terret_core::envelope::{Envelope, Failure, code};
use terret_core::json::{self, JsonError};
use terret_core::limits::RESULT_BYTES;

pub(super) fn unwrap(mut result: Value) -> Result<Value, Failure> {
    let text = result["content"].as_array().into_iter().flatten().map(as_text).collect::<Vec<_>>().join("\n");
    if text.len() > RESULT_BYTES {
        return Err(JsonError::TooLarge.in_result());
    }
    let parsed = json::parse(&text).ok().filter(|value| value.is_object() || value.is_array());
    let structured = result.get_mut("structuredContent").map(Value::take).filter(|value| !value.is_null());
    // CUGA's servers, and Terret's own, already give an envelope.
    let own = parsed.iter().chain(&structured).find(|value| is_envelope(value)).cloned().and_then(Envelope::from_json);
    match (own, result["isError"] == true, structured) {
        (Some(Envelope::Failed(failure)), ..) => Err(failure),
        (_, true, structured) => Err(Failure::new(
            code::TOOL_ERROR,
            structured.filter(|_| text.is_empty()).map_or(text, |value| value.to_string()),
        )),
        (Some(Envelope::Ok(data)), ..) => Ok(data),
        (None, _, Some(structured)) => json::parse(&structured.to_string()).map_err(JsonError::in_result),
        (None, _, None) => Ok(parsed.unwrap_or(text.into())),
    }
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
    match inner["data"].as_str().or(inner["blob"].as_str()) {
        Some(base64) => format!("[{kind} of about {} bytes, not shown]", base64.len() / 4 * 3),
        None => format!("[{kind} at {}]", inner["uri"].as_str().unwrap_or("no address")),
    }
}
