//! The `[model]` table, and the variables that go with it.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::price::Price;
use crate::providers::Provider;

const OTHER_VARIABLES: &str = "LLM_PROVIDER LLM_MODEL LLM_TOOL_CALLING LLM_API WATSONX_PROJECT_ID WATSONX_SPACE_ID \
    WATSONX_DEPLOYMENT_ID WATSONX_IAM_URL";

/// The environment variables that choose and reach a model.
pub fn variables() -> impl Iterator<Item = &'static str> {
    let own = Provider::ALL.into_iter().flat_map(|provider| [provider.facts().keys, provider.facts().urls].concat());
    own.chain(OTHER_VARIABLES.split(' '))
}

/// The `[model]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    pub(crate) provider: Option<Provider>,
    pub(crate) name: Option<String>,
    pub(crate) base_url: Option<String>,
    pub(crate) api_key_env: Option<String>,
    pub(crate) api: Option<Api>,
    pub(crate) api_version: Option<String>,
    pub context_window: Option<NonZeroUsize>,
    pub(crate) max_output_tokens: Option<NonZeroU32>,
    pub(crate) price: Option<Price>,
    /// A level such as "low", a switch, or a budget of tokens.
    pub(crate) reasoning: Option<Value>,
    pub(crate) tool_calling: Option<ToolCalling>,
    /// False for a model that takes no images. It is then sent a note of each.
    pub(crate) vision: Option<bool>,
    pub(crate) stall_seconds: Option<NonZeroU64>,
    /// Each is another model's name, or a table like this one.
    pub(crate) fallback: Option<Value>,
    /// Their values may hold `${VARIABLE}`.
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) extra: Map<String, Value>,
}

/// Which of OpenAI's two formats is spoken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Api {
    Chat,
    Responses,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ToolCalling {
    Native,
    /// In the prompt, for models that have no function calls.
    Text,
    /// As Python functions, which small models use best.
    Code,
    /// `Code` for a local model, and `Native` for the rest.
    Auto,
}

/// Why no model can be asked.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SettingsError {
    #[error(
        "no model is configured\n  set one of these, in the environment or in the app's .env:\n    \
         ANTHROPIC_API_KEY\n    \
         OPENAI_API_KEY, or OPENAI_BASE_URL and LLM_MODEL for any compatible server\n    \
         WATSONX_APIKEY and WATSONX_PROJECT_ID\n    \
         LITELLM_API_KEY, LITELLM_BASE_URL and LLM_MODEL\n  \
         or start Ollama (OLLAMA_HOST says where). LLM_PROVIDER, or [model] in agent.toml, chooses among them"
    )]
    Missing,
    #[error("{0}")]
    Invalid(String),
}

impl ModelSettings {
    /// Whether it says which model to ask.
    pub fn is_chosen(&self) -> bool {
        self.provider.is_some() || self.name.is_some() || self.base_url.is_some()
    }

    pub fn named(name: String) -> Self {
        Self { name: Some(name), ..Self::default() }
    }
}
