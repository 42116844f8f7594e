//! Writes and reads the pieces of JSON that the formats have in common.

use std::borrow::Cow;

use serde_json::{Value, json};
use terret_core::json::{unwrap_arguments, without_lone_surrogates};
use terret_core::model::{Tokens, ToolCall};
use terret_core::tool::ToolSpec;

use super::quirks::{Quirk, Quirks};
use crate::errors::ProviderError;

/// Where chat completions, Responses and DeepSeek count the input that came from a cache.
const CACHED: [&str; 3] =
    ["/prompt_tokens_details/cached_tokens", "/input_tokens_details/cached_tokens", "/prompt_cache_hit_tokens"];

/// Parses a payload, which may be an error that came after HTTP 200.
pub(super) fn parse_payload(payload: &str) -> Result<Value, ProviderError> {
    let value: Value = serde_json::from_str(&without_lone_surrogates(payload))
        .map_err(|_| ProviderError::passing("the stream is not JSON"))?;
    let first = value.get(0).unwrap_or(&value);
    if !first["error"].is_null() || !first["errors"].is_null() || first["type"] == "error" {
        return Err(ProviderError::from_stream(payload));
    }
    Ok(value)
}

pub(super) fn ended_early() -> ProviderError {
    ProviderError::passing("the stream ended before the reply did")
}

/// Sets a field, unless there is nothing to put in it. Providers refuse nulls.
pub(super) fn set(settings: &mut Value, key: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        settings[key] = value.into();
    }
}

pub(super) fn function(tool: &ToolSpec, schema: Value) -> Value {
    json!({
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": schema},
    })
}

/// A call of a [`function`], as history shows it.
#[derive(serde::Serialize)]
pub(super) struct Invocation<'a, Arguments> {
    pub(super) name: &'a str,
    pub(super) arguments: Arguments,
}

/// A call's id, in the form that the server takes.
pub(super) fn fit_id<'a>(id: &'a str, quirks: &Quirks) -> Cow<'a, str> {
    if quirks.has(Quirk::ShortIds) { blake3::hash(id.as_bytes()).to_hex()[..9].to_owned().into() } else { id.into() }
}

/// Whether a server has sent one call twice. Without ids, nothing shows that the model did not mean both.
pub(crate) fn is_repeat(earlier: &ToolCall, call: &ToolCall) -> bool {
    let has_same_arguments = || match (unwrap_arguments(&earlier.arguments), unwrap_arguments(&call.arguments)) {
        (Ok(first), Ok(second)) => first == second,
        _ => earlier.arguments == call.arguments,
    };
    !call.id.is_empty() && call.id == earlier.id && call.name == earlier.name && has_same_arguments()
}

pub(super) fn tokens(usage: &Value, input: &str, output: &str) -> Tokens {
    let input = usage[input].as_u64().unwrap_or(0);
    let cached = CACHED.iter().find_map(|place| usage.pointer(place)?.as_u64()).unwrap_or(0).min(input);
    // LiteLLM passes Claude's count on.
    let written_to_cache = usage["cache_creation_input_tokens"].as_u64().unwrap_or(0).min(input - cached);
    Tokens { input, output: usage[output].as_u64().unwrap_or(0), cached, written_to_cache, ..Tokens::default() }
}

/// A string that says something.
pub(super) fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// Adds streamed text to a field of a block.
pub(super) fn extend(block: &mut Value, key: &str, more: &str) {
    match block.get_mut(key) {
        Some(Value::String(text)) => *text += more,
        _ => block.as_object_mut().into_iter().for_each(|fields| drop(fields.insert(key.into(), more.into()))),
    }
}
