//! OpenAI's Responses API. Nothing is stored there: reasoning comes back encrypted, and is sent again.

use std::borrow::Cow;

use reqwest::Url;
use serde::Serialize;
use serde_json::{Value, json};
use terret_core::json::items;
use terret_core::model::{Delta, Message, OnDelta, Reply, ToolCall};
use terret_core::tool::ToolSpec;

use super::body::{Body, to_write};
use super::fields::{ended_early, filled, fit_id, parse_payload, set, tokens};
use super::format::{Decoder, Wire};
use super::images::{Content, DataUrl, Image};
use super::prompt::Prompt;
use super::quirks::Quirks;
use crate::endpoint::Endpoint;
use crate::errors::{Kind, ProviderError};

/// The `phase` of what a model says on the way to its answer.
const COMMENTARY: &str = "commentary";

pub(super) struct Responses;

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

    fn body<'a>(&self, prompt: &Prompt<'a>, quirks: &Quirks) -> Body<'a> {
        let endpoint = prompt.endpoint;
        let mut settings =
            json!({"model": endpoint.model, "stream": true, "store": false, "instructions": prompt.system});
        set(&mut settings, "max_output_tokens", endpoint.output_tokens());
        set(&mut settings, "reasoning", endpoint.effort().map(|effort| json!({"effort": effort})));
        settings["include"] = json!(["reasoning.encrypted_content"]);
        let input =
            prompt.messages(quirks).flat_map(|(message, reasoning)| Item::of(message, reasoning, prompt, quirks));
        Body { settings, tools: prompt.tools, conversation: ("input", to_write(Vec::from_iter(input))) }
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Events>::default()
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    FunctionCall {
        call_id: Cow<'a, str>,
        name: &'a str,
        arguments: String,
    },
    FunctionCallOutput {
        call_id: Cow<'a, str>,
        output: &'a str,
    },
    Message {
        role: &'a str,
        content: Content<'a, Part<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        phase: Option<&'a str>,
    },
    #[serde(untagged)]
    Reasoning(Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    InputText { text: &'a str },
    InputImage { image_url: DataUrl<'a>, detail: &'a str },
}

impl<'a> Item<'a> {
    fn user(text: &'a str, images: Vec<Image<'a>>) -> Self {
        let content = if images.is_empty() {
            Content::Text(text.into())
        } else {
            let images = images.into_iter().map(|image| Part::InputImage { image_url: DataUrl(image), detail: "auto" });
            Content::Parts(images.chain([Part::InputText { text }]).collect())
        };
        Self::Message { role: "user", content, phase: None }
    }

    fn of(message: &'a Message, reasoning: &'a [Value], prompt: &Prompt<'a>, quirks: &Quirks) -> Vec<Self> {
        match message {
            Message::User { text, .. } => vec![Self::user(text, prompt.images(message))],
            Message::Tool { id, content, .. } => {
                vec![Self::FunctionCallOutput { call_id: fit_id(id, quirks), output: content }]
            }
            Message::Assistant { text, calls, .. } => {
                let phase = if calls.is_empty() { "final_answer" } else { COMMENTARY };
                let phase = (!quirks.refuses("phase")).then_some(phase);
                let content = Content::Text(text.into());
                let said = (!text.is_empty()).then_some(Self::Message { role: "assistant", content, phase });
                let calls = calls.iter().map(|call| Self::FunctionCall {
                    call_id: fit_id(&call.id, quirks),
                    name: &call.name,
                    arguments: call.arguments_object().to_string(),
                });
                let reasoning = reasoning.iter().filter_map(Value::as_object).map(|item| {
                    // Azure requires an item's id, and some other servers look for it among what they have stored.
                    let fields = item.iter().filter(|(field, _)| !quirks.refuses(field));
                    Self::Reasoning(fields.map(|(field, value)| (field, value.clone())).collect())
                });
                reasoning.chain(said).chain(calls).collect()
            }
        }
    }
}

#[derive(Default)]
struct Events {
    text: String,
    /// Held back, since it is shown only if calls follow it.
    commentary: String,
    is_commenting: bool,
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
            "response.output_item.added" if event["item"]["type"] == "message" => {
                self.is_commenting = event["item"]["phase"] == COMMENTARY;
            }
            "response.output_text.delta" if self.is_commenting => self.commentary += delta,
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
        // Each kind of item is streamed, or listed at the end, or both. Azure seals reasoning only at the end.
        let find = |is_wanted: &dyn Fn(&Value) -> bool| {
            let [streamed, listed] = [&self.items[..], items(&response["output"])]
                .map(|output| Vec::from_iter(output.iter().filter(|item| is_wanted(item))));
            if streamed.is_empty() { listed } else { streamed }
        };
        let calls: Vec<_> = find(&|item| item["type"] == "function_call").into_iter().map(as_call).collect();
        let reasoning = find(&|item| item["type"] == "reasoning" && filled(&item["encrypted_content"]).is_some());
        let (remarks, answers): (Vec<_>, Vec<_>) =
            find(&|item| item["type"] == "message").into_iter().partition(|item| item["phase"] == COMMENTARY);
        let (commentary, answer) = match (text_of(&remarks), text_of(&answers)) {
            (commentary, answer) if commentary.is_empty() && answer.is_empty() => (self.commentary, self.text),
            whole => whole,
        };
        let cut_off = response["status"] == "incomplete";
        if answer.is_empty() && calls.is_empty() && !commentary.is_empty() && !cut_off {
            return Err(ProviderError::passing("the model said what it would do, and stopped"));
        }
        let text = if answer.is_empty() { commentary } else { answer };
        let tokens = tokens(&response["usage"], "input_tokens", "output_tokens");
        Ok((Reply { text, calls, cut_off, tokens, ..Reply::default() }, reasoning.into_iter().map(to_keep).collect()))
    }
}

fn as_call(item: &Value) -> ToolCall {
    let [id, name, arguments] =
        ["call_id", "name", "arguments"].map(|key| item[key].as_str().unwrap_or_default().to_owned());
    ToolCall { id, name, arguments }
}

fn text_of(messages: &[&Value]) -> String {
    let parts = messages.iter().flat_map(|message| items(&message["content"]));
    parts.filter_map(|part| part["text"].as_str().or(part["refusal"].as_str())).collect()
}

/// The fields of a reasoning item that a request may hold.
fn to_keep(item: &Value) -> Value {
    let mut kept = json!({"type": "reasoning", "summary": items(&item["summary"])});
    set(&mut kept, "encrypted_content", filled(&item["encrypted_content"]));
    set(&mut kept, "id", filled(&item["id"]));
    kept
}
