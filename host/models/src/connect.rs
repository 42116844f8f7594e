//! From `[model]` and the environment to a model that is ready to ask.

use std::num::NonZeroUsize;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;
use terret_core::model::ChatModel;

use crate::chat::Chat;
use crate::code_protocol::CodeProtocol;
use crate::endpoint::Endpoint;
use crate::fallback::Fallback;
use crate::providers::{Env, Provider};
use crate::settings::{ModelSettings, SettingsError, ToolCalling};
use crate::text_protocol::TextProtocol;

/// Ollama sets memory aside for the whole window, so its default is smaller than the harness's.
const OLLAMA_WINDOW: Option<NonZeroUsize> = NonZeroUsize::new(32_768);

/// A model that is ready to ask, with its fallbacks behind it.
pub struct Connected {
    pub chat: Arc<dyn ChatModel>,
    /// Where that is known.
    pub context_window: Option<NonZeroUsize>,
    /// In the order in which they are asked.
    pub candidates: Vec<Candidate>,
}

/// One model on one server: the first choice, or a fallback.
#[derive(Clone)]
pub struct Candidate {
    pub name: String,
    /// Such as `http://127.0.0.1:8080`.
    pub server: String,
    /// Never `Auto`.
    pub tool_calling: ToolCalling,
    pub has_price: bool,
    pub chat: Arc<dyn ChatModel>,
}

/// Builds the model that the settings and the environment describe. Nothing is sent yet.
pub fn connect(settings: &ModelSettings, env: Env<'_>) -> Result<Connected, SettingsError> {
    let mut settings = with_overrides(settings.clone(), env)?;
    let candidates = build_with_fallbacks(&mut settings, env)?;
    let chat = Arc::new(Fallback(candidates.iter().map(|candidate| candidate.chat.clone()).collect()));
    Ok(Connected { chat, context_window: settings.context_window, candidates })
}

/// In the order in which they are asked: a fallback's own fallbacks follow it at once.
fn build_with_fallbacks(settings: &mut ModelSettings, env: Env<'_>) -> Result<Vec<Candidate>, SettingsError> {
    let fallbacks = match settings.fallback.take() {
        Some(Value::Array(fallbacks)) => fallbacks,
        one => Vec::from_iter(one),
    };
    let mut candidates = vec![build(settings, env)?];
    for fallback in fallbacks {
        let mut other = match fallback {
            Value::String(name) => ModelSettings { name: Some(name), price: None, ..settings.clone() },
            table => serde_json::from_value(table)
                .map_err(|error| SettingsError::Invalid(format!("`fallback` in [model]: {error}")))?,
        };
        other.provider = other.provider.or(settings.provider);
        other.tool_calling = other.tool_calling.or(settings.tool_calling.filter(|chosen| *chosen == ToolCalling::Auto));
        candidates.extend(build_with_fallbacks(&mut other, env)?);
    }
    Ok(candidates)
}

/// A specialist's own model, which the `LLM_` variables do not override. Unless it names another
/// provider or server, it is asked where its caller's is.
pub fn connect_own(own: &ModelSettings, callers: &ModelSettings, env: Env<'_>) -> Result<Connected, SettingsError> {
    let mut own = own.clone();
    let callers = with_overrides(callers.clone(), env)?;
    if own.base_url.is_none()
        && own.api_key_env.is_none()
        && (own.provider.is_none() || own.provider == callers.provider)
    {
        own = ModelSettings {
            provider: callers.provider,
            price: own.price.or(callers.price.filter(|_| own.name.is_none() || own.name == callers.name)),
            vision: own.vision.or(callers.vision.filter(|_| own.name.is_none() || own.name == callers.name)),
            name: own.name.or(callers.name),
            base_url: callers.base_url,
            api_key_env: callers.api_key_env,
            api: own.api.or(callers.api),
            api_version: own.api_version.or(callers.api_version),
            tool_calling: own.tool_calling.or(callers.tool_calling),
            headers: callers.headers.into_iter().chain(own.headers).collect(),
            ..own
        };
    }
    connect(&own, &|name| if name.starts_with("LLM_") { None } else { env(name) })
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

fn build(settings: &mut ModelSettings, env: Env<'_>) -> Result<Candidate, SettingsError> {
    if settings.provider == Some(Provider::Ollama) {
        settings.context_window = settings.context_window.or(OLLAMA_WINDOW);
    }
    let endpoint = Endpoint::new(settings.clone(), env)?;
    let tool_calling = match settings.tool_calling {
        Some(ToolCalling::Auto) if endpoint.is_local() => ToolCalling::Code,
        Some(ToolCalling::Auto) | None => ToolCalling::Native,
        Some(chosen) => chosen,
    };
    let name = endpoint.model.clone();
    let server = endpoint.base_url.origin().ascii_serialization();
    let plain = Arc::new(Chat::new(crate::wire::choose(&endpoint, env)?, endpoint));
    let chat: Arc<dyn ChatModel> = match tool_calling {
        ToolCalling::Text => Arc::new(TextProtocol(plain)),
        ToolCalling::Code => Arc::new(CodeProtocol(plain)),
        ToolCalling::Auto | ToolCalling::Native => plain,
    };
    Ok(Candidate { name, server, tool_calling, has_price: settings.price.is_some(), chat })
}
