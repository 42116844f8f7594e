//! OpenAI's Responses API. Nothing is stored there: reasoning comes back encrypted, and is sent again.

use std::sync::atomic::{AtomicBool, Ordering};

use reqwest::Url;
use serde::Serialize;
use serde_json::{Value, json};
use terret_core::model::{Delta, Message, OnDelta, Reply, ToolCall};
use terret_core::tool::ToolSpec;

use super::body::{Body, written};
use super::fields::{ended_early, filled, items, parse_payload, set, tokens};
use super::format::{Decoder, Wire};
use super::prompt::Prompt;
use crate::endpoint::Endpoint;
use crate::errors::{Kind, ProviderError};

#[derive(Default)]
pub(super) struct Responses {
    has_no_reasoning: AtomicBool,
}

impl Wire for Responses {
    fn url(&self, endpoint: &Endpoint) -> Url {
        endpoint.url("responses")
    }

    fn tool(&self, tool: &ToolSpec, schema: Value) -> Value {
        // Strict is its default here, and would make every optional argument required.
        json!({
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": schema,
            "strict": false,
        })
    }

    fn body<'a>(&self, prompt: &Prompt<'a>) -> Body<'a> {
        let endpoint = prompt.endpoint;
        let mut settings =
            json!({"model": endpoint.model, "stream": true, "store": false, "instructions": prompt.system});
        set(&mut settings, "max_output_tokens", endpoint.output_tokens());
        set(&mut settings, "reasoning", endpoint.effort().map(|effort| json!({"effort": effort})));
        if !self.has_no_reasoning.load(Ordering::Relaxed) {
            settings["include"] = json!(["reasoning.encrypted_content"]);
        }
        let input: Vec<_> =
            prompt.messages.iter().flat_map(|(message, reasoning)| Item::of(message, reasoning)).collect();
        Body { settings, tools: prompt.tools, conversation: ("input", written(&input)) }
    }

    fn adapt(&self, refusal: &str, _: &Body<'_>) {
        if refusal.to_lowercase().contains("encrypted content is not supported") {
            self.has_no_reasoning.store(true, Ordering::Relaxed);
        }
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Events>::default()
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    FunctionCall {
        call_id: &'a str,
        name: &'a str,
        arguments: String,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: &'a str,
    },
    #[serde(untagged)]
    Text {
        role: &'a str,
        content: &'a str,
    },
    #[serde(untagged)]
    Reasoning(&'a Value),
}

impl<'a> Item<'a> {
    fn of(message: &'a Message, reasoning: &'a [Value]) -> Vec<Self> {
        match message {
            Message::User { text } => vec![Self::Text { role: "user", content: text }],
            Message::Tool { id, content, .. } => vec![Self::FunctionCallOutput { call_id: id, output: content }],
            Message::Assistant { text, calls, .. } => {
                let said = (!text.is_empty()).then_some(Self::Text { role: "assistant", content: text });
                let calls = calls.iter().map(|call| Self::FunctionCall {
                    call_id: &call.id,
                    name: &call.name,
                    arguments: call.arguments_object().to_string(),
                });
                reasoning.iter().map(Self::Reasoning).chain(said).chain(calls).collect()
            }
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
    fn feed(&mut self, payload: &str, on_delta: OnDelta<'_>) -> Result<(), ProviderError> {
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
                return Err(ProviderError::from_stream(&json!({"error": event["response"]["error"]}).to_string()));
            }
            "response.completed" | "response.incomplete" => self.response = Some(event["response"].clone()),
            _ => {}
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<(Reply, Vec<Value>), ProviderError> {
        let response = self.response.ok_or_else(ended_early)?;
        if response["incomplete_details"]["reason"] == "content_filter" {
            return Err(ProviderError::new(Kind::Declined, "its content filter stopped the reply"));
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
        let cut_off = response["status"] == "incomplete";
        let tokens = tokens(&response["usage"], "input_tokens", "output_tokens");
        Ok((
            Reply { text: self.text, calls: calls.collect(), cut_off, tokens, ..Reply::default() },
            reasoning.collect(),
        ))
    }
}
