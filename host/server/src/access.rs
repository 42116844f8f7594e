//! The checks that keep other sites' pages from using a visitor's browser.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::error::Refusal;

const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; \
    font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub struct Access {
    /// Beside loopback. With none, a server on a wider address answers to any name, since it needs a token.
    hosts: Vec<String>,
    origins: Vec<String>,
    is_loopback: bool,
}

impl Access {
    pub fn new(address: SocketAddr, hosts: Vec<String>, origins: Vec<String>) -> Self {
        Self {
            hosts: hosts.iter().map(|host| name_of(host).unwrap_or_default()).collect(),
            origins: origins.iter().map(|origin| origin.trim_end_matches('/').to_lowercase()).collect(),
            is_loopback: address.ip().is_loopback(),
        }
    }

    /// Gives the origin, if it is another site's and is allowed.
    fn check_sender(&self, headers: &HeaderMap) -> Result<Option<HeaderValue>, Refusal> {
        let forbidden = |why: &str| Err(Refusal::forbidden(why));
        let host = text(headers, header::HOST).unwrap_or_default().to_lowercase();
        let name = name_of(&host).unwrap_or_default();
        let is_local = name == "localhost"
            || name.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback());
        if !(is_local || self.hosts.contains(&name) || (self.hosts.is_empty() && !self.is_loopback)) {
            return forbidden("this server does not answer to that Host; start it with --allow-host");
        }
        let Some(sent) = headers.get(header::ORIGIN) else { return Ok(None) };
        let origin = sent.to_str().unwrap_or_default().to_lowercase();
        if self.origins.contains(&origin) {
            Ok(Some(sent.clone()))
        } else if origin.split_once("://").is_some_and(|(_, authority)| authority == host) {
            Ok(None)
        } else {
            forbidden("pages of that Origin may not use this server; start it with --allow-origin")
        }
    }
}

fn name_of(host: &str) -> Option<String> {
    host.parse::<Authority>().ok().map(|authority| authority.host().to_lowercase())
}

pub(crate) fn text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

pub(crate) async fn guard(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let origin = match access.check_sender(request.headers()) {
        Ok(origin) => origin,
        Err(refusal) => return refusal.into_response(),
    };
    let asked_headers = request.headers().get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    let mut response = if origin.is_some() && request.method() == Method::OPTIONS {
        let allowed = asked_headers.map(|names| [(header::ACCESS_CONTROL_ALLOW_HEADERS, names)]);
        (StatusCode::NO_CONTENT, [(header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PATCH, DELETE")], allowed, ())
            .into_response()
    } else {
        next.run(request).await
    };
    let headers = response.headers_mut();
    headers.extend(origin.map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)));
    // A download has a policy of its own, and a browser obeys both.
    headers.append(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(CONTENT_POLICY));
    for (name, value) in [
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
        (header::ACCESS_CONTROL_EXPOSE_HEADERS, "mcp-session-id, retry-after"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}
