//! The user's message, as text and attachments.

use serde_json::Value;
use terret_core::file::{self, Attachment};
use terret_core::json;

use crate::error::Refusal;

pub(super) fn newest(messages: &[Value]) -> Result<(String, Vec<Attachment>), Refusal> {
    let content = messages.last().filter(|message| message["role"] == "user").map(|message| &message["content"]);
    let parts = match content.ok_or(Refusal::bad_request("the last message must be the user's"))? {
        Value::String(text) => return Ok((text.clone(), Vec::new())),
        parts => json::items(parts),
    };
    let mut texts = Vec::new();
    let mut attachments = Vec::new();
    for part in parts {
        match part["text"].as_str() {
            Some(text) => texts.push(text),
            None => attachments.push(attachment(part).ok_or(Refusal::bad_request(
                "a message may hold only text, and files whose content is in it as base64; no address is fetched",
            ))?),
        }
    }
    Ok((texts.join("\n"), attachments))
}

/// A part has its content in `source`, or in the older form, in `data`.
fn attachment(part: &Value) -> Option<Attachment> {
    let source = &part["source"];
    let base64 = source["value"].as_str().filter(|_| source["type"] == "data").or(part["data"].as_str())?;
    let names = [&part["filename"], &part["metadata"]["filename"], &part["metadata"]["name"], &part["type"]];
    Some(Attachment {
        name: names.into_iter().find_map(Value::as_str).unwrap_or("file").into(),
        media_type: source["mimeType"].as_str().or(part["mimeType"].as_str()).map(str::to_owned),
        content: file::decode_base64(base64).ok()?,
    })
}
