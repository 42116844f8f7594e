//! The providers' formats. Each turns a prompt into JSON and a stream into a reply, with no I/O.

mod anthropic;
mod body;
mod chat_completions;
mod fields;
mod format;
mod images;
mod offers;
mod ollama;
mod prompt;
mod quirks;
mod responses;
pub(crate) mod schema;

pub(crate) use fields::is_repeat;
pub(crate) use format::Wire;
pub(crate) use offers::Offers;
pub(crate) use prompt::Prompt;
pub(crate) use quirks::{Quirk, Quirks};

use crate::endpoint::Endpoint;
use crate::providers::{Env, Provider};
use crate::settings::{Api, SettingsError};

pub(crate) fn choose(endpoint: &Endpoint, env: Env<'_>) -> Result<Box<dyn Wire>, SettingsError> {
    let is_own_server = endpoint.provider.chosen_url(endpoint.settings.base_url.as_ref(), env).is_some();
    Ok(match (endpoint.provider, endpoint.settings.api) {
        (Provider::Anthropic, _) => Box::new(anthropic::Messages),
        (Provider::Ollama, _) => Box::new(ollama::Native),
        (Provider::Watsonx, _) => Box::new(chat_completions::ChatCompletions::watsonx(env)?),
        (_, Some(Api::Responses)) => Box::new(responses::Responses),
        (Provider::Openai, None) if !is_own_server => Box::new(responses::Responses),
        _ => Box::<chat_completions::ChatCompletions>::default(),
    })
}
