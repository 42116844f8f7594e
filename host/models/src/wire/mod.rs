//! The providers' formats. Each turns a request into JSON and a stream into a reply, with no I/O.

mod chat_completions;

use reqwest::Url;
use serde_json::Value;
use terret_core::model::{ModelRequest, OnDelta, Reply};

pub(crate) use chat_completions::ChatCompletions;

use crate::endpoint::Endpoint;
use crate::errors::Fault;

pub(crate) trait Wire: Send + Sync {
    fn url(&self, endpoint: &Endpoint) -> Url;
    fn body(&self, endpoint: &Endpoint, request: &ModelRequest) -> Value;
    fn decoder(&self) -> Box<dyn Decoder>;
}

/// Builds one reply from the payloads of its stream.
pub(crate) trait Decoder: Send {
    fn feed(&mut self, payload: &str, on_delta: OnDelta<'_>) -> Result<(), Fault>;
    /// Fails unless the stream said that the reply is complete.
    fn finish(self: Box<Self>) -> Result<Reply, Fault>;
}

/// Parses a payload, which may be an error that came after HTTP 200.
fn parse_payload(payload: &str) -> Result<Value, Fault> {
    let value: Value = serde_json::from_str(payload).map_err(|_| Fault::passing("the stream is not JSON"))?;
    if !value["error"].is_null() || !value["errors"].is_null() || value["type"] == "error" {
        return Err(Fault::from_stream(payload));
    }
    Ok(value)
}

fn ended_early() -> Fault {
    Fault::passing("the stream ended before the reply did")
}

/// A string that says something.
fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
