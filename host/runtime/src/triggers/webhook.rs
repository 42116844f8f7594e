//! Checks that a webhook's delivery is from its sender, and makes a request of it.

use hmac::Mac;
use reqwest::header::HeaderMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use terret_agent::Request;
use terret_core::json::{self, with_long_integers_quoted};
use terret_core::trigger::{EVENT_VARIABLE, Trigger, TriggerKind};

use super::job::{Job, as_firing};
use crate::signing::{self, SigningKey, hmac_of};

/// How far a signed timestamp may be from the clock, either way. It bounds how long a copied request can be sent again.
const TOLERANCE_SECONDS: u64 = 300;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scheme {
    /// A Standard Webhooks signature.
    #[default]
    Standard,
    /// GitHub's `X-Hub-Signature-256`.
    Github,
    /// The secret itself, as a bearer token.
    Bearer,
}

pub enum Secret {
    Standard(SigningKey),
    Github(String),
    /// These hashes compare in constant time, whatever the tokens' lengths.
    Bearer(blake3::Hash),
}

pub struct Webhook {
    pub name: String,
    /// Absent where the app's is not set or cannot be read. Nothing is accepted then.
    pub secret: Option<Secret>,
    pub job: Job,
}

/// What a request to a webhook has turned out to be.
pub enum Delivery {
    /// With what tells a repeat of it from a new one, where the sender gives that.
    Event(Option<String>),
    /// GitHub asks whether the webhook is there.
    Ping,
}

impl Secret {
    /// An error completes a sentence about the table that has the secret.
    pub fn new(scheme: Scheme, secret: &str) -> Result<Self, String> {
        match scheme {
            _ if secret.is_empty() => Err("its `secret` is empty; give it the one that the sender has".into()),
            Scheme::Standard => SigningKey::parse(secret).map(Self::Standard),
            Scheme::Github => Ok(Self::Github(secret.into())),
            Scheme::Bearer => Ok(Self::Bearer(blake3::hash(secret.as_bytes()))),
        }
    }

    /// `now` is in seconds since 1970. An error is for the sender to read.
    pub fn verify(&self, headers: &HeaderMap, body: &[u8], now: i64) -> Result<Delivery, String> {
        let header = |name: &str| headers.get(name)?.to_str().ok().filter(|value| !value.is_empty());
        let needed = |name: &str| header(name).ok_or_else(|| format!("the header {name} is missing"));
        let mismatch = || "the signature does not match; check that both sides have the same secret".to_owned();
        match self {
            Self::Standard(key) => {
                let id = needed(signing::ID)?;
                let timestamp = needed(signing::TIMESTAMP)?;
                if !key.has_signed(id, timestamp, body, needed(signing::SIGNATURE)?) {
                    return Err(mismatch());
                }
                if !timestamp.parse::<i64>().is_ok_and(|sent| sent.abs_diff(now) <= TOLERANCE_SECONDS) {
                    return Err("the timestamp is more than 5 minutes from the server's clock; sign it anew".into());
                }
                Ok(Delivery::Event(Some(id.into())))
            }
            Self::Github(secret) => {
                let signature = needed("x-hub-signature-256")?.strip_prefix("sha256=").map(hex::decode);
                let signature = signature.and_then(Result::ok).ok_or_else(mismatch)?;
                hmac_of(secret.as_bytes()).chain_update(body).verify_slice(&signature).map_err(|_| mismatch())?;
                // GitHub does not sign its delivery's id, so a copied request could be sent again under any other.
                let is_ping = header("x-github-event") == Some("ping");
                Ok(if is_ping { Delivery::Ping } else { Delivery::Event(Some(blake3::hash(body).to_string())) })
            }
            Self::Bearer(expected) => {
                if terret_net::bearer_token(headers).is_none_or(|token| blake3::hash(token.as_bytes()) != *expected) {
                    return Err("send the webhook's secret as `Authorization: Bearer …`".into());
                }
                Ok(Delivery::Event(header(signing::ID).or(header("idempotency-key")).map(String::from)))
            }
        }
    }
}

impl Webhook {
    /// The body is a variable: its value if it is JSON, and otherwise its text.
    pub fn request(&self, app: &str, delivery: Option<&str>, headers: &HeaderMap, body: &str) -> Request {
        let event = json::parse(&with_long_integers_quoted(body)).unwrap_or_else(|_| Value::from(body));
        let mut request = Request { variables: [(EVENT_VARIABLE.into(), event)].into(), ..self.job.request() };
        // GitHub's bodies do not say what they are about. Its header is not signed, so only a plain word is taken.
        let is_word =
            |kind: &&str| kind.len() <= 40 && kind.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        let kind = headers.get("x-github-event").and_then(|kind| kind.to_str().ok()).filter(is_word);
        request.variables.extend(kind.map(|kind| ("event_type".into(), kind.into())));
        as_firing(request, app, Trigger::new(TriggerKind::Webhook, &self.name, None), delivery)
    }
}
