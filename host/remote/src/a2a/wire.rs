//! JSON-RPC over HTTP, whose results come one to a response or as a stream.

use std::collections::VecDeque;
use std::sync::Arc;

use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{RequestBuilder, Response, Url};
use serde_json::{Value, json};
use terret_core::a2a::Method;
use terret_core::envelope::{Failure, code};
use terret_core::json::{self, JsonError};
use terret_core::limits::RESULT_BYTES;
use terret_core::stream::Payloads;
use terret_core::text::without_secrets;
use tokio::sync::OnceCell;

use super::card::{self, Card};

pub(super) struct Wire {
    pub(super) name: String,
    url: Url,
    headers: HeaderMap,
    secrets: Vec<String>,
    /// For the origin that the app names, and for another that the card may.
    clients: [OnceCell<reqwest::Client>; 2],
    card: OnceCell<Card>,
}

impl Wire {
    pub(super) fn new(name: &str, url: &str, given: Vec<(String, String)>) -> Result<Self, String> {
        let url = terret_net::http_url(url).ok_or("`a2a` must be an http or https URL")?;
        let mut headers = HeaderMap::new();
        let mut secrets = Vec::new();
        for (name, text) in given {
            let malformed = || format!("the header {name:?} is malformed");
            let mut value = HeaderValue::from_str(&text).map_err(|_| malformed())?;
            value.set_sensitive(true);
            headers.insert(reqwest::header::HeaderName::try_from(&name).map_err(|_| malformed())?, value);
            secrets.extend(text.split(' ').next_back().map(str::to_owned));
        }
        Ok(Self { name: name.into(), url, headers, secrets, clients: Default::default(), card: OnceCell::new() })
    }

    pub(super) async fn card(&self) -> Result<&Card, Failure> {
        self.card.get_or_try_init(|| self.fetch_card()).await
    }

    async fn fetch_card(&self) -> Result<Card, Failure> {
        let mut redirect = None;
        for place in card::places(&self.url) {
            let response = match self.client(&place).await?.get(place).headers(self.headers.clone()).send().await {
                // A site may redirect every address that it does not know, so the next place is still worth a look.
                Err(error) if error.is_redirect() => {
                    redirect.get_or_insert(error);
                    continue;
                }
                sent => self.checked(sent)?,
            };
            if response.status().is_success() {
                let card = Card::read(&self.whole(response).await?, &self.url, !self.headers.is_empty());
                return card.ok_or_else(|| self.unavailable("offers no JSON-RPC in A2A 1.0 or 0.3"));
            }
        }
        Err(redirect.map_or(self.unavailable("has no agent card at that address"), |error| self.unreachable(&error)))
    }

    pub(super) async fn call(self: &Arc<Self>, method: Method, mut params: Value) -> Result<Results, Failure> {
        let card = self.card().await?;
        if let Some(tenant) = &card.tenant {
            params["tenant"] = tenant.as_str().into();
        }
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method.name(card.version), "params": params});
        let accept = if method == Method::Stream { "text/event-stream" } else { "application/json" };
        let request =
            self.client(&card.endpoint).await?.post(card.endpoint.clone()).header("a2a-version", card.version.number());
        let response = self
            .send(request.header(ACCEPT, accept).header(CONTENT_TYPE, "application/json").body(body.to_string()))
            .await?;
        let mut results = Results { wire: self.clone(), stream: None, ready: VecDeque::new(), bytes: 0 };
        let status = response.status();
        let kind = response.headers().get(CONTENT_TYPE);
        if kind.is_some_and(|kind| kind.as_bytes().to_ascii_lowercase().starts_with(b"text/event-stream")) {
            results.stream = Some((response, Payloads::default()));
            return Ok(results);
        }
        match self.whole(response).await {
            Ok(reply) if status.is_success() || reply["error"]["message"].is_string() => results.ready.push_back(reply),
            Err(failure) if status.is_success() => return Err(failure),
            _ => return Err(self.unavailable(&format!("answered {status}"))),
        }
        Ok(results)
    }

    async fn client(&self, url: &Url) -> Result<&reqwest::Client, Failure> {
        let cell = &self.clients[usize::from(url.origin() != self.url.origin())];
        let client = cell.get_or_try_init(|| async { terret_net::client(url) }).await;
        client.map_err(|cause| self.unavailable(&format!("cannot be reached ({cause})")))
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        self.checked(request.headers(self.headers.clone()).send().await)
    }

    fn checked(&self, sent: reqwest::Result<Response>) -> Result<Response, Failure> {
        let response = sent.map_err(|error| self.unreachable(&error))?;
        match response.status().as_u16() {
            401 | 403 => Err(self.unavailable("refused the app's credentials; check its `token` in agent.toml")),
            _ => Ok(response),
        }
    }

    async fn whole(&self, response: Response) -> Result<Value, Failure> {
        let body = terret_net::read_at_most(response, RESULT_BYTES).await.map_err(|_| self.broke_off())?;
        let body = body.ok_or_else(|| JsonError::TooLarge.in_result())?;
        json::parse(&String::from_utf8_lossy(&body)).map_err(JsonError::in_result)
    }

    pub(super) fn broke_off(&self) -> Failure {
        self.unavailable("broke off before it had finished. It may have done part of the task")
    }

    /// The code tells the model whether to put the task another way, or to leave the agent alone.
    fn refused(&self, error: &Value) -> Failure {
        let failure = self.unavailable(&format!("refused: {}", json::to_text(&error["message"])));
        match error["code"].as_i64() {
            // Invalid parameters, and a kind of content that it does not take.
            Some(-32602 | -32005) => Failure::new(code::BAD_INPUT, failure.error),
            Some(-32001) => Failure::new("not_found", failure.error),
            _ => failure,
        }
    }

    fn unreachable(&self, error: &reqwest::Error) -> Failure {
        self.unavailable(&format!("cannot be reached ({})", terret_net::cause(error)))
    }

    fn unavailable(&self, what: &str) -> Failure {
        Failure::new(code::UNAVAILABLE, without_secrets(&format!("`{}` {what}.", self.name), &self.secrets))
    }
}

pub(super) struct Results {
    wire: Arc<Wire>,
    stream: Option<(Response, Payloads)>,
    ready: VecDeque<Value>,
    bytes: usize,
}

impl Results {
    pub(super) async fn next(&mut self) -> Result<Option<Value>, Failure> {
        while self.ready.is_empty()
            && let Some((response, payloads)) = &mut self.stream
        {
            let chunk = response.chunk().await.map_err(|_| self.wire.broke_off())?;
            self.bytes += chunk.as_ref().map_or(0, |chunk| chunk.len());
            // An answer may be sent as an artifact, and again in its status.
            if self.bytes > 3 * RESULT_BYTES {
                return Err(JsonError::TooLarge.in_result());
            }
            let texts = match chunk {
                Some(chunk) => payloads.feed(&chunk),
                None => Vec::from_iter(self.stream.take().and_then(|(_, payloads)| payloads.finish())),
            };
            for text in texts {
                self.ready.push_back(json::parse(&text).map_err(JsonError::in_result)?);
            }
        }
        let Some(mut reply) = self.ready.pop_front() else { return Ok(None) };
        match reply.get_mut("result") {
            Some(result) => Ok(Some(result.take())),
            None => Err(self.wire.refused(&reply["error"])),
        }
    }
}
