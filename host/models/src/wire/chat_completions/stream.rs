//! Builds a reply from the chunks of its stream.

use serde::Deserialize;
use serde_json::Value;
use terret_core::model::{Delta, OnDelta, Reply, ToolCall};

use crate::errors::{Kind, ProviderError};
use crate::wire::fields::{ended_early, extend, filled, items, parse_payload, tokens};
use crate::wire::format::Decoder;

/// There is one for nearly every token, so only what is used is read. Servers differ in the types of the leaves.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Value,
    error: Value,
    errors: Value,
    r#type: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choice {
    delta: Option<Piece>,
    /// A server that cannot stream sends the whole message.
    message: Option<Piece>,
    finish_reason: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Piece {
    content: Value,
    refusal: Value,
    reasoning: Value,
    reasoning_content: Value,
    thinking_blocks: Value,
    tool_calls: Option<Vec<CallPiece>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CallPiece {
    index: Value,
    id: Value,
    function: Option<FunctionPiece>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FunctionPiece {
    name: Value,
    arguments: Value,
}

impl Chunk {
    fn read(payload: &str) -> Result<Self, ProviderError> {
        match serde_json::from_str::<Self>(payload) {
            Ok(chunk) if chunk.error.is_null() && chunk.errors.is_null() && chunk.r#type != "error" => Ok(chunk),
            // It is an error, or has a key twice, or is of some other shape and says nothing.
            _ => parse_payload(payload).map(|value| serde_json::from_value(value).unwrap_or_default()),
        }
    }
}

#[derive(Default)]
pub(super) struct Chunks {
    reply: Reply,
    /// The stream's `index` for each of the reply's calls.
    indexes: Vec<Option<u64>>,
    thinking: Vec<Value>,
    /// watsonx sends no `[DONE]`, and sometimes no reason for finishing.
    ends_with_usage: bool,
    complete: bool,
}

impl Decoder for Chunks {
    fn feed(&mut self, payload: &str, on_delta: OnDelta<'_>) -> Result<(), ProviderError> {
        if payload.trim() == "[DONE]" {
            self.complete = true;
            return Ok(());
        }
        let chunk = Chunk::read(payload)?;
        let choice = chunk.choices.into_iter().flatten().next();
        if chunk.usage.is_object() {
            self.reply.tokens = tokens(&chunk.usage, "prompt_tokens", "completion_tokens");
            self.complete |= self.ends_with_usage && choice.is_none();
        }
        let choice = choice.unwrap_or_default();
        let piece = choice.delta.or(choice.message).unwrap_or_default();
        if let Some(thought) = filled(&piece.reasoning_content).or(filled(&piece.reasoning)) {
            on_delta(Delta::Reasoning(thought));
        }
        if let Some(text) = filled(&piece.content).or(filled(&piece.refusal)) {
            self.reply.text += text;
            on_delta(Delta::Text(text));
        }
        piece.tool_calls.into_iter().flatten().for_each(|piece| self.add_to_call(piece));
        items(&piece.thinking_blocks).iter().for_each(|piece| self.add_to_thinking(piece));
        match filled(&choice.finish_reason) {
            None => return Ok(()),
            Some("length" | "time_limit") => self.reply.cut_off = true,
            Some("content_filter") => {
                return Err(ProviderError::new(Kind::Declined, "its content filter stopped the reply"));
            }
            Some(reason @ ("error" | "cancelled")) => {
                return Err(ProviderError::passing(format!("the reply ended with `{reason}`")));
            }
            Some(_) => {}
        }
        self.complete = true;
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<(Reply, Vec<Value>), ProviderError> {
        self.thinking.retain(is_sealed);
        if self.complete { Ok((self.reply, self.thinking)) } else { Err(ended_early()) }
    }
}

fn is_sealed(block: &Value) -> bool {
    filled(&block["signature"]).or(filled(&block["data"])).is_some()
}

impl Chunks {
    pub(super) fn new(ends_with_usage: bool) -> Self {
        Self { ends_with_usage, ..Self::default() }
    }

    /// A block comes in pieces, and its signature ends it.
    fn add_to_thinking(&mut self, piece: &Value) {
        match self.thinking.last_mut().filter(|block| !is_sealed(block) && piece["type"] == "thinking") {
            Some(block) => ["thinking", "signature"]
                .into_iter()
                .for_each(|key| extend(block, key, piece[key].as_str().unwrap_or_default())),
            None => self.thinking.push(piece.clone()),
        }
    }

    fn add_to_call(&mut self, piece: CallPiece) {
        let function = piece.function.unwrap_or_default();
        let index = piece.index.as_u64();
        let id = filled(&piece.id);
        let name = filled(&function.name);
        // Some servers leave `index` out or always send 0, so a new id also starts a call, and so
        // does a name after arguments that are already whole.
        let continued = self.indexes.iter().rposition(|known| index.is_none() || *known == index).filter(|&place| {
            let call = &self.reply.calls[place];
            match id {
                Some(id) if !call.id.is_empty() && call.id != id => false,
                _ => name.is_none() || call.name.is_empty() || serde_json::from_str::<Value>(&call.arguments).is_err(),
            }
        });
        let place = continued.unwrap_or_else(|| {
            self.indexes.push(index);
            self.reply.calls.push(ToolCall::default());
            self.indexes.len() - 1
        });
        let call = &mut self.reply.calls[place];
        if let Some(id) = id {
            id.clone_into(&mut call.id);
        }
        if let Some(name) = name {
            name.clone_into(&mut call.name);
        }
        match &function.arguments {
            Value::Null => {}
            arguments => call.arguments += &terret_core::json::to_text(arguments),
        }
    }
}
