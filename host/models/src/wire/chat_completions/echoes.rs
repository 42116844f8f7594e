//! What a server adds to a reply and wants back with it, each in its own field: LiteLLM's `thinking_blocks`,
//! OpenRouter's `reasoning_details`, DeepSeek's `reasoning_content` and Gemini's `extra_content`.

use serde_json::{Map, Value, json};
use terret_core::json::items;

use crate::wire::fields::{extend, filled};
use crate::wire::prompt::LASTING;

/// Gathers them from a stream, as the blocks that are kept with the reply.
#[derive(Default)]
pub(super) struct Gathered {
    thinking: Vec<Value>,
    details: Vec<Value>,
    pub(super) reasoning: String,
    pub(super) extra: Value,
}

impl Gathered {
    pub(super) fn add_thinking(&mut self, piece: &Value) {
        add_piece(&mut self.thinking, piece, "thinking", "thinking");
    }

    pub(super) fn add_detail(&mut self, piece: &Value) {
        add_piece(&mut self.details, piece, "reasoning.text", "text");
    }

    /// `on_calls` is each call's `extra_content`, or null.
    pub(super) fn into_blocks(self, on_calls: Vec<Value>) -> Vec<Value> {
        let mut blocks: Vec<_> = self.thinking.into_iter().filter(is_sealed).collect();
        blocks.extend(self.details.into_iter().filter(|detail| is_detail(detail) && !lacks_its_signature(detail)));
        let mut on_message = Map::new();
        on_message.extend((!self.reasoning.is_empty()).then(|| ("reasoning_content".into(), self.reasoning.into())));
        on_message.extend((!self.extra.is_null()).then(|| ("extra_content".into(), self.extra)));
        if !on_message.is_empty() || !on_calls.iter().all(Value::is_null) {
            blocks.push(json!({"type": LASTING, "message": on_message, "calls": on_calls}));
        }
        blocks
    }
}

/// A block of this `kind` comes in pieces, each with more of `field`, and its signature ends it.
fn add_piece(blocks: &mut Vec<Value>, piece: &Value, kind: &str, field: &str) {
    match blocks.last_mut().filter(|block| block["type"] == kind && piece["type"] == kind && !is_sealed(block)) {
        Some(block) => {
            for key in [field, "signature"] {
                filled(&piece[key]).into_iter().for_each(|more| extend(block, key, more));
            }
        }
        None => blocks.push(piece.clone()),
    }
}

fn is_sealed(block: &Value) -> bool {
    filled(&block["signature"]).or(filled(&block["data"])).is_some()
}

fn is_detail(block: &Value) -> bool {
    block["type"].as_str().is_some_and(|kind| kind.starts_with("reasoning."))
}

/// Claude and Gemini refuse their own reasoning without its signature.
fn lacks_its_signature(detail: &Value) -> bool {
    let format = detail["format"].as_str().unwrap_or_default();
    let is_from_signer = format.starts_with("anthropic") || format.starts_with("google");
    detail["type"] == "reasoning.text" && is_from_signer && !is_sealed(detail)
}

/// The kept blocks, as the fields that they go back in.
#[derive(Default)]
pub(super) struct Echoes {
    pub(super) on_message: Map<String, Value>,
    pub(super) on_calls: Vec<Value>,
}

impl Echoes {
    pub(super) fn from_blocks(blocks: &[Value]) -> Self {
        let mut echoes = Self::default();
        for block in blocks {
            if block["type"] == LASTING {
                echoes.on_message.extend(block["message"].as_object().cloned().unwrap_or_default());
                echoes.on_calls = items(&block["calls"]).to_vec();
                continue;
            }
            let field = if is_detail(block) { "reasoning_details" } else { "thinking_blocks" };
            if let Value::Array(list) = echoes.on_message.entry(field).or_insert(json!([])) {
                list.push(block.clone());
            }
        }
        echoes
    }
}
