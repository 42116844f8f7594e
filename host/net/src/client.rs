//! HTTP clients. They honour `SSL_CERT_FILE`, and the proxy variables for any server but one on this machine.

use std::time::Duration;

use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Client, ClientBuilder, Request, Response, StatusCode};
use url::Url;

use crate::hosts::is_this_machine;
use crate::tls::{Trust, prepare_tls};

pub const USER_AGENT: &str = concat!("terret/", env!("CARGO_PKG_VERSION"));
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const SHORT_REPLY_BYTES: usize = 1 << 20;
const MOST_REDIRECTS: usize = 5;

pub(crate) fn builder(is_secure: bool) -> Result<ClientBuilder, String> {
    prepare_tls();
    let builder = Client::builder().user_agent(USER_AGENT).connect_timeout(CONNECT_TIMEOUT);
    let has_secure_proxy = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"]
        .iter()
        .any(|name| std::env::var(name).is_ok_and(|proxy| proxy.starts_with("https:")));
    // Reading the system's certificates takes longer than all the rest of a start.
    if !is_secure && !has_secure_proxy {
        return Ok(builder.tls_certs_only([]));
    }
    Ok(builder.tls_backend_preconfigured(Trust::system()?.into_builder()?.with_no_client_auth()))
}

/// A proxy cannot reach this machine's loopback, and would be shown the key.
fn build_for(url: &Url, builder: ClientBuilder) -> Result<Client, String> {
    let builder = if is_this_machine(url) { builder.no_proxy() } else { builder };
    builder.build().map_err(|error| crate::cause(&error))
}

/// For the one server at this address. It follows no redirect that could carry a key elsewhere.
pub fn client(url: &Url) -> Result<Client, String> {
    build_for(url, builder(url.scheme() == "https")?.redirect(Policy::custom(within_origin)))
}

/// The same, for a caller that judges redirects itself.
pub fn client_without_redirects(url: &Url) -> Result<Client, String> {
    build_for(url, builder(url.scheme() == "https")?.redirect(Policy::none()))
}

/// One request for a small document, such as those of a sign-in. It follows no redirect.
pub async fn short_exchange(mut request: Request, patience: Duration) -> Result<http::Response<Vec<u8>>, String> {
    *request.timeout_mut() = Some(patience);
    let client = client_without_redirects(request.url())?;
    let response = client.execute(request).await.map_err(|error| crate::cause(&error))?;
    let mut whole = http::Response::new(Vec::new());
    *whole.status_mut() = response.status();
    *whole.headers_mut() = response.headers().clone();
    let body = read_at_most(response, SHORT_REPLY_BYTES).await.map_err(|error| crate::cause(&error))?;
    *whole.body_mut() = body.ok_or("its reply is larger than the limit of 1 MiB")?;
    Ok(whole)
}

/// A response's body, or nothing if that is longer.
pub async fn read_at_most(mut response: Response, limit: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            return Ok(None);
        }
    }
    Ok(Some(body))
}

/// `None` unless the text is a whole `http` or `https` address.
pub fn http_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// An address for a message. Its query and its login are left out, since either may hold a key.
pub fn shown_url(url: &Url) -> String {
    url.origin().ascii_serialization() + url.path()
}

/// For a server on this machine, where a library needs a client that blocks.
pub fn blocking_client_without_proxy(timeout: Duration) -> Result<reqwest::blocking::Client, String> {
    prepare_tls();
    let build = move || reqwest::blocking::Client::builder().no_proxy().timeout(timeout).build();
    // It cannot be made on a thread of an asynchronous runtime.
    let built = std::thread::spawn(build).join().map_err(|_| "no HTTP client could be made")?;
    built.map_err(|error| crate::cause(&error))
}

/// For a download that begins at this address, and may be redirected anywhere. `stall` bounds the server's silence.
pub fn downloader(url: &Url, stall: Duration) -> Result<Client, String> {
    build_for(url, builder(true)?.read_timeout(stall))
}

/// Only 307 and 308 keep a request's method and body. Web frameworks send them to add or drop a last `/`.
fn within_origin(attempt: Attempt<'_>) -> Action {
    let target = attempt.url();
    let is_same_origin = attempt.previous().iter().all(|earlier| earlier.origin() == target.origin());
    let keeps_request = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    if attempt.previous().len() > MOST_REDIRECTS {
        attempt.error("it redirects without end; check the address")
    } else if is_same_origin && keeps_request {
        attempt.follow()
    } else {
        let address = shown_url(target);
        attempt.error(format!("it redirects to {address}; if that is the right server, give its address instead"))
    }
}
