//! Requests to the hosts that the app grants. The host follows redirects.
//!
//! ```
//! use terret_sdk::{Value, http};
//!
//! // In a native test, a closure stands in for the network.
//! http::set_test_server(|request| http::Response::new(200, format!(r#"{{"asked":"{}"}}"#, request.url)));
//!
//! let reply: Value = http::get("https://example.com/find").query("city", "São Paulo").send()?.ok()?.json()?;
//! assert_eq!(reply["asked"], "https://example.com/find?city=S%C3%A3o%20Paulo");
//! # Ok::<(), terret_sdk::Failure>(())
//! ```

use std::fmt::Display;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

#[cfg(not(target_family = "wasm"))]
pub use crate::host::set_test_server;
use crate::{Failure, host};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Begins a GET request.
pub fn get(url: impl Into<String>) -> Request {
    request("GET", url)
}

/// Begins a POST request.
pub fn post(url: impl Into<String>) -> Request {
    request("POST", url)
}

/// Begins a request with any method.
pub fn request(method: &str, url: impl Into<String>) -> Request {
    Request { method: method.to_uppercase(), url: url.into(), headers: Vec::new(), body: Vec::new(), timeout: None }
}

/// Text as one segment of a path, or one value of a query.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A request that has not been sent.
#[derive(Clone, Debug)]
#[must_use]
#[non_exhaustive]
pub struct Request {
    /// In capitals.
    pub method: String,
    /// With its query.
    pub url: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    /// Empty if there is none.
    pub body: Vec<u8>,
    pub(crate) timeout: Option<Duration>,
}

impl Request {
    /// Adds to the query, encoded.
    pub fn query(mut self, name: &str, value: impl Display) -> Self {
        // A fragment is never sent, and would swallow what follows it.
        self.url.truncate(self.url.find('#').unwrap_or(self.url.len()));
        let joint = if self.url.contains('?') { '&' } else { '?' };
        self.url += &format!("{joint}{}={}", encode(name), encode(&value.to_string()));
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_lowercase(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// Sets the body to a value's JSON.
    pub fn json(self, value: &impl Serialize) -> Result<Self, Failure> {
        Ok(self.header("content-type", "application/json").body(serde_json::to_vec(value)?))
    }

    /// Gives up after this long, rather than at the call's own time limit.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(limit);
        self
    }

    /// Fails only if there is no response: with `permission_denied`, `unavailable` or `bad_input`.
    pub fn send(self) -> Result<Response, Failure> {
        host::send(&self)
    }
}

/// A response, whole.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// Such as 200.
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    /// As it was received.
    pub body: Vec<u8>,
}

impl Response {
    /// A response with no headers, as a test server may give.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }
    }

    /// Turns a status outside 2xx into `not_found`, `rate_limit` or `upstream`.
    pub fn ok(self) -> Result<Self, Failure> {
        let wait = self.header("retry-after").and_then(|seconds| seconds.parse::<u32>().ok());
        Err(match (self.status, wait) {
            (200..300, _) => return Ok(self),
            (404 | 410, _) => Failure::new("not_found", "The service has nothing at that address."),
            (429, Some(wait)) => Failure::new("rate_limit", format!("The service asks for a wait of {wait} seconds.")),
            (429, None) => Failure::new("rate_limit", "The service has had too many requests. Try it later."),
            (status, _) => Failure::new("upstream", format!("The service answered with status {status}.")),
        })
    }

    /// The first value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The body as UTF-8, with anything else replaced.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The body as JSON. Fails with `upstream` if it is not a `T`.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_slice(&self.body)
            .map_err(|error| Failure::new("upstream", format!("The service's reply was not as expected: {error}.")))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_parameter_is_not_lost_behind_a_fragment() {
        assert_eq!(super::get("https://a.example/page#part?").query("q", 1).url, "https://a.example/page?q=1");
    }
}
