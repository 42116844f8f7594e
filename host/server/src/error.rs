//! Why a request was not served, as a status and `{"error": {"code", "message"}}`.

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use terret_core::store::StoreError;
use terret_runtime::RunError;

#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    pub(crate) message: String,
    /// In seconds, for a user who has made too many requests.
    pub(crate) retry_after: Option<u64>,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), retry_after: None }
    }

    pub(crate) fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub(crate) fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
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
            429 if self.retry_after.is_some() => "too_many_requests",
            429 => "too_many_runs",
            503 => "unavailable",
            _ => "bad_input",
        }
    }
}

impl From<QueryRejection> for Refusal {
    fn from(rejection: QueryRejection) -> Self {
        Self::bad_request(rejection.body_text())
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
            RunError::TooLarge | RunError::TooMuchAttached => Self::new(StatusCode::PAYLOAD_TOO_LARGE, cause),
            RunError::Forbidden(_) => Self::forbidden(cause),
            RunError::Refused(_) | RunError::BadEdit(_) => Self::bad_request(cause),
            RunError::Conflict(_) | RunError::Expired(_) => Self::conflict(cause),
            RunError::NoSuchApproval => Self::not_found("approval"),
            RunError::NoSuchQuestion => Self::not_found("question"),
            RunError::KeyReused => Self::new(StatusCode::UNPROCESSABLE_ENTITY, cause),
            RunError::Full | RunError::UserIsFull(_) => Self::new(StatusCode::TOO_MANY_REQUESTS, cause),
            RunError::Unavailable(why) => Self::unavailable(why),
            RunError::Store(error) => error.into(),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let advice = match self.status.as_u16() {
            401 => Some([(header::WWW_AUTHENTICATE, "Bearer".into())]),
            429 | 503 => Some([(header::RETRY_AFTER, self.retry_after.unwrap_or(1).to_string())]),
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
