//! How each provider is shown who is asking.

use std::time::{Duration, Instant};

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{RequestBuilder, Url, header};
use serde_json::Value;
use terret_core::placeholders;
use tokio::sync::Mutex;

use crate::errors::{Kind, ProviderError};
use crate::providers::{Env, Provider};
use crate::sending::send;
use crate::settings::{ModelSettings, SettingsError};

const ANTHROPIC_VERSION: &str = "2026-10-21";
const IAM_URL: &str = "https://iam.cloud.ibm.com/identity/token";
const IAM_PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Credentials {
    /// Where the key comes from, for messages.
    pub(crate) variable: String,
    key: Option<String>,
    scheme: Scheme,
    /// The app's own, which replace any of the same name.
    headers: HeaderMap,
    /// What may be secret in those headers.
    secrets: Vec<String>,
}

enum Scheme {
    Bearer,
    Anthropic {
        version: String,
    },
    Zen,
    /// The key is exchanged for a token, which is kept until it is due for renewal.
    Iam {
        url: Url,
        token: Mutex<Option<(String, Instant)>>,
    },
}

impl Credentials {
    pub(crate) fn new(provider: Provider, settings: &ModelSettings, env: Env<'_>) -> Result<Self, SettingsError> {
        let names = provider.facts().keys;
        let usual = names.iter().find(|name| env(name).is_some()).unwrap_or(&names[0]);
        let variable = settings.api_key_env.clone().unwrap_or((*usual).into());
        let key = env(&variable);
        let invalid = |what: &str| Err(SettingsError::Invalid(what.to_owned()));
        let is_own_server = provider.chosen_url(settings.base_url.as_ref(), env).is_some();
        let needs_key = match provider {
            Provider::Watsonx => true,
            Provider::Anthropic | Provider::Openai => !is_own_server,
            Provider::Litellm | Provider::Ollama => false,
        };
        match &key {
            None if needs_key || settings.api_key_env.is_some() => {
                return invalid(&format!(
                    "the model needs a key\n  set {variable}, in the environment or in the app's .env"
                ));
            }
            Some(key) if !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
                return invalid(&format!("{variable} holds a space or a character that no key has; copy it again"));
            }
            _ => {}
        }
        let scheme = match provider {
            Provider::Anthropic => {
                Scheme::Anthropic { version: settings.api_version.clone().unwrap_or(ANTHROPIC_VERSION.into()) }
            }
            Provider::Watsonx if variable == "WATSONX_ZENAPIKEY" => Scheme::Zen,
            Provider::Watsonx => match Url::parse(&env("WATSONX_IAM_URL").unwrap_or(IAM_URL.into())) {
                Ok(url) => Scheme::Iam { url, token: Mutex::default() },
                Err(_) => return invalid("WATSONX_IAM_URL must be the whole URL of the token service"),
            },
            _ => Scheme::Bearer,
        };
        let (headers, secrets) = own_headers(settings, env)?;
        Ok(Self { variable, key, scheme, headers, secrets })
    }

    pub(crate) async fn sign(&self, request: RequestBuilder) -> Result<RequestBuilder, ProviderError> {
        Ok(self.with_key(request).await?.headers(self.headers.clone()))
    }

    async fn with_key(&self, mut request: RequestBuilder) -> Result<RequestBuilder, ProviderError> {
        if let Scheme::Anthropic { version } = &self.scheme {
            request = request.header("anthropic-version", version);
        }
        let Some(key) = &self.key else { return Ok(request) };
        Ok(match &self.scheme {
            Scheme::Bearer => request.bearer_auth(key),
            // Some gateways read only the older header.
            Scheme::Anthropic { .. } => request.bearer_auth(key).header("x-api-key", key),
            Scheme::Zen => request.header(header::AUTHORIZATION, format!("ZenApiKey {key}")),
            Scheme::Iam { url, token } => {
                let mut token = token.lock().await;
                let fresh = match token.take().filter(|(_, renewal)| Instant::now() < *renewal) {
                    Some(fresh) => fresh,
                    None => exchange(url, key).await?,
                };
                request.bearer_auth(&token.insert(fresh).0)
            }
        })
    }

    /// Has the next request fetch a new token. Says whether this kind of credential has one.
    pub(crate) async fn expire(&self) -> bool {
        let Scheme::Iam { token, .. } = &self.scheme else { return false };
        token.lock().await.as_mut().map(|(_, renewal)| *renewal = Instant::now()).is_some()
    }

    /// Servers quote the key that they refuse.
    pub(crate) async fn scrub(&self, text: &str) -> String {
        let token = if let Scheme::Iam { token, .. } = &self.scheme { token.lock().await.clone() } else { None };
        let secrets = self.key.iter().chain(&self.secrets).chain(token.as_ref().map(|(token, _)| token));
        terret_core::text::without_secrets(text, secrets)
    }
}

/// The `headers` of `[model]`, and what may be secret in them.
fn own_headers(settings: &ModelSettings, env: Env<'_>) -> Result<(HeaderMap, Vec<String>), SettingsError> {
    let mut headers = HeaderMap::new();
    let mut secrets = Vec::new();
    for (name, text) in &settings.headers {
        let invalid =
            |why: &str| SettingsError::Invalid(format!("the header {name:?} in [model] cannot be sent: {why}"));
        let get = |variable: &str| env(variable).inspect(|value| secrets.push(value.clone()));
        let text = placeholders::expand(text, get, placeholders::required).map_err(|why| invalid(&why))?;
        if terret_net::sounds_secret(name) {
            secrets.extend(text.split(' ').next_back().map(str::to_owned));
        }
        let name = HeaderName::try_from(name).map_err(|_| invalid("its name may hold only letters, digits and `-`"))?;
        let mut value = HeaderValue::try_from(text).map_err(|_| invalid("its value must be one line of text"))?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok((headers, secrets))
}

async fn exchange(url: &Url, key: &str) -> Result<(String, Instant), ProviderError> {
    let client = terret_net::client(url).map_err(|cause| ProviderError::new(Kind::Unusable, cause))?;
    let mut form = url.clone();
    form.query_pairs_mut()
        .clear()
        .append_pair("grant_type", "urn:ibm:params:oauth:grant-type:apikey")
        .append_pair("apikey", key);
    let request = client
        .post(url.clone())
        .header(header::CONTENT_TYPE, "application/x-www-form-urlencoded")
        .timeout(IAM_PATIENCE);
    let response =
        send(request.body(form.query().unwrap_or_default().to_owned()), IAM_PATIENCE).await.map_err(|fault| {
            // It answers a bad key with 400.
            let kind = if fault.kind == Kind::Rejected { Kind::BadKey } else { fault.kind };
            ProviderError { kind, message: format!("at the token service, {}", fault.message), ..fault }
        })?;
    let grant: Value =
        serde_json::from_slice(&response.bytes().await.map_err(|error| ProviderError::from_transport(&error))?)
            .unwrap_or_default();
    let token =
        grant["access_token"].as_str().ok_or(ProviderError::new(Kind::Rejected, "the token service gave no token"))?;
    let lifetime = Duration::from_secs(grant["expires_in"].as_u64().unwrap_or(3600).min(86_400));
    Ok((token.to_owned(), Instant::now() + lifetime * 3 / 4))
}
