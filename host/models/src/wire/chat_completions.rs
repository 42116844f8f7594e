//! OpenAI's chat completions, as it and the servers that imitate it really speak them.

use std::sync::atomic::{AtomicBool, Ordering};

use reqwest::Url;
use serde_json::{Value, json};
use terret_core::model::{Delta, Message, OnDelta, Reply, ToolCall};

use super::{Decoder, Prompt, Wire, ended_early, extend, filled, function, items, parse_payload, set, tokens};
use crate::endpoint::Endpoint;
use crate::errors::{Fault, Kind};
use crate::settings::{Env, SettingsError};

const WATSONX_VERSION: &str = "2026-11-12";

#[derive(Default)]
pub(super) struct ChatCompletions {
    watsonx: Option<Place>,
    /// What this server has turned out to need.
    wants_no_reasoning: AtomicBool,
    wants_completion_tokens: AtomicBool,
}

/// Where at watsonx a model is asked.
enum Place {
    /// A project or a space: the body's field, and its id.
    Container(&'static str, String),
    Deployment(String),
}

impl ChatCompletions {
    pub(super) fn watsonx(env: Env<'_>) -> Result<Self, SettingsError> {
        let container = |field, variable| env(variable).map(|id| Place::Container(field, id));
        let place = env("WATSONX_DEPLOYMENT_ID").map(Place::Deployment);
        let place = place
            .or_else(|| container("project_id", "WATSONX_PROJECT_ID"))
            .or_else(|| container("space_id", "WATSONX_SPACE_ID"));
        let missing =
            || SettingsError::Invalid("watsonx needs a project\n  set WATSONX_PROJECT_ID, or WATSONX_SPACE_ID".into());
        Ok(Self { watsonx: Some(place.ok_or_else(missing)?), ..Self::default() })
    }
}

impl Wire for ChatCompletions {
    fn url(&self, endpoint: &Endpoint) -> Url {
        let mut url = match &self.watsonx {
            None => return endpoint.url("chat/completions"),
            Some(Place::Container(..)) => endpoint.url("ml/v1/text/chat_stream"),
            Some(Place::Deployment(id)) => endpoint.url(&format!("ml/v1/deployments/{id}/text/chat_stream")),
        };
        url.query_pairs_mut()
            .append_pair("version", endpoint.settings.api_version.as_deref().unwrap_or(WATSONX_VERSION));
        url
    }

    fn body(&self, endpoint: &Endpoint, prompt: &Prompt<'_>) -> Value {
        let mut body = match &self.watsonx {
            None => json!({"model": endpoint.model, "stream": true, "stream_options": {"include_usage": true}}),
            // With no limit given it stops at 1,024 tokens. Zero means the model's own.
            Some(Place::Container(field, id)) => {
                json!({"model_id": endpoint.model, *field: id, "max_completion_tokens": 0})
            }
            Some(Place::Deployment(_)) => json!({"max_completion_tokens": 0}),
        };
        let system = json!({"role": "system", "content": prompt.system});
        body["messages"] = [system]
            .into_iter()
            .chain(prompt.messages.iter().map(|(message, thinking)| encode(message, thinking)))
            .collect();
        let mut tools: Vec<_> = prompt.tools.iter().map(function).collect();
        if self.watsonx.is_some() {
            tools.iter_mut().for_each(without_closed_objects);
        }
        set(&mut body, "tools", tools);
        let is_newer = self.watsonx.is_some() || self.wants_completion_tokens.load(Ordering::Relaxed);
        set(&mut body, if is_newer { "max_completion_tokens" } else { "max_tokens" }, endpoint.output_tokens());
        set(
            &mut body,
            "reasoning_effort",
            if self.wants_no_reasoning.load(Ordering::Relaxed) { Some("none") } else { endpoint.effort() },
        );
        body
    }

    fn adapt(&self, refusal: &str, sent: &Value) -> bool {
        let lessons = [
            (&self.wants_no_reasoning, refusal.contains("reasoning_effort") && sent.get("tools").is_some()),
            (
                &self.wants_completion_tokens,
                refusal.contains("max_completion_tokens") && sent.get("max_tokens").is_some(),
            ),
        ];
        lessons.into_iter().any(|(known, applies)| applies && !known.swap(true, Ordering::Relaxed))
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(Chunks { ends_with_usage: self.watsonx.is_some(), ..Chunks::default() })
    }
}

fn without_closed_objects(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|key, value| key != "additionalProperties" || !value.is_boolean());
        fields.values_mut().for_each(without_closed_objects);
    }
    value.as_array_mut().into_iter().flatten().for_each(without_closed_objects);
}

/// Plain reasoning is never sent back, since some servers refuse it. LiteLLM's signed blocks must be.
fn encode(message: &Message, thinking: &[Value]) -> Value {
    match message {
        Message::User { text } => json!({"role": "user", "content": text}),
        Message::Tool { id, content, .. } => json!({"role": "tool", "tool_call_id": id, "content": content}),
        Message::Assistant { text, calls, .. } => {
            let mut encoded = json!({"role": "assistant", "content": text});
            let calls = calls.iter().map(|call| {
                let function = json!({"name": call.name, "arguments": call.arguments_object().to_string()});
                json!({"id": call.id, "type": "function", "function": function})
            });
            set(&mut encoded, "tool_calls", calls.collect::<Value>());
            set(&mut encoded, "thinking_blocks", thinking);
            encoded
        }
    }
}

#[derive(Default)]
struct Chunks {
    reply: Reply,
    /// The stream's `index` for each of the reply's calls.
    indexes: Vec<Option<u64>>,
    thinking: Vec<Value>,
    /// watsonx sends no `[DONE]`, and sometimes no reason for finishing.
    ends_with_usage: bool,
    complete: bool,
}

impl Decoder for Chunks {
    fn feed(&mut self, payload: &str, on_delta: OnDelta<'_>) -> Result<(), Fault> {
        if payload.trim() == "[DONE]" {
            self.complete = true;
            return Ok(());
        }
        let chunk = parse_payload(payload)?;
        if chunk["usage"].is_object() {
            self.reply.tokens = tokens(&chunk["usage"], "prompt_tokens", "completion_tokens");
            self.complete |= self.ends_with_usage && items(&chunk["choices"]).is_empty();
        }
        let choice = &chunk["choices"][0];
        // A server that cannot stream sends the whole message.
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        if let Some(thought) = filled(&delta["reasoning_content"]).or(filled(&delta["reasoning"])) {
            on_delta(Delta::Reasoning(thought));
        }
        if let Some(text) = filled(&delta["content"]).or(filled(&delta["refusal"])) {
            self.reply.text += text;
            on_delta(Delta::Text(text));
        }
        items(&delta["tool_calls"]).iter().for_each(|piece| self.add_to_call(piece));
        items(&delta["thinking_blocks"]).iter().for_each(|piece| self.add_to_thinking(piece));
        match filled(&choice["finish_reason"]) {
            None => return Ok(()),
            Some("length" | "time_limit") => self.reply.cut_off = true,
            Some("content_filter") => return Err(Fault::new(Kind::Declined, "its content filter stopped the reply")),
            Some(reason @ ("error" | "cancelled")) => {
                return Err(Fault::passing(format!("the reply ended with `{reason}`")));
            }
            Some(_) => {}
        }
        self.complete = true;
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<(Reply, Vec<Value>), Fault> {
        self.thinking.retain(is_sealed);
        if self.complete { Ok((self.reply, self.thinking)) } else { Err(ended_early()) }
    }
}

fn is_sealed(block: &Value) -> bool {
    filled(&block["signature"]).or(filled(&block["data"])).is_some()
}

impl Chunks {
    /// A block comes in pieces, and its signature ends it.
    fn add_to_thinking(&mut self, piece: &Value) {
        match self.thinking.last_mut().filter(|block| !is_sealed(block) && piece["type"] == "thinking") {
            Some(block) => ["thinking", "signature"]
                .into_iter()
                .for_each(|key| extend(block, key, piece[key].as_str().unwrap_or_default())),
            None => self.thinking.push(piece.clone()),
        }
    }

    fn add_to_call(&mut self, piece: &Value) {
        let (index, id, name) = (piece["index"].as_u64(), filled(&piece["id"]), filled(&piece["function"]["name"]));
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
        match &piece["function"]["arguments"] {
            Value::Null => {}
            arguments => call.arguments += &terret_core::json::to_text(arguments),
        }
    }
}
