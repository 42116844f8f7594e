//! A request, made fit for any provider.

use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;
use terret_core::file::File;
use terret_core::model::{Message, ModelRequest, Reasoning};

use super::images::Image;
use super::quirks::{Quirk, Quirks};
use crate::endpoint::Endpoint;

/// The type of a reply's last block of reasoning, if that goes back to its model whatever else has changed.
pub(super) const LASTING: &str = "lasting";

pub(crate) struct Prompt<'a> {
    pub(super) endpoint: &'a Endpoint,
    pub(super) system: &'a str,
    /// In the provider's form.
    pub(crate) tools: Option<&'a RawValue>,
    /// Each message, with the reasoning that may go back with it.
    messages: Vec<(&'a Message, &'a [Value])>,
    images: &'a HashMap<String, String>,
    /// The hash so far, and how many messages it covers. Only reasoning needs it.
    prefix: Option<(blake3::Hasher, usize)>,
}

impl<'a> Prompt<'a> {
    /// Signed reasoning is valid only for its model and after exactly what it first followed. So it
    /// is dropped after a change of provider, prompt or tools, and after a compaction.
    pub(crate) fn new(request: &'a ModelRequest, tools: Option<&'a RawValue>, endpoint: &'a Endpoint) -> Self {
        let messages = Vec::with_capacity(request.messages.len());
        let mut prompt =
            Self { endpoint, system: &request.system, tools, messages, images: &request.images, prefix: None };
        for message in &request.messages {
            let blocks = match &**message {
                Message::Assistant { reasoning: Some(reasoning), .. } if reasoning.follows == prompt.fingerprint() => {
                    &reasoning.blocks[..]
                }
                Message::Assistant { reasoning: Some(reasoning), .. } => {
                    let is_own = |block: &&Value| block["type"] == LASTING && block["model"] == model_of(endpoint);
                    reasoning.blocks.last().filter(is_own).map_or(&[][..], std::slice::from_ref)
                }
                _ => &[],
            };
            prompt.messages.push((message, blocks));
        }
        prompt
    }

    /// Each message, with the reasoning that goes back with it.
    pub(super) fn messages(&self, quirks: &Quirks) -> impl Iterator<Item = (&'a Message, &'a [Value])> {
        let is_stale = quirks.has(Quirk::StaleReasoning);
        self.messages.iter().map(move |&(message, blocks)| (message, if is_stale { &[][..] } else { blocks }))
    }

    pub(super) fn images(&self, message: &'a Message) -> Vec<Image<'a>> {
        let with_data =
            |image: &'a File| Some(Image { media_type: &image.media_type, base64: self.images.get(&image.reference)? });
        message.images().iter().filter_map(with_data).collect()
    }

    /// The blocks of the reply to this prompt, marked with what they came from.
    pub(crate) fn seal(&mut self, mut blocks: Vec<Value>) -> Option<Reasoning> {
        let last = blocks.last_mut()?;
        if last["type"] == LASTING {
            last["model"] = model_of(self.endpoint).into();
        }
        Some(Reasoning { follows: self.fingerprint(), blocks })
    }

    /// Stands for the model, the system prompt, the tools and every message.
    fn fingerprint(&mut self) -> String {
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

/// A hash, since an address can hold a key.
fn model_of(endpoint: &Endpoint) -> String {
    blake3::hash(format!("{} {}", endpoint.base_url, endpoint.model).as_bytes()).to_hex()[..16].to_owned()
}
