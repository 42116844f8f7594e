//! Reads a request's JSON body, within limits of size and time.

use std::time::Duration;

use axum::extract::{FromRequest, Request};
use axum::http::{StatusCode, header};
use futures_util::StreamExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use terret_core::json::with_long_integers_quoted;

use crate::access::text;
use crate::error::Refusal;

/// A request's text is limited to 1 MiB. The rest is for its variables.
pub(crate) const BODY_BYTES: usize = 4 << 20;
/// That, and 20 MiB of attachments in base64.
const UPLOAD_BYTES: usize = 32 << 20;
/// A client that is cut off while it sends never reads why. So this much of a body is let by before it is refused.
const DISCARDED_BYTES: usize = 128 << 20;
const PATIENCE: Duration = Duration::from_secs(60);

/// A JSON body, whatever its content type says. An empty one is `{}`.
pub(crate) struct Body<T>(pub(crate) T);

/// The same, with room for `attachments`.
pub(crate) struct Upload<T>(pub(crate) T);

/// The bytes as they were sent, which is what a signature is of.
pub(crate) struct Raw(pub(crate) Vec<u8>);

impl<S: Send + Sync> FromRequest<S> for Raw {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refusal> {
        read(request, BODY_BYTES)
            .await?
            .map(Self)
            .ok_or_else(|| too_large("the body is larger than the limit of 4 MiB"))
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let Raw(bytes) = Raw::from_request(request, state).await?;
        parse(as_text(&bytes)?).map(Self)
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Upload<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refusal> {
        let why = "the body is larger than the limit of 32 MiB; attachments may be 20 MiB in all";
        let bytes = read(request, UPLOAD_BYTES).await?.ok_or_else(|| too_large(why))?;
        let text = as_text(&bytes)?;
        if text.len() > BODY_BYTES && text.len() - attached_bytes(text) > BODY_BYTES {
            return Err(too_large("without its attachments, the body is larger than the limit of 4 MiB"));
        }
        parse(text).map(Self)
    }
}

/// Parsed, any other part of a body takes many times its size.
fn attached_bytes(text: &str) -> usize {
    #[derive(Deserialize)]
    struct Attached<'a> {
        #[serde(borrow)]
        attachments: &'a RawValue,
    }
    serde_json::from_str::<Attached>(text).map_or(0, |body| body.attachments.get().len())
}

/// Gives nothing if the body is over the limit.
async fn read(request: Request, limit: usize) -> Result<Option<Vec<u8>>, Refusal> {
    let declared = text(request.headers(), header::CONTENT_LENGTH).and_then(|length| length.parse::<usize>().ok());
    if declared.is_some_and(|length| length > DISCARDED_BYTES) {
        return Ok(None);
    }
    let mut kept = (declared.unwrap_or(0) <= limit).then(|| Vec::with_capacity(declared.unwrap_or(0)));
    let mut chunks = request.into_body().into_data_stream();
    let reading = async {
        let mut received = 0;
        while received <= DISCARDED_BYTES
            && let Some(chunk) = chunks.next().await
        {
            let chunk = chunk.map_err(|error| Refusal::bad_request(format!("the body was cut short: {error}")))?;
            received += chunk.len();
            match &mut kept {
                Some(bytes) if received <= limit => bytes.extend_from_slice(&chunk),
                _ => kept = None,
            }
        }
        Ok(kept)
    };
    let late = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive within a minute");
    tokio::time::timeout(PATIENCE, reading).await.map_err(late)?
}

fn as_text(bytes: &[u8]) -> Result<&str, Refusal> {
    let text = std::str::from_utf8(bytes).map_err(unexpected)?.trim_start_matches('\u{feff}');
    Ok(if text.is_empty() { "{}" } else { text })
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Refusal> {
    serde_json::from_str(&with_long_integers_quoted(text)).map_err(unexpected)
}

fn unexpected(error: impl std::fmt::Display) -> Refusal {
    Refusal::bad_request(format!("the body is not as expected: {error}"))
}

fn too_large(why: &str) -> Refusal {
    Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, why)
}
