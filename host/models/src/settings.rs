//! The `[model]` table, and the variables that go with it.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};

use schemars::JsonSchema;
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
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// By default, the first whose key is set. `LLM_PROVIDER` overrides it.
    pub(crate) provider: Option<Provider>,
    /// The provider's name for the model. `LLM_MODEL` overrides it.
    pub(crate) name: Option<String>,
    /// The address of the provider's server.
    pub(crate) base_url: Option<String>,
    /// The variable that holds the key.
    pub(crate) api_key_env: Option<String>,
    /// Which of OpenAI's two formats to speak. `LLM_API` overrides it.
    pub(crate) api: Option<Api>,
    /// For anthropic and watsonx.
    pub(crate) api_version: Option<String>,
    /// In tokens. History is compacted to fit. The default is 128000, and 32768 for Ollama.
    pub context_window: Option<NonZeroUsize>,
    /// The most that one reply may have.
    pub(crate) max_output_tokens: Option<NonZeroU32>,
    /// What a million tokens cost. With it, each run reports its cost.
    pub(crate) price: Option<Price>,
    /// A level such as "low", true or false, or for Anthropic a budget of tokens.
    #[schemars(extend("type" = ["string", "boolean", "integer"]))]
    pub(crate) reasoning: Option<Value>,
    /// How the model calls tools. The default is `native`, and `LLM_TOOL_CALLING` overrides it.
    pub(crate) tool_calling: Option<ToolCalling>,
    /// False for a model that takes no images. It is then sent a note of each.
    pub(crate) vision: Option<bool>,
    /// How long the server may be silent. The default is 600 before a reply begins, and 180 within it.
    pub(crate) stall_seconds: Option<NonZeroU64>,
    /// The models to ask when this one fails. Each is a name, or a table like this one.
    #[schemars(with = "Option<Fallbacks>")]
    pub(crate) fallback: Option<Value>,
    /// Sent with each request. A value may hold `${VARIABLE}`.
    pub(crate) headers: BTreeMap<String, String>,
    /// Fields that are passed through in each request.
    pub(crate) extra: Map<String, Value>,
}

/// A model's name, or a table like `[model]`.
#[derive(JsonSchema)]
#[schemars(untagged)]
pub enum NameOrTable {
    Name(String),
    Table(Box<ModelSettings>),
}

/// One model, or several in the order in which they are asked.
#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it only describes `fallback` in the schema")]
enum Fallbacks {
    One(NameOrTable),
    Several(Vec<NameOrTable>),
}

/// Which of OpenAI's two formats is spoken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Api {
    Chat,
    Responses,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolCalling {
    /// By the provider's own function calls.
    Native,
    /// In the prompt, for models that have no function calls.
    Text,
    /// As Python functions, which small models use best.
    Code,
    /// `code` for a local model, and `native` for the rest.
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
