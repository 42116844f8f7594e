//! OpenAI's chat completions, as it and the servers that imitate it really speak them.

use reqwest::Url;
use serde_json::{Value, json};
use terret_core::model::{Delta, Message, ModelRequest, OnDelta, Reply, Tokens, ToolCall};

use super::{Decoder, Wire, ended_early, filled, items, parse_payload};
use crate::endpoint::Endpoint;
use crate::errors::{Fault, Kind};

pub(crate) struct ChatCompletions;

impl Wire for ChatCompletions {
    fn url(&self, endpoint: &Endpoint) -> Url {
        endpoint.url("chat/completions")
    }

    fn body(&self, endpoint: &Endpoint, request: &ModelRequest) -> Value {
        let system = json!({"role": "system", "content": request.system});
        let mut body = json!({"model": endpoint.model, "stream": true, "stream_options": {"include_usage": true}});
        body["messages"] = [system].into_iter().chain(request.messages.iter().map(|message| encode(message))).collect();
        if !request.tools.is_empty() {
            let tools = request.tools.iter().map(|tool| {
                let function =
                    json!({"name": tool.name, "description": tool.description, "parameters": tool.input_schema});
                json!({"type": "function", "function": function})
            });
            body["tools"] = tools.collect();
        }
        if let Some(tokens) = endpoint.settings.max_output_tokens {
            body["max_tokens"] = json!(tokens);
        }
        if let Some(effort) = &endpoint.settings.reasoning {
            body["reasoning_effort"] = json!(effort);
        }
        body
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Chunks>::default()
    }
}

fn encode(message: &Message) -> Value {
    match message {
        Message::User { text } => json!({"role": "user", "content": text}),
        Message::Assistant { text, calls } if calls.is_empty() => json!({"role": "assistant", "content": text}),
        Message::Assistant { text, calls } => {
            let calls = calls.iter().map(|call| {
                let function = json!({"name": call.name, "arguments": call.arguments_object().to_string()});
                json!({"id": call.id, "type": "function", "function": function})
            });
            json!({"role": "assistant", "content": text, "tool_calls": calls.collect::<Value>()})
        }
        Message::Tool { id, content, .. } => json!({"role": "tool", "tool_call_id": id, "content": content}),
    }
}

#[derive(Default)]
struct Chunks {
    reply: Reply,
    /// The stream's `index` for each of the reply's calls.
    indexes: Vec<Option<u64>>,
    complete: bool,
}

impl Decoder for Chunks {
    fn feed(&mut self, payload: &str, on_delta: OnDelta<'_>) -> Result<(), Fault> {
        if payload.trim() == "[DONE]" {
            self.complete = true;
            return Ok(());
        }
        let chunk = parse_payload(payload)?;
        if let Some(input) = chunk["usage"]["prompt_tokens"].as_u64() {
            self.reply.tokens = Tokens { input, output: chunk["usage"]["completion_tokens"].as_u64().unwrap_or(0) };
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
        match filled(&choice["finish_reason"]) {
            None => return Ok(()),
            Some("length" | "time_limit") => self.reply.cut_off = true,
            Some("content_filter") => return Err(Fault::new(Kind::Rejected, "its content filter stopped the reply")),
            Some(reason @ ("error" | "cancelled")) => {
                return Err(Fault::passing(format!("the reply ended with `{reason}`")));
            }
            Some(_) => {}
        }
        self.complete = true;
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Reply, Fault> {
        if self.complete { Ok(self.reply) } else { Err(ended_early()) }
    }
}

impl Chunks {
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
