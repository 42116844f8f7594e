//! A provider's server: posting to it, retrying, and saying what to do when that is no use.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::{Client, Response, Url, header};
use serde_json::Value;
use terret_core::model::{Delta, ModelError, OnDelta};

use crate::errors::{Fault, Kind};
use crate::settings::{Env, ModelSettings, SettingsError};

const ATTEMPTS: u32 = 5;
/// A server that is not there is seldom there a moment later.
const ATTEMPTS_TO_CONNECT: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// A local model can take minutes over a long prompt before it sends a byte.
const STALL: Duration = Duration::from_secs(600);

/// Where a model is, and how it is to be asked.
pub(crate) struct Endpoint {
    pub(crate) base_url: Url,
    pub(crate) model: String,
    pub(crate) settings: ModelSettings,
    key: Option<String>,
    key_variable: String,
    client: OnceLock<Result<Client, String>>,
}

impl Endpoint {
    pub(crate) fn new(mut settings: ModelSettings, env: Env<'_>) -> Result<Self, SettingsError> {
        if let Some(provider) = settings.provider.as_ref().filter(|provider| *provider != "openai") {
            return Err(SettingsError::Invalid(format!("there is no provider `{provider}`; use `openai`")));
        }
        let key_variable = settings.api_key_env.clone().unwrap_or_else(|| "OPENAI_API_KEY".into());
        let (key, base_url) = (env(&key_variable), settings.base_url.take().or_else(|| env("OPENAI_BASE_URL")));
        if key.is_none() && base_url.is_none() {
            return Err(SettingsError::Missing);
        }
        let base_url = Url::parse(base_url.as_deref().unwrap_or("https://api.openai.com/v1"))
            .ok()
            .filter(|url| url.scheme().starts_with("http"));
        let base_url = base_url
            .ok_or(SettingsError::Invalid("the model's base URL must start with http:// or https://".into()))?;
        let model = settings.name.take().unwrap_or_else(|| "gpt-5-mini".into());
        Ok(Self { base_url, model, settings, key, key_variable, client: OnceLock::new() })
    }

    pub(crate) fn url(&self, path: &str) -> Url {
        let mut url = self.base_url.clone();
        url.set_path(&format!("{}/{path}", self.base_url.path().trim_end_matches('/')));
        url
    }

    /// Gives the response only if its status is success.
    pub(crate) async fn post(&self, url: Url, body: &Value) -> Result<Response, Fault> {
        let client = self
            .client
            .get_or_init(|| crate::client::for_url(&url).map_err(|error| Fault::from_transport(&error).message));
        let client = client.as_ref().map_err(|cause| Fault::new(Kind::Unreachable, cause))?;
        let mut post = client.post(url).header(header::CONTENT_TYPE, "application/json");
        if let Some(key) = &self.key {
            post = post.bearer_auth(key);
        }
        successful(unless_stalled(post.body(body.to_string()).send()).await?).await
    }

    pub(crate) async fn with_retries<T, F>(
        &self,
        attempt: impl Fn() -> F,
        on_delta: OnDelta<'_>,
    ) -> Result<T, ModelError>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let mut attempts = 1;
        loop {
            let fault = match attempt().await {
                Ok(value) => return Ok(value),
                Err(fault) => fault,
            };
            let allowed = match fault.kind {
                Kind::Passing => ATTEMPTS,
                Kind::Unreachable => ATTEMPTS_TO_CONNECT,
                _ => 1,
            };
            let wait = fault.retry_after.unwrap_or_else(|| backoff(attempts));
            if attempts >= allowed || wait > LONGEST_WAIT {
                return Err(self.give_up(&fault));
            }
            on_delta(Delta::Retry(&self.cause(&fault)));
            tokio::time::sleep(wait).await;
            attempts += 1;
        }
    }

    /// What went wrong, with no key in it: servers quote the one that they refuse.
    fn cause(&self, fault: &Fault) -> String {
        self.key.as_ref().map_or_else(|| fault.message.clone(), |key| fault.message.replace(key, "[key]"))
    }

    fn give_up(&self, fault: &Fault) -> ModelError {
        let Self { base_url, model, key_variable, .. } = self;
        let (server, cause) = (base_url.origin().ascii_serialization(), self.cause(fault));
        ModelError::Failed(match fault.kind {
            Kind::Overflow => return ModelError::Overflow(format!("the request is too long for `{model}` ({cause})")),
            Kind::Passing => format!("{server} keeps failing ({cause})\n  try again later"),
            Kind::Unreachable => {
                format!("cannot reach {server} ({cause})\n  check that it is running, and the base URL")
            }
            Kind::BadKey => format!("{server} refused the key ({cause})\n  check {key_variable}"),
            Kind::NoFunds => format!("the account at {server} has no funds ({cause})\n  add credit or raise its limit"),
            Kind::NoModel => {
                format!("{server} has no model `{model}` ({cause})\n  check the model's name and the base URL")
            }
            Kind::Rejected => {
                format!("{server} rejected the request ({cause})\n  check the model's settings in agent.toml")
            }
        })
    }
}

/// Doubles from half a second, less a random part so that clients do not return together.
fn backoff(attempt: u32) -> Duration {
    (Duration::from_millis(250) * (1 << attempt)).mul_f64(1.0 - fastrand::f64() / 4.0)
}

pub(crate) async fn unless_stalled<T>(work: impl Future<Output = reqwest::Result<T>>) -> Result<T, Fault> {
    let result = tokio::time::timeout(STALL, work).await.map_err(|_| Fault::passing("the server stopped sending"))?;
    result.map_err(|error| Fault::from_transport(&error))
}

async fn successful(mut response: Response) -> Result<Response, Fault> {
    if response.status().is_success() {
        return Ok(response);
    }
    let mut body = Vec::new();
    while body.len() < 1 << 16
        && let Ok(Some(chunk)) = unless_stalled(response.chunk()).await
    {
        body.extend_from_slice(&chunk);
    }
    Err(Fault::from_response(response.status().as_u16(), response.headers(), &String::from_utf8_lossy(&body)))
}
