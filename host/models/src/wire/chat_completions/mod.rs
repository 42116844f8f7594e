//! OpenAI's chat completions, as it and the servers that imitate it really speak them.

mod stream;

use std::sync::atomic::{AtomicBool, Ordering};

use reqwest::Url;
use serde::Serialize;
use serde_json::{Value, json};
use terret_core::model::Message;
use terret_core::tool::ToolSpec;

use super::body::{Body, written};
use super::fields::{Invocation, function, set};
use super::format::{Decoder, Wire};
use super::prompt::Prompt;
use crate::endpoint::Endpoint;
use crate::providers::Env;
use crate::settings::SettingsError;

const WATSONX_VERSION: &str = "2026-11-12";

#[derive(Default)]
pub(super) struct ChatCompletions {
    watsonx: Option<WatsonxTarget>,
    /// What this server has turned out to need.
    wants_no_reasoning: AtomicBool,
    wants_completion_tokens: AtomicBool,
}

/// Where at watsonx a model is asked.
enum WatsonxTarget {
    /// A project or a space: the body's field, and its id.
    Container(&'static str, String),
    Deployment(String),
}

impl ChatCompletions {
    pub(super) fn watsonx(env: Env<'_>) -> Result<Self, SettingsError> {
        let container = |field, variable| env(variable).map(|id| WatsonxTarget::Container(field, id));
        let place = env("WATSONX_DEPLOYMENT_ID").map(WatsonxTarget::Deployment);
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
            Some(WatsonxTarget::Container(..)) => endpoint.url("ml/v1/text/chat_stream"),
            Some(WatsonxTarget::Deployment(id)) => endpoint.url(&format!("ml/v1/deployments/{id}/text/chat_stream")),
        };
        url.query_pairs_mut()
            .append_pair("version", endpoint.settings.api_version.as_deref().unwrap_or(WATSONX_VERSION));
        url
    }

    fn tool(&self, tool: &ToolSpec, mut schema: Value) -> Value {
        if self.watsonx.is_some() {
            without_closed_objects(&mut schema);
        }
        function(tool, schema)
    }

    fn body<'a>(&self, prompt: &Prompt<'a>) -> Body<'a> {
        let endpoint = prompt.endpoint;
        let mut settings = match &self.watsonx {
            None => json!({"model": endpoint.model, "stream": true, "stream_options": {"include_usage": true}}),
            // With no limit given it stops at 1,024 tokens. Zero means the model's own.
            Some(WatsonxTarget::Container(field, id)) => {
                json!({"model_id": endpoint.model, *field: id, "max_completion_tokens": 0})
            }
            Some(WatsonxTarget::Deployment(_)) => json!({"max_completion_tokens": 0}),
        };
        let is_newer = self.watsonx.is_some() || self.wants_completion_tokens.load(Ordering::Relaxed);
        set(&mut settings, if is_newer { "max_completion_tokens" } else { "max_tokens" }, endpoint.output_tokens());
        let effort = if self.wants_no_reasoning.load(Ordering::Relaxed) { Some("none") } else { endpoint.effort() };
        set(&mut settings, "reasoning_effort", effort);
        let turns = prompt.messages.iter().map(|(message, thinking)| Turn::of(message, thinking));
        let turns: Vec<_> = [Turn::System { content: prompt.system }].into_iter().chain(turns).collect();
        Body { settings, tools: prompt.tools, conversation: ("messages", written(&turns)) }
    }

    fn adapt(&self, refusal: &str, sent: &Body<'_>) {
        if refusal.contains("reasoning_effort") && sent.tools.is_some() {
            self.wants_no_reasoning.store(true, Ordering::Relaxed);
        }
        if refusal.contains("max_completion_tokens") && sent.settings.get("max_tokens").is_some() {
            self.wants_completion_tokens.store(true, Ordering::Relaxed);
        }
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(stream::Chunks::new(self.watsonx.is_some()))
    }
}

fn without_closed_objects(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|key, value| key != "additionalProperties" || !value.is_boolean());
        fields.values_mut().for_each(without_closed_objects);
    }
    value.as_array_mut().into_iter().flatten().for_each(without_closed_objects);
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Turn<'a> {
    System {
        content: &'a str,
    },
    User {
        content: &'a str,
    },
    Tool {
        tool_call_id: &'a str,
        content: &'a str,
    },
    Assistant {
        content: &'a str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Call<'a>>,
        /// Plain reasoning is never sent back, since some servers refuse it. LiteLLM's signed blocks must be.
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        thinking_blocks: &'a [Value],
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: &'a str,
    function: Invocation<'a, String>,
}

impl<'a> Turn<'a> {
    fn of(message: &'a Message, thinking_blocks: &'a [Value]) -> Self {
        match message {
            Message::User { text } => Self::User { content: text },
            Message::Tool { id, content, .. } => Self::Tool { tool_call_id: id, content },
            Message::Assistant { text, calls, .. } => {
                let calls = calls.iter().map(|call| Call {
                    id: &call.id,
                    function: Invocation { name: &call.name, arguments: call.arguments_object().to_string() },
                });
                Self::Assistant { content: text, tool_calls: calls.collect(), thinking_blocks }
            }
        }
    }
}
