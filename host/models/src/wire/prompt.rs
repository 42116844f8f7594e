//! A request, made fit for any provider.

use serde_json::Value;
use terret_core::model::{Message, ModelRequest};
use terret_core::tool::ToolSpec;

use super::schema;
use crate::endpoint::Endpoint;

pub(crate) struct Prompt<'a> {
    pub(super) system: &'a str,
    pub(crate) tools: Vec<ToolSpec>,
    /// Each message, with the reasoning that may go back with it.
    pub(super) messages: Vec<(&'a Message, &'a [Value])>,
    /// Stands for the model, the system prompt, the tools and every message.
    pub(crate) fingerprint: String,
}

impl<'a> Prompt<'a> {
    /// Signed reasoning is valid only for its model and after exactly what it first followed. So it
    /// is dropped after a change of provider, prompt or tools, and after a compaction.
    pub(crate) fn new(request: &'a ModelRequest, endpoint: &Endpoint) -> Self {
        let tools: Vec<_> = request
            .tools
            .iter()
            .map(|tool| ToolSpec::new(&tool.name, &tool.description, schema::portable(&tool.input_schema)))
            .collect();
        let mut prefix = blake3::Hasher::new();
        // Writing to a hasher cannot fail.
        let _ =
            serde_json::to_writer(&mut prefix, &(endpoint.base_url.as_str(), &endpoint.model, &request.system, &tools));
        let messages = request.messages.iter().map(|message| {
            let blocks = match &**message {
                Message::Assistant { reasoning: Some(reasoning), .. }
                    if reasoning.follows == prefix.finalize().to_string() =>
                {
                    &reasoning.blocks[..]
                }
                _ => &[],
            };
            let _ = serde_json::to_writer(&mut prefix, &(message, blocks.len()));
            (&**message, blocks)
        });
        Self {
            system: &request.system,
            messages: messages.collect(),
            fingerprint: prefix.finalize().to_string(),
            tools,
        }
    }
}
