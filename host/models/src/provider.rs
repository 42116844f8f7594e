//! A model behind HTTP: sends a request in its wire format, reads the stream, and retries.

use std::time::Duration;

use async_trait::async_trait;
use reqwest::{Client, Response, Url, header};
use terret_core::model::{ChatModel, Delta, ModelError, ModelRequest, OnDelta, Reply};

use crate::errors::{Fault, Kind};
use crate::settings::{ModelSettings, SettingsError};
use crate::stream::Payloads;
use crate::wire::Wire;

const ATTEMPTS: u32 = 5;
/// A server that is not there is seldom there a moment later.
const ATTEMPTS_TO_CONNECT: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// A local model can take minutes over a long prompt before it sends a byte.
const STALL: Duration = Duration::from_secs(600);
const RESPONSE_BYTES: usize = 64 << 20;

/// Where a model is, and how it is to be asked.
pub(crate) struct Endpoint {
    pub(crate) base_url: Url,
    pub(crate) model: String,
    pub(crate) key: Option<String>,
    pub(crate) key_variable: String,
    pub(crate) settings: ModelSettings,
}

impl Endpoint {
    pub(crate) fn url(&self, path: &str) -> Url {
        let mut url = self.base_url.clone();
        url.set_path(&format!("{}/{path}", self.base_url.path().trim_end_matches('/')));
        url
    }
}

pub(crate) struct Provider {
    endpoint: Endpoint,
    wire: Box<dyn Wire>,
    client: Client,
}

impl Provider {
    pub(crate) fn new(endpoint: Endpoint, wire: Box<dyn Wire>) -> Result<Self, SettingsError> {
        let client = crate::client::for_url(&endpoint.base_url);
        let client = client.map_err(|error| SettingsError::Invalid(Fault::from_transport(&error).message))?;
        Ok(Self { endpoint, wire, client })
    }

    async fn attempt(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, Fault> {
        let mut body = self.wire.body(&self.endpoint, request);
        for (key, value) in &self.endpoint.settings.extra {
            body[key] = value.clone();
        }
        let mut post = self.client.post(self.wire.url(&self.endpoint)).header(header::CONTENT_TYPE, "application/json");
        if let Some(key) = &self.endpoint.key {
            post = post.bearer_auth(key);
        }
        let mut response = unless_stalled(post.body(body.to_string()).send()).await?;
        let status = response.status();
        if !status.is_success() {
            let headers = response.headers().clone();
            return Err(Fault::from_response(status.as_u16(), &headers, &read_some(response).await));
        }
        let (mut payloads, mut decoder, mut received) = (Payloads::default(), self.wire.decoder(), 0);
        while let Some(chunk) = unless_stalled(response.chunk()).await? {
            received += chunk.len();
            if received > RESPONSE_BYTES {
                return Err(Fault::new(Kind::Rejected, "the reply is larger than 64 MiB"));
            }
            payloads.feed(&chunk).iter().try_for_each(|payload| decoder.feed(payload, on_delta))?;
        }
        payloads.finish().iter().try_for_each(|payload| decoder.feed(payload, on_delta))?;
        decoder.finish()
    }

    /// What went wrong, with no key in it: servers quote the one that they refuse.
    fn cause(&self, fault: &Fault) -> String {
        self.endpoint.key.as_ref().map_or_else(|| fault.message.clone(), |key| fault.message.replace(key, "[key]"))
    }

    fn give_up(&self, fault: &Fault) -> ModelError {
        let Endpoint { base_url, model, key_variable, .. } = &self.endpoint;
        let (server, cause) = (base_url.origin().ascii_serialization(), self.cause(fault));
        ModelError::Failed(match fault.kind {
            Kind::Overflow => return ModelError::Overflow(format!("the request is too long for `{model}` ({cause})")),
            Kind::Passing => format!("{server} keeps failing ({cause})\n  try again later"),
            Kind::Unreachable => {
                format!("cannot reach {server} ({cause})\n  check that it is running, and the base URL")
            }
            Kind::BadKey => format!("{server} refused the key ({cause})\n  check {key_variable}"),
            Kind::NoFunds => format!("the account at {server} has no funds ({cause})\n  add credit or raise its limit"),
            Kind::NoModel => format!("{server} has no model `{model}` ({cause})\n  check LLM_MODEL and the base URL"),
            Kind::Rejected => format!("{server} rejected the request ({cause})\n  check [model] in agent.toml"),
        })
    }
}

#[async_trait]
impl ChatModel for Provider {
    async fn reply(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, ModelError> {
        let mut attempt = 1;
        loop {
            let fault = match self.attempt(request, on_delta).await {
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            let allowed = match fault.kind {
                Kind::Passing => ATTEMPTS,
                Kind::Unreachable => ATTEMPTS_TO_CONNECT,
                _ => 1,
            };
            let wait = fault.retry_after.unwrap_or_else(|| backoff(attempt));
            if attempt >= allowed || wait > LONGEST_WAIT {
                return Err(self.give_up(&fault));
            }
            on_delta(Delta::Retry(&self.cause(&fault)));
            tokio::time::sleep(wait).await;
            attempt += 1;
        }
    }
}

/// Doubles from half a second, less a random part so that clients do not return together.
fn backoff(attempt: u32) -> Duration {
    (Duration::from_millis(250) * (1 << attempt)).mul_f64(1.0 - fastrand::f64() / 4.0)
}

async fn unless_stalled<T>(work: impl Future<Output = reqwest::Result<T>>) -> Result<T, Fault> {
    let result = tokio::time::timeout(STALL, work).await.map_err(|_| Fault::passing("the server stopped sending"))?;
    result.map_err(|error| Fault::from_transport(&error))
}

async fn read_some(mut response: Response) -> String {
    let mut body = Vec::new();
    while body.len() < 1 << 16
        && let Ok(Some(chunk)) = unless_stalled(response.chunk()).await
    {
        body.extend_from_slice(&chunk);
    }
    String::from_utf8_lossy(&body).into_owned()
}
