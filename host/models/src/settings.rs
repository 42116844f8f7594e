//! From `[model]` and the environment to a model that is ready to ask.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};
use terret_core::model::ChatModel;

use crate::endpoint::Endpoint;
use crate::provider::Provider;
use crate::text_protocol::TextProtocol;
use crate::wire::ChatCompletions;

/// The environment variables that choose and reach a model.
pub const VARIABLES: &[&str] = &["LLM_PROVIDER", "LLM_MODEL", "LLM_TOOL_CALLING", "OPENAI_API_KEY", "OPENAI_BASE_URL"];

/// The `[model]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    pub provider: Option<String>,
    pub name: Option<String>,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    pub context_window: Option<std::num::NonZeroUsize>,
    pub max_output_tokens: Option<std::num::NonZeroU32>,
    pub reasoning: Option<String>,
    pub tool_calling: Option<ToolCalling>,
    #[serde(default)]
    pub extra: Map<String, Value>,
}

/// How tools are offered to a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolCalling {
    /// As the provider's function calls.
    Native,
    /// In the prompt, for models that have no function calls.
    Text,
}

/// Why no model can be asked.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SettingsError {
    #[error(
        "no model is configured\n  set one of these, in the environment or in the app's .env:\n    \
         OPENAI_API_KEY=…                  for OpenAI\n    \
         OPENAI_BASE_URL=…/v1 LLM_MODEL=…  for any compatible server\n  \
         or add a [model] table to agent.toml; LLM_PROVIDER and LLM_MODEL override it"
    )]
    Missing,
    #[error("{0}")]
    Invalid(String),
}

/// Looks up an environment variable.
pub type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Builds the model that the settings and the environment describe. Nothing is sent yet.
pub fn connect(settings: &ModelSettings, env: Env<'_>) -> Result<Arc<dyn ChatModel>, SettingsError> {
    let mut settings = settings.clone();
    settings.provider = env("LLM_PROVIDER").or(settings.provider);
    settings.name = env("LLM_MODEL").or(settings.name);
    let tool_calling = match env("LLM_TOOL_CALLING").as_deref() {
        None => settings.tool_calling,
        Some("text") => Some(ToolCalling::Text),
        Some("native") => Some(ToolCalling::Native),
        Some(other) => {
            return Err(SettingsError::Invalid(format!("LLM_TOOL_CALLING is `{other}`; use `native` or `text`")));
        }
    };
    let provider = Arc::new(Provider { endpoint: Endpoint::new(settings, env)?, wire: Box::new(ChatCompletions) });
    Ok(if tool_calling == Some(ToolCalling::Text) { Arc::new(TextProtocol(provider)) } else { provider })
}
