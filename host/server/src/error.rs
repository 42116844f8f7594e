//! Why a request was not served, as a status and `{"error": {"code", "message"}}`.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use terret_core::json::with_long_integers_quoted;
use terret_core::store::StoreError;
use terret_runtime::RunError;

#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    pub(crate) message: String,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub(crate) fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// The same whether there is none, or it is somebody else's.
    pub(crate) fn not_found(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no such {what}"))
    }

    pub(crate) fn conflict(message: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    pub(crate) fn unavailable(message: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    pub(crate) fn code(&self) -> &'static str {
        match self.status.as_u16() {
            401 => "unauthorized",
            403 => "forbidden",
            404 => "not_found",
            409 => "conflict",
            413 => "too_large",
            422 => "key_reused",
            429 => "too_many_runs",
            503 => "unavailable",
            _ => "bad_input",
        }
    }
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        if let StoreError::Busy = error {
            return Self::conflict("the thread is busy; wait for its run, or settle or cancel it");
        }
        // Its text names paths and hosts, which are for whoever runs the server.
        tracing::error!("{error}");
        Self::unavailable("the store cannot be used just now; try again")
    }
}

impl From<RunError> for Refusal {
    fn from(error: RunError) -> Self {
        // The rest is a remedy for the command line.
        let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
        match error {
            RunError::Busy(_) => StoreError::Busy.into(),
            RunError::NoSuchRun(_) => Self::not_found("run"),
            RunError::TooLarge => Self::new(StatusCode::PAYLOAD_TOO_LARGE, cause),
            RunError::Refused(_) => Self::bad_request(cause),
            RunError::Conflict(_) => Self::conflict(cause),
            RunError::NoSuchApproval => Self::not_found("approval"),
            RunError::KeyReused => Self::new(StatusCode::UNPROCESSABLE_ENTITY, cause),
            RunError::Full => Self::new(StatusCode::TOO_MANY_REQUESTS, cause),
            RunError::Unavailable(why) => Self::unavailable(why),
            RunError::Store(error) => error.into(),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let advice = match self.status.as_u16() {
            401 => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
            429 | 503 => Some([(header::RETRY_AFTER, "1")]),
            _ => None,
        };
        let error = ErrorDetail { code: self.code(), message: self.message };
        (self.status, advice, Json(ErrorBody { error })).into_response()
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ErrorBody {
    error: ErrorDetail,
}

#[derive(Serialize, JsonSchema)]
struct ErrorDetail {
    /// Stable, and in snake_case.
    code: &'static str,
    message: String,
}

/// A request's text is limited to 1 MiB. The rest is for its variables.
pub(crate) const BODY_BYTES: usize = 4 << 20;

/// A JSON body, whatever its content type says. An empty one is `{}`.
pub(crate) struct Body<T>(pub(crate) T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let read = tokio::time::timeout(std::time::Duration::from_secs(60), Bytes::from_request(request, state)).await;
        let read =
            read.map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive within a minute"))?;
        let bytes = read.map_err(|rejection| match rejection.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => {
                Refusal::new(status, "the body is larger than the limit of 4 MiB")
            }
            status => Refusal::new(status, rejection.body_text()),
        })?;
        let unexpected =
            |error: &dyn std::fmt::Display| Refusal::bad_request(format!("the body is not as expected: {error}"));
        let text = std::str::from_utf8(&bytes).map_err(|error| unexpected(&error))?.trim_start_matches('\u{feff}');
        let json = with_long_integers_quoted(if text.is_empty() { "{}" } else { text });
        serde_json::from_str(&json).map(Self).map_err(|error| unexpected(&error))
    }
}
