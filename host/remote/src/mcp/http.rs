//! The requests of the streamable HTTP transport. They are made here, and not by the protocol's library, so that each
//! carries the user's token and each reply is mended before it is read.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName, HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
};
use sse_stream::{Sse, SseStream};
use terret_core::limits::RESULT_BYTES;
use terret_core::text::{clip, without_secrets};

use super::login::Tokens;
use super::mending::mend;
use super::settings::Address;

const SESSION: &str = "mcp-session-id";
const EVENT_STREAM: &str = "text/event-stream";

type Fault = StreamableHttpError<reqwest::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;

/// The server would not take the caller's credentials, so it did nothing.
#[derive(Clone, Debug, thiserror::Error)]
#[error("it answered {status}")]
pub(super) struct Unauthorized {
    status: StatusCode,
    /// Its `WWW-Authenticate` header, which says where to sign in and for what.
    pub(super) challenge: Option<String>,
}

#[derive(Clone)]
pub(super) struct Http {
    client: Client,
    tokens: Option<Tokens>,
}

/// The library passes this kind of error on whole, so that its cause can be found again.
fn fault(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Fault {
    Fault::Io(std::io::Error::other(cause))
}

impl Http {
    pub(super) fn new(address: &Address, is_signed_in: bool) -> Result<Self, String> {
        let tokens = (is_signed_in && !address.has_own_key()).then(|| Tokens::of(address));
        Ok(Self { client: terret_net::client(&address.url)?, tokens })
    }

    /// Gives the response, and the token that it was asked with. A token that is refused is renewed once.
    async fn send(
        &self,
        request: impl Fn() -> RequestBuilder,
        session: Option<&str>,
        headers: Headers,
    ) -> Result<(Response, Option<String>), Fault> {
        let attempt = |token: Option<String>| async {
            let mut request = request().header(ACCEPT, "application/json, text/event-stream");
            request = request.headers(headers.clone().into_iter().collect());
            request = session.iter().fold(request, |request, session| request.header(SESSION, *session));
            request = token.iter().fold(request, RequestBuilder::bearer_auth);
            Ok::<_, Fault>((request.send().await.map_err(fault)?, token))
        };
        let (mut response, mut token) = attempt(self.token(None).await?).await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && token.is_some()
            && let Some(fresh) = self.token(token.clone()).await?
        {
            (response, token) = attempt(Some(fresh)).await?;
        }
        match response.status() {
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                Err(fault(Unauthorized { status, challenge: header(&response, WWW_AUTHENTICATE.as_str()) }))
            }
            StatusCode::NOT_FOUND if session.is_some() => Err(Fault::SessionExpired),
            _ => Ok((response, token)),
        }
    }

    async fn token(&self, refused: Option<String>) -> Result<Option<String>, Fault> {
        let Some(tokens) = &self.tokens else { return Ok(None) };
        tokens.current(refused).await.map_err(fault)
    }
}

impl StreamableHttpClient for Http {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        url: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Fault> {
        let body = serde_json::to_vec(&message)?;
        let post = || self.client.post(&*url).header(CONTENT_TYPE, "application/json").body(body.clone());
        let (response, token) = self.send(post, session.as_deref(), headers).await?;
        let status = response.status();
        let session = header(&response, SESSION);
        let request = match &message {
            JsonRpcMessage::Request(request) if status != StatusCode::ACCEPTED => request,
            _ if status.is_success() => return Ok(StreamableHttpPostResponse::Accepted),
            _ => return Err(fault(format!("it answered {status}"))),
        };
        if status.is_success() && is_event_stream(&response) {
            return Ok(StreamableHttpPostResponse::Sse(events(response), session));
        }
        let text = whole(response).await?;
        let scrubbed = || without_secrets(&text, &token);
        let error = match serde_json::from_str(&mend(&if status.is_success() { text.clone() } else { scrubbed() })) {
            Ok(ServerJsonRpcMessage::Error(reply)) => reply.error,
            Ok(reply) if status.is_success() => return Ok(StreamableHttpPostResponse::Json(reply, session)),
            // An older server refuses the probe for the newest revision, in any form.
            _ if status.is_client_error() && matches!(request.request, ClientRequest::DiscoverRequest(_)) => {
                ErrorData::invalid_request(format!("it answered {status}"), None)
            }
            _ => return Err(fault(format!("it answered {status}, and not in MCP: {}", clip(scrubbed().trim(), 200)))),
        };
        // Servers often give an error no id, or a made-up one.
        Ok(StreamableHttpPostResponse::Json(ServerJsonRpcMessage::error(error, Some(request.id.clone())), session))
    }

    async fn delete_session(
        &self,
        url: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), Fault> {
        self.send(|| self.client.delete(&*url), Some(&session), headers).await.map(drop)
    }

    async fn get_stream(
        &self,
        url: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Events, Fault> {
        let get = || last_event.iter().fold(self.client.get(&*url), |get, id| get.header("last-event-id", id));
        let (response, _) = self.send(get, session.as_deref(), headers).await?;
        match response.status() {
            status if status.is_success() && is_event_stream(&response) => Ok(events(response)),
            status if status.is_server_error() => Err(fault(format!("it answered {status}"))),
            _ => Err(Fault::ServerDoesNotSupportSse),
        }
    }
}

fn header(response: &Response, name: &str) -> Option<String> {
    Some(response.headers().get(name)?.to_str().ok()?.to_owned())
}

fn is_event_stream(response: &Response) -> bool {
    header(response, CONTENT_TYPE.as_str()).is_some_and(|kind| kind.to_lowercase().starts_with(EVENT_STREAM))
}

const TOO_LARGE: &str = "its message is larger than the limit of 16 MiB";

async fn whole(response: Response) -> Result<String, Fault> {
    let body = terret_net::read_at_most(response, RESULT_BYTES).await.map_err(fault)?;
    let body = body.ok_or_else(|| fault(TOO_LARGE))?;
    Ok(String::from_utf8_lossy(&body).into_owned())
}

fn events(response: Response) -> Events {
    let since_event = Arc::new(AtomicUsize::new(0));
    let counted = since_event.clone();
    let bytes = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(std::io::Error::other)?;
        let is_too_large = counted.fetch_add(chunk.len(), Ordering::Relaxed) > RESULT_BYTES;
        if is_too_large { Err(std::io::Error::other(TOO_LARGE)) } else { Ok(chunk) }
    });
    let mended = SseStream::from_bytes_stream(bytes).map_ok(move |mut event| {
        since_event.store(0, Ordering::Relaxed);
        event.data = event.data.as_deref().map(mend);
        event
    });
    mended.boxed()
}
