//! What sets each provider apart, before any request: its variables, its address and its default model.

use std::net::TcpStream;
use std::time::Duration;

use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;

/// Looks up an environment variable.
pub type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Who serves a model. Where none is named, they are looked for in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Provider {
    Anthropic,
    Openai,
    Watsonx,
    Litellm,
    Ollama,
}

pub(crate) struct Facts {
    /// The first of each list is the one that messages name.
    pub(crate) keys: &'static [&'static str],
    pub(crate) urls: &'static [&'static str],
    pub(crate) url: &'static str,
    pub(crate) model: &'static str,
}

const OLLAMA_PORT: u16 = 11434;

impl Provider {
    pub(crate) const ALL: [Self; 5] = [Self::Anthropic, Self::Openai, Self::Watsonx, Self::Litellm, Self::Ollama];

    pub(crate) fn facts(self) -> Facts {
        let (keys, urls, url, model): (&[&str], &[&str], _, _) = match self {
            Self::Anthropic => {
                (&["ANTHROPIC_API_KEY"], &["ANTHROPIC_BASE_URL"], "https://api.anthropic.com", "claude-sonnet-4-6")
            }
            Self::Openai => (&["OPENAI_API_KEY"], &["OPENAI_BASE_URL"], "https://api.openai.com/v1", "gpt-6-luna"),
            Self::Watsonx => (
                &["WATSONX_APIKEY", "WATSONX_API_KEY", "WATSONX_ZENAPIKEY"],
                &["WATSONX_URL"],
                "https://us-south.ml.cloud.ibm.com",
                "openai/gpt-oss-120b",
            ),
            Self::Litellm => {
                (&["LITELLM_API_KEY"], &["LITELLM_BASE_URL", "LITELLM_API_BASE"], "http://127.0.0.1:4000", "gpt-6-luna")
            }
            Self::Ollama => (&["OLLAMA_API_KEY"], &["OLLAMA_BASE_URL", "OLLAMA_HOST"], "127.0.0.1", "gpt-oss:20b"),
        };
        Facts { keys, urls, url, model }
    }

    /// The first whose key is set, then a server that needs none, and last an Ollama that answers.
    pub(crate) fn detect(env: Env<'_>) -> Option<Self> {
        let is_set = |names: &[&str]| names.iter().any(|name| env(name).is_some());
        let with_key =
            Self::ALL.into_iter().find(|provider| *provider != Self::Ollama && is_set(provider.facts().keys));
        let with_url = || [Self::Openai, Self::Litellm].into_iter().find(|provider| is_set(provider.facts().urls));
        with_key.or_else(with_url).or_else(|| {
            let addresses = Self::Ollama.base_url(None, env)?.socket_addrs(|| None).ok()?;
            addresses
                .iter()
                .any(|address| TcpStream::connect_timeout(address, Duration::from_millis(300)).is_ok())
                .then_some(Self::Ollama)
        })
    }

    /// The address that the app or the environment gives, if either does.
    pub(crate) fn chosen_url(self, configured: Option<&String>, env: Env<'_>) -> Option<String> {
        configured.cloned().or_else(|| self.facts().urls.iter().find_map(|name| env(name)))
    }

    /// `None` if what was given is no HTTP address.
    pub(crate) fn base_url(self, configured: Option<&String>, env: Env<'_>) -> Option<Url> {
        let text = self.chosen_url(configured, env).unwrap_or(self.facts().url.into());
        let mut url = if self == Self::Ollama { ollama_url(&text) } else { Url::parse(&text).ok() }?;
        // People paste these with the `/v1` that other providers want.
        if matches!(self, Self::Anthropic | Self::Ollama) {
            let path = url.path().trim_end_matches('/').trim_end_matches("/v1").to_owned();
            url.set_path(&path);
        }
        matches!(url.scheme(), "http" | "https").then_some(url)
    }
}

/// Reads `OLLAMA_HOST` as Ollama does. It is often the address that the server listens on.
fn ollama_url(text: &str) -> Option<Url> {
    let mut url = if text.contains("://") {
        Url::parse(text).ok()?
    } else {
        let host = if text.starts_with(':') { "127.0.0.1" } else { "" };
        // Under this scheme no port is a default, so one that was typed is always kept.
        let has_port = Url::parse(&format!("ollama://{host}{text}")).ok()?.port().is_some();
        let mut url = Url::parse(&format!("http://{host}{text}")).ok()?;
        if !has_port {
            url.set_port(Some(OLLAMA_PORT)).ok()?;
        }
        url
    };
    if matches!(url.host_str(), Some("0.0.0.0" | "[::]")) {
        url.set_host(Some("127.0.0.1")).ok()?;
    }
    Some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_ollama_host_is_read() {
        let forms = [
            ("box", "http://box:11434/"),
            ("box:80", "http://box/"),
            (":9", "http://127.0.0.1:9/"),
            ("[::1]:9/path", "http://[::1]:9/path"),
            ("0.0.0.0", "http://127.0.0.1:11434/"),
            ("https://box/v1", "https://box/"),
        ];
        for (host, url) in forms {
            assert_eq!(Provider::Ollama.base_url(Some(&host.into()), &|_| None).unwrap().as_str(), url);
        }
    }

    #[test]
    fn a_host_whose_name_begins_with_http_is_not_taken_for_a_scheme() {
        assert_eq!(Provider::Openai.base_url(Some(&"http-gateway:8080/v1".into()), &|_| None), None);
    }

    #[test]
    fn the_first_provider_with_a_key_wins() {
        let detect = |set: &[&str]| Provider::detect(&|name| set.contains(&name).then(|| "x".into()));
        assert_eq!(detect(&["OPENAI_API_KEY", "ANTHROPIC_API_KEY"]), Some(Provider::Anthropic));
        assert_eq!(detect(&["LITELLM_API_KEY", "WATSONX_API_KEY", "OPENAI_BASE_URL"]), Some(Provider::Watsonx));
    }
}
