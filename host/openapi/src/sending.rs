//! Sends a request: within its time, within the API's address, and once if it changes things.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use reqwest::header::{ACCEPT_ENCODING, COOKIE, HeaderValue, LOCATION, RETRY_AFTER};
use reqwest::{Client, Method, Response, StatusCode};
use serde_json::Value;
use terret_core::envelope::{Failure, code};
use tokio::time::Instant;
use url::{Origin, Url};

use crate::listing::Operation;
use crate::reply;
use crate::request::{Content, Request};
use crate::settings::Settings;

const MOST_REDIRECTS: usize = 5;
/// Of a read-only call that the API has told to wait.
const MOST_TRIES: u32 = 3;
/// A longer `Retry-After` is taken for this, so that one odd reply cannot close an operation for good.
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(crate) struct Sender {
    /// Made at the first call, since reading the system's certificates is slow.
    clients: Mutex<HashMap<Origin, Client>>,
    /// Until when each operation that got a 429 is to be left alone.
    pauses: Mutex<HashMap<String, Instant>>,
}

enum Followed {
    Answered(Response),
    /// A change has been made, and this reads its result.
    Served(Box<Request>),
}

impl Sender {
    pub(crate) async fn send(
        &self,
        operation: &Operation,
        request: Request,
        settings: &Settings,
    ) -> Result<Value, Failure> {
        let exchange = tokio::time::timeout(settings.timeout, self.exchange(operation, request, settings));
        exchange.await.unwrap_or_else(|_| {
            let limit = humantime::format_duration(settings.timeout);
            let doubt = if operation.is_read_only() { "" } else { " The call may still happen." };
            Err(Failure::new(code::TIMEOUT, format!("The API gave no result in {limit}.{doubt}")))
        })
    }

    async fn exchange(&self, operation: &Operation, request: Request, settings: &Settings) -> Result<Value, Failure> {
        let start = Instant::now();
        let mut tries = 0;
        loop {
            let pause = self.pause_of(operation);
            if start.elapsed() + pause >= settings.timeout {
                return Err(Failure::new(
                    reply::RATE_LIMIT,
                    format!("It was not sent. {}", reply::asks_to_wait(pause)),
                ));
            }
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            let response = match self.follow(request.clone(), settings).await? {
                Followed::Answered(response) => response,
                Followed::Served(result) => return self.read_result(*result, settings).await,
            };
            tries += 1;
            let wait = wait_asked_by(&response);
            if let Some(wait) = wait {
                let mut pauses = self.pauses.lock().unwrap_or_else(PoisonError::into_inner);
                pauses.insert(operation.name.clone(), Instant::now() + wait);
            }
            let has_time = wait.is_some_and(|wait| start.elapsed() + wait < settings.timeout);
            if !(has_time && operation.is_read_only() && tries < MOST_TRIES) {
                return reply::read(response, wait, &settings.credentials).await;
            }
        }
    }

    fn pause_of(&self, operation: &Operation) -> Duration {
        let pauses = self.pauses.lock().unwrap_or_else(PoisonError::into_inner);
        pauses.get(&operation.name).map_or(Duration::ZERO, |end| end.saturating_duration_since(Instant::now()))
    }

    async fn follow(&self, mut request: Request, settings: &Settings) -> Result<Followed, Failure> {
        for _ in 0..=MOST_REDIRECTS {
            let response = self.send_once(&request, settings).await?;
            let Some(target) = target_of(&response) else { return Ok(Followed::Answered(response)) };
            let method = request.method.clone();
            request = redirected(request, response.status(), target)
                .map_err(|why| Failure::new("redirected", settings.credentials.scrub_text(&why)))?;
            if request.method != method {
                return Ok(Followed::Served(request.into()));
            }
        }
        Err(Failure::new("redirected", "The API redirects without end."))
    }

    /// A failure here must not look like one of the call itself, or the model would make the change again.
    async fn read_result(&self, request: Request, settings: &Settings) -> Result<Value, Failure> {
        let result = match self.follow(request, settings).await {
            Ok(Followed::Answered(response)) => reply::read(response, None, &settings.credentials).await,
            Ok(Followed::Served(_)) => Ok(Value::Null),
            Err(failure) => Err(failure),
        };
        result.map_err(|Failure { error, .. }| {
            let why =
                format!("The call was served, so do not make it again. Only its result could not be read: {error}");
            Failure::new(code::BAD_OUTPUT, why)
        })
    }

    async fn send_once(&self, request: &Request, settings: &Settings) -> Result<Response, Failure> {
        let Request { method, mut url, headers, content, .. } = request.clone();
        let credentials = &settings.credentials;
        credentials.add_to_query(&mut url);
        let client = self.client_for(&url).map_err(|why| Failure::new(code::UNAVAILABLE, why))?;
        let mut all_headers = headers.clone();
        all_headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        all_headers.extend(credentials.headers.clone());
        if let (Some(configured), Some(given)) = (credentials.headers.get(COOKIE), headers.get(COOKIE))
            && let Ok(both) = HeaderValue::from_bytes(&[configured.as_bytes(), b"; ", given.as_bytes()].concat())
        {
            all_headers.insert(COOKIE, both);
        }
        let sending = content.add_to(client.request(method.clone(), url), all_headers, &method);
        sending.send().await.map_err(|error| {
            let what = match error.is_connect() || error.is_builder() || method.is_safe() {
                true => "cannot be reached",
                false => "was lost during the call, which may have happened",
            };
            let cause = credentials.scrub_text(&terret_net::cause(&error));
            Failure::new(code::UNAVAILABLE, format!("The API `{}` {what}: {cause}.", settings.name))
        })
    }

    fn client_for(&self, url: &Url) -> Result<Client, String> {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(client) = clients.get(&url.origin()) {
            return Ok(client.clone());
        }
        let client = terret_net::client_without_redirects(url)?;
        clients.insert(url.origin(), client.clone());
        Ok(client)
    }
}

fn wait_asked_by(response: &Response) -> Option<Duration> {
    let header = response.headers().get(RETRY_AFTER).filter(|_| response.status() == StatusCode::TOO_MANY_REQUESTS)?;
    Some(terret_net::retry_after(header.to_str().ok()?)?.min(LONGEST_PAUSE))
}

fn target_of(response: &Response) -> Option<Url> {
    let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection())?;
    response.url().join(&String::from_utf8_lossy(location.as_bytes())).ok()
}

/// The request to make next, or why the redirect is not followed.
fn redirected(request: Request, status: StatusCode, target: Url) -> Result<Request, String> {
    let is_read = request.method.is_safe();
    let refusal = |why: &str| {
        let address = terret_net::shown_url(&target);
        let doubt = if is_read { "" } else { " The call may have happened." };
        Err(format!("The API answered {status}, and pointed to {address}. That is not followed, since {why}.{doubt}"))
    };
    if !request.may_reach(&target) {
        return refusal("it is outside the API's base_url");
    }
    match status {
        _ if is_read => Ok(Request { url: target, ..request }),
        // These say that the request has not been served, and is to be made at the other address.
        StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT => Ok(Request { url: target, ..request }),
        // This says that it has been, and that its result is there.
        StatusCode::SEE_OTHER => Ok(Request { method: Method::GET, url: target, content: Content::None, ..request }),
        _ => refusal("it does not say whether the request was served"),
    }
}
