//! Anthropic's Messages API.

use std::collections::BTreeMap;

use reqwest::Url;
use serde_json::{Value, json};
use terret_core::model::{Delta, Message, OnDelta, Reply, ToolCall};

use super::{Decoder, Prompt, Wire, ended_early, extend, filled, parse_payload, set};
use crate::endpoint::Endpoint;
use crate::errors::{Fault, Kind};

/// It requires a limit.
const OUTPUT_TOKENS: u64 = 8192;

pub(super) struct Messages;

impl Wire for Messages {
    fn url(&self, endpoint: &Endpoint) -> Url {
        endpoint.url("v1/messages")
    }

    fn body(&self, endpoint: &Endpoint, prompt: &Prompt<'_>) -> Value {
        let mut body = json!({"model": endpoint.model, "stream": true});
        let reasoning = endpoint.settings.reasoning.as_ref().unwrap_or(&Value::Null);
        body["max_tokens"] = endpoint.output_tokens().unwrap_or(OUTPUT_TOKENS + reasoning.as_u64().unwrap_or(0)).into();
        match reasoning {
            Value::Number(budget) => body["thinking"] = json!({"type": "enabled", "budget_tokens": budget}),
            Value::Bool(true) => body["thinking"] = json!({"type": "adaptive"}),
            Value::String(effort) if effort != "none" => {
                (body["thinking"], body["output_config"]) = (json!({"type": "adaptive"}), json!({"effort": effort}))
            }
            _ => {}
        }
        let tools = prompt
            .tools
            .iter()
            .map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}));
        set(&mut body, "tools", tools.collect::<Value>());
        set(&mut body, "system", cached(Vec::from_iter(text_block(prompt.system))));
        let mut turns = turns(prompt);
        if let Some((_, last)) = turns.last_mut() {
            *last = cached(std::mem::take(last));
        }
        body["messages"] = turns.into_iter().map(|(role, content)| json!({"role": role, "content": content})).collect();
        body
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Events>::default()
    }
}

/// Marks all up to the end of these blocks for the prompt cache.
fn cached(mut blocks: Vec<Value>) -> Vec<Value> {
    blocks.last_mut().into_iter().for_each(|last| last["cache_control"] = json!({"type": "ephemeral"}));
    blocks
}

/// It refuses blank text.
fn text_block(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}))
}

/// Another provider may have given an id that this one refuses.
fn fit_id(id: &str) -> String {
    let is_fit = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_fit { id.to_owned() } else { format!("call_{:.24}", blake3::hash(id.as_bytes()).to_hex().as_str()) }
}

fn turns(prompt: &Prompt<'_>) -> Vec<(&'static str, Vec<Value>)> {
    let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
    for (message, thinking) in &prompt.messages {
        let (role, blocks) = match message {
            Message::User { text } => ("user", Vec::from_iter(text_block(text))),
            Message::Tool { id, content, .. } => {
                let is_error = content.starts_with(r#"{"ok":false"#);
                (
                    "user",
                    vec![json!({
                        "type": "tool_result",
                        "tool_use_id": fit_id(id),
                        "content": content,
                        "is_error": is_error,
                    })],
                )
            }
            Message::Assistant { text, calls, .. } => {
                let calls = calls.iter().map(|call| {
                    json!({
                        "type": "tool_use",
                        "id": fit_id(&call.id),
                        "name": call.name,
                        "input": call.arguments_object(),
                    })
                });
                ("assistant", thinking.iter().cloned().chain(text_block(text)).chain(calls).collect())
            }
        };
        match turns.last_mut() {
            Some((last, content)) if *last == role => content.extend(blocks),
            _ => turns.extend((!blocks.is_empty()).then_some((role, blocks))),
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
    fn feed(&mut self, payload: &str, on_delta: OnDelta<'_>) -> Result<(), Fault> {
        let event = parse_payload(payload)?;
        let usage = event.get("usage").unwrap_or(&event["message"]["usage"]).as_object().into_iter().flatten();
        self.usage.extend(usage.filter_map(|(name, count)| Some((name.clone(), count.as_u64()?))));
        match event["type"].as_str().unwrap_or_default() {
            "content_block_start" => drop(self.blocks.insert(event["index"].as_u64(), event["content_block"].clone())),
            "content_block_delta" => {
                let (block, delta) = (self.blocks.entry(event["index"].as_u64()).or_default(), &event["delta"]);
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
                    return Err(Fault::new(Kind::Overflow, "the reply reached the end of the window"));
                }
                "refusal" => return Err(Fault::new(Kind::Declined, "the model refused")),
                reason @ ("pause_turn" | "schema_enforcement_failed") => {
                    return Err(Fault::passing(format!("the reply ended with `{reason}`")));
                }
                _ => {}
            },
            "message_stop" => self.complete = true,
            _ => {}
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<(Reply, Vec<Value>), Fault> {
        let (mut reply, mut thinking) = (Reply { cut_off: self.cut_off, ..Reply::default() }, Vec::new());
        let count = |name: &str| self.usage.get(name).copied().unwrap_or(0);
        // Its own count of input leaves out what the cache held.
        reply.tokens.input = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"]
            .map(count)
            .into_iter()
            .fold(0, u64::saturating_add);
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
