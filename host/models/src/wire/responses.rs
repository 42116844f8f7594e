//! OpenAI's Responses API. Nothing is stored there: reasoning comes back encrypted, and is sent again.

use std::sync::atomic::{AtomicBool, Ordering};

use reqwest::Url;
use serde_json::{Value, json};
use terret_core::model::{Delta, Message, OnDelta, Reply, ToolCall};

use super::{Decoder, Prompt, Wire, ended_early, filled, items, parse_payload, set, tokens};
use crate::endpoint::Endpoint;
use crate::errors::{Fault, Kind};

#[derive(Default)]
pub(super) struct Responses {
    has_no_reasoning: AtomicBool,
}

impl Wire for Responses {
    fn url(&self, endpoint: &Endpoint) -> Url {
        endpoint.url("responses")
    }

    fn body(&self, endpoint: &Endpoint, prompt: &Prompt<'_>) -> Value {
        let mut body = json!({"model": endpoint.model, "stream": true, "store": false, "instructions": prompt.system});
        body["input"] = prompt.messages.iter().flat_map(|(message, reasoning)| encode(message, reasoning)).collect();
        // Strict is its default here, and would make every optional argument required.
        let tools = prompt.tools.iter().map(|tool| {
            json!({
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.input_schema,
                "strict": false,
            })
        });
        set(&mut body, "tools", tools.collect::<Value>());
        set(&mut body, "max_output_tokens", endpoint.output_tokens());
        set(&mut body, "reasoning", endpoint.effort().map(|effort| json!({"effort": effort})));
        if !self.has_no_reasoning.load(Ordering::Relaxed) {
            body["include"] = json!(["reasoning.encrypted_content"]);
        }
        body
    }

    fn adapt(&self, refusal: &str, sent: &Value) -> bool {
        let applies = refusal.to_lowercase().contains("encrypted content is not supported")
            && sent["include"] == json!(["reasoning.encrypted_content"]);
        applies && !self.has_no_reasoning.swap(true, Ordering::Relaxed)
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Events>::default()
    }
}

fn encode(message: &Message, reasoning: &[Value]) -> Vec<Value> {
    match message {
        Message::User { text } => vec![json!({"role": "user", "content": text})],
        Message::Tool { id, content, .. } => {
            vec![json!({"type": "function_call_output", "call_id": id, "output": content})]
        }
        Message::Assistant { text, calls, .. } => {
            let said = (!text.is_empty()).then(|| json!({"role": "assistant", "content": text}));
            let calls = calls.iter().map(|call| {
                json!({
                    "type": "function_call",
                    "call_id": call.id,
                    "name": call.name,
                    "arguments": call.arguments_object().to_string(),
                })
            });
            reasoning.iter().cloned().chain(said).chain(calls).collect()
        }
    }
}

#[derive(Default)]
struct Events {
    text: String,
    items: Vec<Value>,
    response: Option<Value>,
}

impl Decoder for Events {
    fn feed(&mut self, payload: &str, on_delta: OnDelta<'_>) -> Result<(), Fault> {
        if payload.trim() == "[DONE]" {
            return Ok(());
        }
        let event = parse_payload(payload)?;
        let delta = event["delta"].as_str().unwrap_or_default();
        match event["type"].as_str().unwrap_or_default() {
            "response.output_text.delta" | "response.refusal.delta" => {
                self.text += delta;
                on_delta(Delta::Text(delta));
            }
            "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
                on_delta(Delta::Reasoning(delta))
            }
            "response.output_item.done" => self.items.push(event["item"].clone()),
            "response.failed" => {
                return Err(Fault::from_stream(&json!({"error": event["response"]["error"]}).to_string()));
            }
            "response.completed" | "response.incomplete" => self.response = Some(event["response"].clone()),
            _ => {}
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<(Reply, Vec<Value>), Fault> {
        let response = self.response.ok_or_else(ended_early)?;
        if response["incomplete_details"]["reason"] == "content_filter" {
            return Err(Fault::new(Kind::Declined, "its content filter stopped the reply"));
        }
        let output = if self.items.is_empty() { items(&response["output"]) } else { &self.items };
        let of_type = |kind: &'static str| output.iter().filter(move |item| item["type"] == kind);
        let calls = of_type("function_call").map(|item| {
            let [id, name, arguments] =
                ["call_id", "name", "arguments"].map(|key| item[key].as_str().unwrap_or_default().to_owned());
            ToolCall { id, name, arguments }
        });
        let reasoning = of_type("reasoning").filter(|item| filled(&item["encrypted_content"]).is_some());
        // An item's id would be looked up among responses that were never stored.
        let reasoning = reasoning.map(|item| {
            json!({
                "type": "reasoning",
                "summary": items(&item["summary"]),
                "encrypted_content": item["encrypted_content"],
            })
        });
        let (cut_off, tokens) =
            (response["status"] == "incomplete", tokens(&response["usage"], "input_tokens", "output_tokens"));
        Ok((Reply { text: self.text, calls: calls.collect(), cut_off, tokens, reasoning: None }, reasoning.collect()))
    }
}
