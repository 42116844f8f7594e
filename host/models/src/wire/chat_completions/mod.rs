//! OpenAI's chat completions, as it and the servers that imitate it really speak them.

mod calls;
mod echoes;
mod stream;
mod turns;

use reqwest::Url;
use serde_json::{Value, json};
use terret_core::schema::change_all;
use terret_core::tool::ToolSpec;

use super::body::{Body, to_write};
use super::fields::{function, set};
use super::format::{Decoder, Wire};
use super::prompt::Prompt;
use super::quirks::{Quirk, Quirks};
use crate::endpoint::Endpoint;
use crate::providers::Env;
use crate::settings::SettingsError;

const WATSONX_VERSION: &str = "2026-11-12";

#[derive(Default)]
pub(super) struct ChatCompletions {
    watsonx: Option<WatsonxTarget>,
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
        Ok(Self { watsonx: Some(place.ok_or_else(missing)?) })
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
            change_all(&mut schema, &mut |keywords| {
                keywords.retain(|keyword, value| keyword != "additionalProperties" || !value.is_boolean());
            });
        }
        function(tool, schema)
    }

    fn body<'a>(&self, prompt: &Prompt<'a>, quirks: &Quirks) -> Body<'a> {
        let endpoint = prompt.endpoint;
        let mut settings = match &self.watsonx {
            None => json!({"model": endpoint.model, "stream": true, "stream_options": {"include_usage": true}}),
            // With no limit given it stops at 1,024 tokens. Zero means the model's own.
            Some(WatsonxTarget::Container(field, id)) => {
                json!({"model_id": endpoint.model, *field: id, "max_completion_tokens": 0})
            }
            Some(WatsonxTarget::Deployment(_)) => json!({"max_completion_tokens": 0}),
        };
        let is_newer = self.watsonx.is_some() || quirks.has(Quirk::CompletionTokens);
        set(&mut settings, if is_newer { "max_completion_tokens" } else { "max_tokens" }, endpoint.output_tokens());
        let wants_none = quirks.has(Quirk::NoEffort) && prompt.tools.is_some();
        let effort = if wants_none { Some("none") } else { endpoint.effort() };
        // watsonx has no lower level than this.
        let effort = effort.map(|effort| if effort == "none" && self.watsonx.is_some() { "low" } else { effort });
        set(&mut settings, "reasoning_effort", effort);
        Body { settings, tools: prompt.tools, conversation: ("messages", to_write(turns::of(prompt, quirks))) }
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(stream::Chunks::new(self.watsonx.is_some()))
    }
}
