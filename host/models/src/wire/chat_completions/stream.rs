//! Builds a reply from the chunks of its stream.

use serde::Deserialize;
use serde_json::{Value, json};
use terret_core::json::items;
use terret_core::model::{Delta, OnDelta, Reply};

use super::calls::{CallPiece, Drafts};
use super::echoes::Gathered;
use crate::errors::{Kind, ProviderError};
use crate::wire::fields::{ended_early, filled, parse_payload, tokens};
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
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Piece {
    content: Value,
    refusal: Value,
    reasoning: Value,
    reasoning_content: Value,
    reasoning_details: Value,
    thinking_blocks: Value,
    extra_content: Value,
    tool_calls: Option<Vec<Option<CallPiece>>>,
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
    calls: Drafts,
    echoes: Gathered,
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
        if !choice.error.is_null() {
            return Err(ProviderError::from_stream(&json!({"error": choice.error}).to_string()));
        }
        self.add(choice.delta.or(choice.message).unwrap_or_default(), on_delta);
        match filled(&choice.finish_reason) {
            None => return Ok(()),
            Some("length" | "model_length" | "time_limit") => self.reply.cut_off = true,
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

    fn finish(self: Box<Self>) -> Result<(Reply, Vec<Value>), ProviderError> {
        if !self.complete {
            return Err(ended_early());
        }
        let (calls, extras) = self.calls.finish();
        Ok((Reply { calls, ..self.reply }, self.echoes.into_blocks(extras)))
    }
}

impl Chunks {
    pub(super) fn new(ends_with_usage: bool) -> Self {
        Self { ends_with_usage, ..Self::default() }
    }

    fn add(&mut self, piece: Piece, on_delta: OnDelta<'_>) {
        let details = items(&piece.reasoning_details);
        let in_details = || details.iter().find_map(|detail| filled(&detail["text"]).or(filled(&detail["summary"])));
        // Servers that fill several of these put the same words in each.
        if let Some(thought) = filled(&piece.reasoning_content).or(filled(&piece.reasoning)).or_else(in_details) {
            on_delta(Delta::Reasoning(thought));
        }
        self.add_content(&piece.content, false, on_delta);
        self.add_content(&piece.refusal, false, on_delta);
        piece.tool_calls.into_iter().flatten().flatten().for_each(|piece| self.calls.add(piece));

        self.echoes.reasoning += piece.reasoning_content.as_str().unwrap_or_default();
        details.iter().for_each(|detail| self.echoes.add_detail(detail));
        items(&piece.thinking_blocks).iter().for_each(|block| self.echoes.add_thinking(block));
        if piece.extra_content.is_object() {
            self.echoes.extra = piece.extra_content;
        }
    }

    /// Content is text, a part, or a list of parts, and a part holds content again.
    fn add_content(&mut self, content: &Value, is_thought: bool, on_delta: OnDelta<'_>) {
        match content {
            Value::String(text) if text.is_empty() => {}
            Value::String(text) if is_thought => on_delta(Delta::Reasoning(text)),
            Value::String(text) => {
                self.reply.text += text;
                on_delta(Delta::Text(text));
            }
            Value::Array(parts) => parts.iter().for_each(|part| self.add_content(part, is_thought, on_delta)),
            Value::Object(_) => {
                let kind = content["type"].as_str().unwrap_or_default();
                let is_thought = is_thought || kind.contains("think") || kind.contains("reasoning");
                for key in ["thinking", "reasoning", "summary"] {
                    self.add_content(&content[key], true, on_delta);
                }
                for key in ["text", "refusal"] {
                    self.add_content(&content[key], is_thought || content["thought"] == true, on_delta);
                }
            }
            _ => {}
        }
    }
}
