//! A request, made fit for any provider.

use serde_json::Value;
use serde_json::value::RawValue;
use terret_core::model::{Message, ModelRequest};

use crate::endpoint::Endpoint;

pub(crate) struct Prompt<'a> {
    pub(super) endpoint: &'a Endpoint,
    pub(super) system: &'a str,
    /// In the provider's form.
    pub(crate) tools: Option<&'a RawValue>,
    /// Each message, with the reasoning that may go back with it.
    pub(super) messages: Vec<(&'a Message, &'a [Value])>,
    /// The hash so far, and how many messages it covers. Only reasoning needs it.
    prefix: Option<(blake3::Hasher, usize)>,
}

impl<'a> Prompt<'a> {
    /// Signed reasoning is valid only for its model and after exactly what it first followed. So it
    /// is dropped after a change of provider, prompt or tools, and after a compaction.
    pub(crate) fn new(request: &'a ModelRequest, tools: Option<&'a RawValue>, endpoint: &'a Endpoint) -> Self {
        let messages = Vec::with_capacity(request.messages.len());
        let mut prompt = Self { endpoint, system: &request.system, tools, messages, prefix: None };
        for message in &request.messages {
            let blocks = match &**message {
                Message::Assistant { reasoning: Some(reasoning), .. } if reasoning.follows == prompt.fingerprint() => {
                    &reasoning.blocks[..]
                }
                _ => &[],
            };
            prompt.messages.push((message, blocks));
        }
        prompt
    }

    /// Stands for the model, the system prompt, the tools and every message.
    pub(crate) fn fingerprint(&mut self) -> String {
        // Writing to memory cannot fail.
        let mut unhashed = Vec::new();
        let (hasher, hashed) = self.prefix.get_or_insert_with(|| {
            let Endpoint { base_url, model, .. } = self.endpoint;
            let _ = serde_json::to_writer(&mut unhashed, &(base_url.as_str(), model, self.system, self.tools));
            Default::default()
        });
        for (message, blocks) in &self.messages[std::mem::replace(hashed, self.messages.len())..] {
            let _ = serde_json::to_writer(&mut unhashed, &(message, blocks.len()));
        }
        hasher.update(&unhashed).finalize().to_string()
    }
}
