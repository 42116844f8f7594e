//! The providers' formats. Each turns a prompt into JSON and a stream into a reply, with no I/O.

mod anthropic;
mod body;
mod chat_completions;
mod offers;
mod ollama;
mod prompt;
mod responses;
pub(crate) mod schema;

use reqwest::Url;
use serde_json::{Value, json};
use terret_core::model::{OnDelta, Reply, Tokens};
use terret_core::tool::ToolSpec;

use body::{Body, written};
pub(crate) use offers::Offers;
pub(crate) use prompt::Prompt;

use crate::endpoint::Endpoint;
use crate::errors::ProviderError;
use crate::providers::Provider;
use crate::settings::{Api, Env, SettingsError};

pub(crate) trait Wire: Send + Sync {
    fn url(&self, endpoint: &Endpoint) -> Url;
    /// `schema` is the tool's own, in the subset that every provider takes.
    fn tool(&self, tool: &ToolSpec, schema: Value) -> Value;
    fn body<'a>(&self, prompt: &Prompt<'a>) -> Body<'a>;
    fn decoder(&self) -> Box<dyn Decoder>;

    /// Learns from a refusal of the body that was `sent`. True if the next will differ.
    fn adapt(&self, _refusal: &str, _sent: &Body<'_>) -> bool {
        false
    }
}

/// Builds one reply from the payloads of its stream.
pub(crate) trait Decoder: Send {
    fn feed(&mut self, payload: &str, on_delta: OnDelta<'_>) -> Result<(), ProviderError>;
    /// The reply, and the reasoning that must go back with it. Fails unless the stream said that it is complete.
    fn finish(self: Box<Self>) -> Result<(Reply, Vec<Value>), ProviderError>;
}

pub(crate) fn choose(endpoint: &Endpoint, env: Env<'_>) -> Result<Box<dyn Wire>, SettingsError> {
    let is_own_server = endpoint.provider.chosen_url(endpoint.settings.base_url.as_ref(), env).is_some();
    Ok(match (endpoint.provider, endpoint.settings.api) {
        (Provider::Anthropic, _) => Box::new(anthropic::Messages),
        (Provider::Ollama, _) => Box::new(ollama::Native),
        (Provider::Watsonx, _) => Box::new(chat_completions::ChatCompletions::watsonx(env)?),
        (_, Some(Api::Responses)) => Box::<responses::Responses>::default(),
        (Provider::Openai, None) if !is_own_server => Box::<responses::Responses>::default(),
        _ => Box::<chat_completions::ChatCompletions>::default(),
    })
}

/// Parses a payload, which may be an error that came after HTTP 200.
fn parse_payload(payload: &str) -> Result<Value, ProviderError> {
    let value: Value = serde_json::from_str(payload).map_err(|_| ProviderError::passing("the stream is not JSON"))?;
    if !value["error"].is_null() || !value["errors"].is_null() || value["type"] == "error" {
        return Err(ProviderError::from_stream(payload));
    }
    Ok(value)
}

fn ended_early() -> ProviderError {
    ProviderError::passing("the stream ended before the reply did")
}

/// Sets a field, unless there is nothing to put in it. Providers refuse nulls.
fn set(settings: &mut Value, key: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        settings[key] = value.into();
    }
}

fn function(tool: &ToolSpec, schema: Value) -> Value {
    json!({
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": schema},
    })
}

/// A call of a [`function`], as history shows it.
#[derive(serde::Serialize)]
struct Invocation<'a, Arguments> {
    name: &'a str,
    arguments: Arguments,
}

fn tokens(usage: &Value, input: &str, output: &str) -> Tokens {
    Tokens { input: usage[input].as_u64().unwrap_or(0), output: usage[output].as_u64().unwrap_or(0) }
}

/// A string that says something.
fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Adds streamed text to a field of a block.
fn extend(block: &mut Value, key: &str, more: &str) {
    match block.get_mut(key) {
        Some(Value::String(text)) => *text += more,
        _ => block.as_object_mut().into_iter().for_each(|fields| drop(fields.insert(key.into(), more.into()))),
    }
}
