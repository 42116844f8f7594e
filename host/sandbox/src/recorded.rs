//! A plugin's request and its response, as a recording holds them.

use bytes::Bytes;
use http::{HeaderName, HeaderValue, Method, StatusCode};
use serde_json::{Map, Value, json};
use terret_core::file::{decode_base64, encode_base64};
use url::Url;

/// These hold a session, or differ every time. A body's length changes if a secret is taken out of it.
const UNRECORDED_HEADERS: [&str; 7] =
    ["set-cookie", "authorization", "date", "connection", "keep-alive", "transfer-encoding", "content-length"];

/// Its headers are left out, since they hold credentials and ids that differ every time.
pub(crate) fn request(method: &Method, url: &Url, body: &[u8]) -> Value {
    let mut request = json!({"method": method.as_str(), "url": url.as_str()});
    add_body(body, &mut request);
    request
}

pub(crate) fn response(response: &http::Response<Bytes>) -> Value {
    let kept = response.headers().iter().filter(|(name, _)| !UNRECORDED_HEADERS.contains(&name.as_str()));
    let headers =
        Map::from_iter(kept.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into()))));
    let mut recorded = json!({"status": response.status().as_u16(), "headers": headers});
    add_body(response.body(), &mut recorded);
    recorded
}

/// There is none where the server could not be reached.
pub(crate) fn as_response(recorded: &Value) -> Option<http::Response<Bytes>> {
    let body = match recorded["base64"].as_str() {
        Some(encoded) => decode_base64(encoded).ok()?,
        None => recorded["body"].as_str().unwrap_or_default().into(),
    };
    let mut response = http::Response::new(Bytes::from(body));
    *response.status_mut() = StatusCode::from_u16(recorded["status"].as_u64()?.try_into().ok()?).ok()?;
    for (name, value) in recorded["headers"].as_object().into_iter().flatten() {
        response.headers_mut().append(HeaderName::try_from(name).ok()?, HeaderValue::from_str(value.as_str()?).ok()?);
    }
    Some(response)
}

fn add_body(body: &[u8], to: &mut Value) {
    match std::str::from_utf8(body) {
        Ok("") => {}
        Ok(text) => to["body"] = text.into(),
        Err(_) => to["base64"] = encode_base64(body).into(),
    }
}
