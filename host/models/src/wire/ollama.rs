//! Ollama's own API. Its OpenAI-style one cannot set the context window.

use reqwest::Url;
use serde_json::{Value, json};
use terret_core::model::{Delta, Message, OnDelta, Reply, ToolCall};

use super::{Decoder, Prompt, Wire, ended_early, filled, function, items, parse_payload, set, tokens};
use crate::endpoint::Endpoint;
use crate::errors::Fault;

pub(super) struct Native;

impl Wire for Native {
    fn url(&self, endpoint: &Endpoint) -> Url {
        endpoint.url("api/chat")
    }

    fn body(&self, endpoint: &Endpoint, prompt: &Prompt<'_>) -> Value {
        // Left to itself, it drops the oldest messages without a word when the window is full.
        let options = json!({"num_ctx": endpoint.settings.context_window});
        let mut body =
            json!({"model": endpoint.model, "stream": true, "truncate": false, "shift": false, "options": options});
        let system = json!({"role": "system", "content": prompt.system});
        body["messages"] = [system]
            .into_iter()
            .chain(prompt.messages.iter().map(|(message, thinking)| encode(message, thinking)))
            .collect();
        set(&mut body, "tools", prompt.tools.iter().map(function).collect::<Value>());
        set(&mut body["options"], "num_predict", endpoint.output_tokens());
        let think = endpoint
            .settings
            .reasoning
            .clone()
            .map(|wanted| if wanted.is_number() || wanted == "none" { json!(wanted != "none") } else { wanted });
        set(&mut body, "think", think);
        body
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Lines>::default()
    }
}

fn encode(message: &Message, thinking: &[Value]) -> Value {
    match message {
        Message::User { text } => json!({"role": "user", "content": text}),
        Message::Tool { id, name, content } => {
            json!({"role": "tool", "content": content, "tool_name": name, "tool_call_id": id})
        }
        Message::Assistant { text, calls, .. } => {
            let mut encoded = json!({"role": "assistant", "content": text});
            let calls = calls.iter().map(
                |call| json!({"id": call.id, "function": {"name": call.name, "arguments": call.arguments_object()}}),
            );
            set(&mut encoded, "tool_calls", calls.collect::<Value>());
            set(&mut encoded, "thinking", thinking.first().cloned());
            encoded
        }
    }
}

#[derive(Default)]
struct Lines {
    reply: Reply,
    thinking: String,
    complete: bool,
}

impl Decoder for Lines {
    fn feed(&mut self, payload: &str, on_delta: OnDelta<'_>) -> Result<(), Fault> {
        let line = parse_payload(payload)?;
        if let Some(thought) = filled(&line["message"]["thinking"]) {
            self.thinking += thought;
            on_delta(Delta::Reasoning(thought));
        }
        if let Some(text) = filled(&line["message"]["content"]) {
            self.reply.text += text;
            on_delta(Delta::Text(text));
        }
        self.reply.calls.extend(items(&line["message"]["tool_calls"]).iter().map(|call| {
            let [id, name] =
                [&call["id"], &call["function"]["name"]].map(|text| text.as_str().unwrap_or_default().to_owned());
            ToolCall { id, name, arguments: call["function"]["arguments"].to_string() }
        }));
        if line["done"] == true {
            (self.complete, self.reply.cut_off) = (true, line["done_reason"] == "length");
            self.reply.tokens = tokens(&line, "prompt_eval_count", "eval_count");
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<(Reply, Vec<Value>), Fault> {
        let Self { reply, thinking, complete } = *self;
        let thinking = Vec::from_iter((!thinking.is_empty()).then(|| thinking.into()));
        if complete { Ok((reply, thinking)) } else { Err(ended_early()) }
    }
}
