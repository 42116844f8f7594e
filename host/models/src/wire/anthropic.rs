//! Anthropic's Messages API.

use std::borrow::Cow;
use std::collections::BTreeMap;

use reqwest::Url;
use serde::Serialize;
use serde_json::{Value, json};
use terret_core::model::{Delta, Message, OnDelta, Reply, ToolCall};
use terret_core::tool::ToolSpec;

use super::body::{Body, to_write};
use super::fields::{ended_early, extend, filled, parse_payload, set};
use super::format::{Decoder, Wire};
use super::images::Image;
use super::prompt::Prompt;
use super::quirks::{Quirk, Quirks};
use crate::endpoint::Endpoint;
use crate::errors::{Kind, ProviderError};

/// It requires a limit, which counts thinking too. Current models think unasked, and all allow this many.
const OUTPUT_TOKENS: u64 = 64_000;
/// What is left for the answer after a budget for thinking.
const ANSWER_TOKENS: u64 = 8192;
/// For a model that thinks only within a budget, where the app gave none.
const THINKING_TOKENS: u64 = 4096;

pub(super) struct Messages;

impl Wire for Messages {
    fn url(&self, endpoint: &Endpoint) -> Url {
        endpoint.url("v1/messages")
    }

    fn tool(&self, tool: &ToolSpec, schema: Value) -> Value {
        json!({"name": tool.name, "description": tool.description, "input_schema": schema})
    }

    fn body<'a>(&self, prompt: &Prompt<'a>, quirks: &Quirks) -> Body<'a> {
        let endpoint = prompt.endpoint;
        let reasoning = endpoint.settings.reasoning.as_ref().unwrap_or(&Value::Null);
        let past_budget = reasoning.as_u64().map_or(0, |budget| budget.saturating_add(ANSWER_TOKENS));
        let usual = quirks.most_output().unwrap_or(OUTPUT_TOKENS).max(past_budget);
        let max_tokens = endpoint.output_tokens().unwrap_or(usual);
        let mut settings = json!({"model": endpoint.model, "stream": true, "max_tokens": max_tokens});
        ask_for_thinking(&mut settings, reasoning, quirks.has(Quirk::OtherThinking));
        let mark = |block: Block<'a>| if quirks.refuses("cache_control") { block } else { block.cached() };
        set(&mut settings, "system", Block::text(prompt.system).map(|block| json!([mark(block)])));
        let mut turns = turns(prompt, quirks);
        if let Some(turn) = turns.last_mut() {
            let last = turn.content.pop();
            turn.content.extend(last.map(mark));
        }
        Body { settings, tools: prompt.tools, conversation: ("messages", to_write(turns)) }
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Events>::default()
    }
}

/// Older models take only a budget, newer ones only adaptive thinking, and some cannot turn it wholly off.
fn ask_for_thinking(settings: &mut Value, reasoning: &Value, was_refused: bool) {
    let is_off = *reasoning == false || *reasoning == "none";
    settings["thinking"] = match (reasoning, was_refused) {
        (Value::Null, _) => return,
        (_, false) if is_off => json!({"type": "disabled"}),
        (_, true) if is_off => json!({"type": "between_tools"}),
        (Value::Number(budget), false) => json!({"type": "enabled", "budget_tokens": budget}),
        (Value::Number(_), true) | (_, false) => json!({"type": "adaptive"}),
        (_, true) => json!({"type": "enabled", "budget_tokens": THINKING_TOKENS}),
    };
    if reasoning.is_string() && !is_off && !was_refused {
        settings["output_config"] = json!({"effort": reasoning});
    }
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'a str,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: &'a str,
    },
    Image {
        source: Source<'a>,
    },
    ToolUse {
        id: Cow<'a, str>,
        name: &'a str,
        input: Value,
    },
    ToolResult {
        tool_use_id: Cow<'a, str>,
        content: &'a str,
        is_error: bool,
    },
    #[serde(untagged)]
    Verbatim(Cow<'a, Value>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Source<'a> {
    media_type: &'a str,
    data: &'a str,
}

impl<'a> Block<'a> {
    /// It refuses blank text.
    fn text(text: &'a str) -> Option<Self> {
        (!text.trim().is_empty()).then_some(Self::Text { text })
    }

    /// Marks all up to the end of this block for the prompt cache.
    fn cached(&self) -> Self {
        let mut marked = json!(self);
        marked["cache_control"] = json!({"type": "ephemeral"});
        Self::Verbatim(Cow::Owned(marked))
    }
}

/// Another provider may have given an id that this one refuses.
fn fit_id(id: &str) -> Cow<'_, str> {
    let is_fit = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_fit { id.into() } else { format!("call_{:.24}", blake3::hash(id.as_bytes()).to_hex().as_str()).into() }
}

fn turns<'a>(prompt: &Prompt<'a>, quirks: &Quirks) -> Vec<Turn<'a>> {
    let mut turns: Vec<Turn<'a>> = Vec::new();
    for (message, thinking) in prompt.messages(quirks) {
        let (role, content) = match message {
            Message::User { text, .. } => {
                let source = |Image { media_type, base64 }| Source { media_type, data: base64 };
                let images = prompt.images(message).into_iter().map(|image| Block::Image { source: source(image) });
                ("user", images.chain(Block::text(text)).collect())
            }
            Message::Tool { id, content, .. } => {
                let is_error = content.starts_with(r#"{"ok":false"#);
                ("user", vec![Block::ToolResult { tool_use_id: fit_id(id), content, is_error }])
            }
            Message::Assistant { text, calls, .. } => {
                let thinking = thinking.iter().map(|block| Block::Verbatim(Cow::Borrowed(block)));
                let calls = calls.iter().map(|call| Block::ToolUse {
                    id: fit_id(&call.id),
                    name: &call.name,
                    input: call.arguments_object(),
                });
                ("assistant", thinking.chain(Block::text(text)).chain(calls).collect())
            }
        };
        match turns.last_mut() {
            Some(last) if last.role == role => last.content.extend(content),
            _ => turns.extend((!content.is_empty()).then_some(Turn { role, content })),
        }
    }
    turns
}

#[derive(Default)]
struct Events {
    blocks: BTreeMap<Option<u64>, Value>,
    /// Later events give running totals, of only some of the counts.
    usage: BTreeMap<String, u64>,
    cut_off: bool,
    complete: bool,
}

impl Decoder for Events {
    fn feed(&mut self, payload: &str, on_delta: OnDelta<'_>) -> Result<(), ProviderError> {
        let event = parse_payload(payload)?;
        let usage = event.get("usage").unwrap_or(&event["message"]["usage"]).as_object().into_iter().flatten();
        self.usage.extend(usage.filter_map(|(name, count)| Some((name.clone(), count.as_u64()?))));
        match event["type"].as_str().unwrap_or_default() {
            "content_block_start" => drop(self.blocks.insert(event["index"].as_u64(), event["content_block"].clone())),
            "content_block_delta" => {
                let block = self.blocks.entry(event["index"].as_u64()).or_default();
                let delta = &event["delta"];
                for (key, more) in ["text", "thinking", "signature", "partial_json"]
                    .into_iter()
                    .filter_map(|key| Some((key, filled(&delta[key])?)))
                {
                    extend(block, key, more);
                }
                filled(&delta["text"])
                    .map(Delta::Text)
                    .or(filled(&delta["thinking"]).map(Delta::Reasoning))
                    .into_iter()
                    .for_each(on_delta);
            }
            "message_delta" => match event["delta"]["stop_reason"].as_str().unwrap_or_default() {
                "max_tokens" => self.cut_off = true,
                "model_context_window_exceeded" => {
                    return Err(ProviderError::new(Kind::Overflow, "the reply reached the end of the window"));
                }
                "refusal" => return Err(ProviderError::new(Kind::Declined, "the model refused")),
                reason @ ("pause_turn" | "schema_enforcement_failed") => {
                    return Err(ProviderError::passing(format!("the reply ended with `{reason}`")));
                }
                _ => {}
            },
            "message_stop" => self.complete = true,
            _ => {}
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<(Reply, Vec<Value>), ProviderError> {
        let mut reply = Reply { cut_off: self.cut_off, ..Reply::default() };
        let mut thinking = Vec::new();
        let count = |name: &str| self.usage.get(name).copied().unwrap_or(0);
        // Its own count of input leaves out what the cache held.
        reply.tokens.input = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"]
            .map(count)
            .into_iter()
            .fold(0, u64::saturating_add);
        reply.tokens.cached = count("cache_read_input_tokens");
        reply.tokens.written_to_cache = count("cache_creation_input_tokens");
        reply.tokens.output = count("output_tokens");
        for block in self.blocks.values() {
            let text = |key: &str| block[key].as_str().unwrap_or_default().to_owned();
            match text("type").as_str() {
                "text" => reply.text += &text("text"),
                "tool_use" => {
                    let arguments =
                        filled(&block["partial_json"]).map_or_else(|| block["input"].to_string(), str::to_owned);
                    reply.calls.push(ToolCall { id: text("id"), name: text("name"), arguments });
                }
                // It refuses a block with no signature.
                "thinking" if text("signature").is_empty() => {}
                "thinking" | "redacted_thinking" => thinking.push(block.clone()),
                _ => {}
            }
        }
        if self.complete { Ok((reply, thinking)) } else { Err(ended_early()) }
    }
}
