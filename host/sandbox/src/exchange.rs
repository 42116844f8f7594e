//! A plugin's request and its response, whole. The host follows redirects, and checks each like a new request.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use http::{HeaderValue, Method, StatusCode, header};
use http_body_util::BodyExt;
use terret_core::envelope::{Failure, code};
use terret_core::limits::{HTTP_BODY_BYTES, HTTP_CALL_BYTES};
use url::Url;
use wasmtime_wasi_http::{Error, WasiBody};

use terret_net::{Dialler, ForbiddenAddress, Reach, Swap, authority, literal_address};

use crate::{Grants, recorded};

/// Tells the plugin where any redirects led.
const FINAL_URL: &str = "terret-url";
const REDIRECTS: usize = 10;
/// Counted for each request, so that many empty ones run out too.
const REQUEST_OVERHEAD: usize = 64 * 1024;

/// Why there is no response: the code for the guest, and the true cause where the host refused.
pub(crate) struct Refusal {
    pub(crate) error: Error,
    pub(crate) cause: Option<Failure>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { error, cause: None }
    }
}

/// All the requests of one call.
pub(crate) struct Session {
    plugin: String,
    grants: Arc<Grants>,
    dialler: Arc<Dialler>,
    bytes: AtomicUsize,
}

/// A request as the plugin may know it, with placeholders.
struct Outgoing {
    method: Method,
    url: Url,
    headers: http::HeaderMap,
    body: Bytes,
}

impl Session {
    pub(crate) fn new(plugin: &str, grants: Arc<Grants>, dialler: Arc<Dialler>) -> Self {
        Self { plugin: plugin.to_owned(), grants, dialler, bytes: AtomicUsize::new(0) }
    }

    pub(crate) async fn exchange(&self, request: http::Request<WasiBody>) -> Result<http::Response<Bytes>, Refusal> {
        let (mut head, body) = request.into_parts();
        let url = Url::parse(&head.uri.to_string()).map_err(|_| Error::HttpRequestUriInvalid)?;
        if head.method == Method::CONNECT {
            return Err(Error::HttpRequestMethodInvalid.into());
        }
        head.headers.remove(header::HOST);
        let body = self.collect(body).await?.into();
        let mut outgoing = Outgoing { method: head.method, url, headers: head.headers, body };
        let mut swap = Swap::new(&self.grants.secrets);
        for _ in 0..=REDIRECTS {
            let mut response = self.respond(&outgoing, &mut swap).await?;
            if !outgoing.follow(&response) {
                HeaderValue::from_str(outgoing.url.as_str())
                    .ok()
                    .map(|url| response.headers_mut().insert(FINAL_URL, url));
                return Ok(response);
            }
        }
        Err(Error::LoopDetected.into())
    }

    /// A replay holds a plugin to its grants too, so a test notices one that has been taken away.
    async fn respond(&self, outgoing: &Outgoing, swap: &mut Swap<'_>) -> Result<http::Response<Bytes>, Refusal> {
        self.spend(REQUEST_OVERHEAD)?;
        let reach = Reach::of(&outgoing.url, &self.grants.http).ok_or_else(|| self.not_granted(&outgoing.url))?;
        let Some(outside) = &self.grants.outside else { return self.send(outgoing, reach, swap).await };
        let request = recorded::request(&outgoing.method, &outgoing.url, &outgoing.body);
        if outside.is_replayed() {
            let unrecorded = |why| Refusal {
                error: Error::DestinationUnavailable,
                cause: Some(Failure::new(code::UNAVAILABLE, why)),
            };
            let response = recorded::as_response(&outside.replay(&request).map_err(unrecorded)?);
            return response.ok_or(Error::DestinationUnavailable.into());
        }
        let response = self.send(outgoing, reach, swap).await;
        outside.record(request, response.as_ref().map(recorded::response).unwrap_or_default());
        response
    }

    async fn send(
        &self,
        outgoing: &Outgoing,
        reach: Reach,
        swap: &mut Swap<'_>,
    ) -> Result<http::Response<Bytes>, Refusal> {
        let mut url = outgoing.url.clone();
        let mut headers = outgoing.headers.clone();
        swap.reveal(&mut url, &mut headers).map_err(|why| denied(format!("The request was not sent: {why}.")))?;
        let failed = |error: reqwest::Error| match terret_net::root_cause(&error) {
            cause if cause.is::<ForbiddenAddress>() => self.not_granted(&outgoing.url),
            cause => transport_error(&error, &cause.to_string()).into(),
        };
        let client = self.dialler.client(reach, url.scheme() == "https");
        let client = client.map_err(|cause| Error::InternalError(Some(cause)))?;
        let attempt = || {
            client
                .request(outgoing.method.clone(), url.clone())
                .headers(headers.clone())
                .body(outgoing.body.clone())
                .send()
        };
        let response = match attempt().await {
            // The server may have closed a pooled connection just as it was taken.
            Err(error) if !error.is_connect() && outgoing.method.is_safe() => attempt().await,
            response => response,
        };
        let (head, body) = http::Response::<reqwest::Body>::from(response.map_err(failed)?).into_parts();
        let body = self.collect(body.map_err(|_| Error::HttpResponseIncomplete).boxed_unsync()).await?;

        let scrub = swap.scrubber();
        let mut response = http::Response::new(Bytes::from(scrub(body)));
        *response.status_mut() = head.status;
        for (name, value) in
            head.headers.iter().filter(|(name, _)| scrub(name.as_str().into()) == name.as_str().as_bytes())
        {
            let value = match *name == header::CONTENT_LENGTH && outgoing.method != Method::HEAD {
                true => Some(response.body().len().into()),
                false => HeaderValue::from_bytes(&scrub(value.as_bytes().into())).ok(),
            };
            value.map(|value| response.headers_mut().append(name, value));
        }
        Ok(response)
    }

    async fn collect(&self, mut body: WasiBody) -> Result<Vec<u8>, Refusal> {
        let mut whole = Vec::new();
        while let Some(frame) = body.frame().await {
            let chunk = frame?.into_data().unwrap_or_default();
            self.spend(chunk.len())?;
            if whole.len() + chunk.len() > HTTP_BODY_BYTES {
                return Err(too_large("The body of an HTTP request or response is limited to 16 MiB."));
            }
            whole.extend_from_slice(&chunk);
        }
        Ok(whole)
    }

    fn spend(&self, bytes: usize) -> Result<(), Refusal> {
        if self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes > HTTP_CALL_BYTES {
            return Err(too_large("One call may send and receive 64 MiB over HTTP, in at most 1,024 requests."));
        }
        Ok(())
    }

    fn not_granted(&self, url: &Url) -> Refusal {
        let plugin = &self.plugin;
        let host = authority(url);
        let why = match self.grants.http.iter().any(|pattern| pattern.matches(url)) {
            true if literal_address(url).is_some() => ", which is not a public address",
            true => ", whose address is not public",
            false => "",
        };
        let hosts: Vec<_> = self.grants.http.iter().map(ToString::to_string).chain([host.clone()]).collect();
        let is_bare = plugin.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
        let key = if is_bare { plugin.clone() } else { format!("{plugin:?}") };
        denied(format!(
            "plugin `{plugin}` may not reach {host}{why}\n  to allow it, add to agent.toml:\n    \
             [plugins.{key}]\n    http = {hosts:?}"
        ))
    }
}

impl Outgoing {
    /// Becomes the request that a redirect asks for, if the response is one.
    fn follow(&mut self, response: &http::Response<Bytes>) -> bool {
        let status = response.status();
        let location =
            response.headers().get(header::LOCATION).filter(|_| matches!(status.as_u16(), 301..=303 | 307 | 308));
        let next = location.and_then(|location| self.url.join(&String::from_utf8_lossy(location.as_bytes())).ok());
        let Some(next) = next.filter(|next| matches!(next.scheme(), "http" | "https")) else { return false };
        let becomes_get = match status {
            StatusCode::SEE_OTHER => self.method != Method::HEAD,
            StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND => self.method == Method::POST,
            _ => false,
        };
        if becomes_get {
            self.method = Method::GET;
            self.body = Bytes::new();
            self.remove([header::CONTENT_LENGTH, header::CONTENT_TYPE]);
        }
        if next.origin() != self.url.origin() {
            self.remove([header::AUTHORIZATION, header::COOKIE]);
        }
        self.url = next;
        true
    }

    fn remove(&mut self, names: [header::HeaderName; 2]) {
        for name in names {
            self.headers.remove(name);
        }
    }
}

fn denied(why: String) -> Refusal {
    Refusal { error: Error::HttpRequestDenied, cause: Some(Failure::new(code::PERMISSION_DENIED, why)) }
}

fn too_large(why: &str) -> Refusal {
    Refusal { error: Error::HttpResponseBodySize(None), cause: Some(Failure::new(code::TOO_LARGE, why)) }
}

/// Only a code reaches the guest: the error's own text may quote a URL with a secret in it.
fn transport_error(error: &reqwest::Error, cause: &str) -> Error {
    match cause.to_lowercase() {
        _ if error.is_timeout() => Error::ConnectionTimeout,
        _ if error.is_builder() => Error::HttpRequestUriInvalid,
        _ if !error.is_connect() => Error::ConnectionTerminated,
        cause if cause.contains("certificate") => Error::TlsCertificateError,
        cause if cause.contains("refused") => Error::ConnectionRefused,
        cause if cause.contains("lookup") => Error::DestinationNotFound,
        _ => Error::DestinationUnavailable,
    }
}
