//! Ollama's own API. Its OpenAI-style one cannot set the context window.

use reqwest::Url;
use serde::Serialize;
use serde_json::{Value, json};
use terret_core::json::items;
use terret_core::model::{Delta, Message, OnDelta, Reply, ToolCall};
use terret_core::tool::ToolSpec;

use super::body::{Body, to_write};
use super::fields::{Invocation, ended_early, filled, function, parse_payload, set, tokens};
use super::format::{Decoder, Wire};
use super::prompt::Prompt;
use super::quirks::Quirks;
use crate::endpoint::Endpoint;
use crate::errors::ProviderError;

pub(super) struct Native;

impl Wire for Native {
    fn url(&self, endpoint: &Endpoint) -> Url {
        endpoint.url("api/chat")
    }

    fn tool(&self, tool: &ToolSpec, schema: Value) -> Value {
        function(tool, schema)
    }

    fn body<'a>(&self, prompt: &Prompt<'a>, quirks: &Quirks) -> Body<'a> {
        let endpoint = prompt.endpoint;
        // Left to itself, it drops the oldest messages without a word when the window is full.
        let options = json!({"num_ctx": endpoint.settings.context_window});
        let mut settings =
            json!({"model": endpoint.model, "stream": true, "truncate": false, "shift": false, "options": options});
        set(&mut settings["options"], "num_predict", endpoint.output_tokens());
        let think = endpoint
            .settings
            .reasoning
            .clone()
            .map(|wanted| if wanted.is_number() || wanted == "none" { json!(wanted != "none") } else { wanted });
        set(&mut settings, "think", think);
        let turns = prompt.messages(quirks).map(|(message, thinking)| Turn::of(message, thinking, prompt));
        let turns: Vec<_> = [Turn::System { content: prompt.system }].into_iter().chain(turns).collect();
        Body { settings, tools: prompt.tools, conversation: ("messages", to_write(turns)) }
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Lines>::default()
    }
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Turn<'a> {
    System {
        content: &'a str,
    },
    User {
        content: &'a str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        images: Vec<&'a str>,
    },
    Tool {
        content: &'a str,
        tool_name: &'a str,
        tool_call_id: &'a str,
    },
    Assistant {
        content: &'a str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Call<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        thinking: Option<&'a Value>,
    },
}

#[derive(Serialize)]
struct Call<'a> {
    id: &'a str,
    function: Invocation<'a, Value>,
}

impl<'a> Turn<'a> {
    fn of(message: &'a Message, thinking: &'a [Value], prompt: &Prompt<'a>) -> Self {
        match message {
            Message::User { text, .. } => {
                Self::User { content: text, images: prompt.images(message).iter().map(|image| image.base64).collect() }
            }
            Message::Tool { id, name, content } => Self::Tool { content, tool_name: name, tool_call_id: id },
            Message::Assistant { text, calls, .. } => {
                let calls = calls.iter().map(|call| Call {
                    id: &call.id,
                    function: Invocation { name: &call.name, arguments: call.arguments_object() },
                });
                Self::Assistant { content: text, tool_calls: calls.collect(), thinking: thinking.first() }
            }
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
    fn feed(&mut self, payload: &str, on_delta: OnDelta<'_>) -> Result<(), ProviderError> {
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
            self.complete = true;
            self.reply.cut_off = line["done_reason"] == "length";
            self.reply.tokens = tokens(&line, "prompt_eval_count", "eval_count");
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<(Reply, Vec<Value>), ProviderError> {
        let Self { reply, thinking, complete } = *self;
        let thinking = Vec::from_iter((!thinking.is_empty()).then(|| thinking.into()));
        if complete { Ok((reply, thinking)) } else { Err(ended_early()) }
    }
}
