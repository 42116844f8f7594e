//! From `[model]` and the environment to a model that is ready to ask.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use terret_core::model::ChatModel;

use crate::chat::Chat;
use crate::code_protocol::CodeProtocol;
use crate::endpoint::Endpoint;
use crate::fallback::Fallback;
use crate::providers::Provider;
use crate::text_protocol::TextProtocol;

const OTHER_VARIABLES: &str = "LLM_PROVIDER LLM_MODEL LLM_TOOL_CALLING LLM_API WATSONX_PROJECT_ID WATSONX_SPACE_ID \
    WATSONX_DEPLOYMENT_ID WATSONX_IAM_URL";
/// Ollama sets memory aside for the whole window, so its default is smaller than the harness's.
const OLLAMA_WINDOW: Option<NonZeroUsize> = NonZeroUsize::new(32_768);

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
    /// A level such as "low", a switch, or a budget of tokens.
    pub(crate) reasoning: Option<Value>,
    pub(crate) tool_calling: Option<ToolCalling>,
    pub(crate) stall_seconds: Option<NonZeroU64>,
    /// Each is another model's name, or a table like this one.
    pub(crate) fallback: Option<Value>,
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

/// Looks up an environment variable.
pub type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Builds the model that the settings and the environment describe, and gives its context window
/// where that is known. Nothing is sent yet.
pub fn connect(
    settings: &ModelSettings,
    env: Env<'_>,
) -> Result<(Arc<dyn ChatModel>, Option<NonZeroUsize>), SettingsError> {
    let mut settings = with_overrides(settings.clone(), env)?;
    let fallbacks = match settings.fallback.take() {
        Some(Value::Array(fallbacks)) => fallbacks,
        one => Vec::from_iter(one),
    };
    let mut models = vec![build(&mut settings, env)?];
    for fallback in fallbacks {
        let mut other = match fallback {
            Value::String(name) => ModelSettings { name: Some(name), ..settings.clone() },
            table => serde_json::from_value(table)
                .map_err(|error| SettingsError::Invalid(format!("`fallback` in [model]: {error}")))?,
        };
        other.provider = other.provider.or(settings.provider);
        other.tool_calling = other.tool_calling.or(settings.tool_calling.filter(|chosen| *chosen == ToolCalling::Auto));
        models.push(build(&mut other, env)?);
    }
    Ok((Arc::new(Fallback(models)), settings.context_window))
}

/// A specialist's own model, which the `LLM_` variables do not override. Unless it names another
/// provider or server, it is asked where its caller's is.
pub fn connect_own(
    own: &ModelSettings,
    callers: &ModelSettings,
    env: Env<'_>,
) -> Result<(Arc<dyn ChatModel>, Option<NonZeroUsize>), SettingsError> {
    let (mut own, callers) = (own.clone(), with_overrides(callers.clone(), env)?);
    if own.base_url.is_none()
        && own.api_key_env.is_none()
        && (own.provider.is_none() || own.provider == callers.provider)
    {
        own = ModelSettings {
            provider: callers.provider,
            name: own.name.or(callers.name),
            base_url: callers.base_url,
            api_key_env: callers.api_key_env,
            api: own.api.or(callers.api),
            api_version: own.api_version.or(callers.api_version),
            tool_calling: own.tool_calling.or(callers.tool_calling),
            ..own
        };
    }
    connect(&own, &|name| if name.starts_with("LLM_") { None } else { env(name) })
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

fn with_overrides(mut settings: ModelSettings, env: Env<'_>) -> Result<ModelSettings, SettingsError> {
    let is_custom_server = settings.base_url.is_some() || settings.api_key_env.is_some();
    settings.provider = settings.provider.or(is_custom_server.then_some(Provider::Openai));
    let chosen = choice(env, "LLM_PROVIDER")?;
    if chosen.is_some() && settings.provider.is_some() && chosen != settings.provider {
        // The rest of the table is about another provider, whose server must not get this one's key.
        settings = ModelSettings {
            context_window: settings.context_window,
            max_output_tokens: settings.max_output_tokens,
            tool_calling: settings.tool_calling.filter(|chosen| *chosen == ToolCalling::Auto),
            ..ModelSettings::default()
        };
    }
    settings.provider = chosen.or(settings.provider).or_else(|| Provider::detect(env));
    settings.name = env("LLM_MODEL").or(settings.name);
    settings.api = choice(env, "LLM_API")?.or(settings.api);
    settings.tool_calling = choice(env, "LLM_TOOL_CALLING")?.or(settings.tool_calling);
    Ok(settings)
}

fn choice<T: DeserializeOwned>(env: Env<'_>, name: &str) -> Result<Option<T>, SettingsError> {
    let read = |word: String| serde_json::from_value(word.to_lowercase().into());
    env(name)
        .map(read)
        .transpose()
        .map_err(|error| SettingsError::Invalid(format!("{name}: {}", error.to_string().replace("variant", "value"))))
}

fn build(settings: &mut ModelSettings, env: Env<'_>) -> Result<Arc<dyn ChatModel>, SettingsError> {
    if settings.provider == Some(Provider::Ollama) {
        settings.context_window = settings.context_window.or(OLLAMA_WINDOW);
    }
    let endpoint = Endpoint::new(settings.clone(), env)?;
    let is_local = endpoint.is_local();
    let chat = Arc::new(Chat::new(crate::wire::choose(&endpoint, env)?, endpoint));
    Ok(match settings.tool_calling {
        Some(ToolCalling::Text) => Arc::new(TextProtocol(chat)),
        Some(ToolCalling::Code) => Arc::new(CodeProtocol(chat)),
        Some(ToolCalling::Auto) if is_local => Arc::new(CodeProtocol(chat)),
        Some(ToolCalling::Auto | ToolCalling::Native) | None => chat,
    })
}
