//! One classification of every provider's errors: try again, compact, or stop with a remedy.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

/// Why one attempt gave no reply.
#[derive(Debug)]
pub(crate) struct ProviderError {
    pub(crate) kind: Kind,
    pub(crate) message: String,
    pub(crate) retry_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A rate limit, an overload or a broken stream.
    Passing,
    Unreachable,
    Overflow,
    BadKey,
    NoFunds,
    NoModel,
    NoTools,
    /// The model or a filter refused the content.
    Declined,
    Rejected,
}

const NO_FUNDS: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "credit balance is too low",
    "billing_not_active",
    "spend_limit_exceeded",
    "budget_exceeded",
    "token_quota_reached",
];

/// Only OpenAI has a code for this. Elsewhere the text tells.
const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "contextwindowexceedederror",
    "maximum context length",
    "prompt is too long",
    "exceed context limit",
    "exceeds the available context size",
    "exceeds the context window",
    "longer than the model's context length",
    "longer than the context length",
    "input tokens exceed the configured limit",
];

/// Slips of the model that some servers report as errors. Another sample usually works.
const MODEL_SLIPS: &[&str] = &["tool_use_failed", "error parsing tool call"];

impl ProviderError {
    pub(crate) fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after: None }
    }

    pub(crate) fn passing(message: impl Into<String>) -> Self {
        Self::new(Kind::Passing, message)
    }

    pub(crate) fn from_transport(error: &reqwest::Error) -> Self {
        let cause = terret_net::root_cause(error);
        Self::new(if error.is_connect() { Kind::Unreachable } else { Kind::Passing }, cause.to_string())
    }

    pub(crate) fn from_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let kind = match (kind_named_in(body), header("x-should-retry"), status) {
            (Some(kind), ..) => kind,
            (_, Some("true"), _) => Kind::Passing,
            (.., 401 | 403) => Kind::BadKey,
            (.., 402) => Kind::NoFunds,
            (.., 404) => Kind::NoModel,
            (.., 413) => Kind::Overflow,
            (_, Some("false"), _) => Kind::Rejected,
            (.., 408 | 409 | 429 | 500..) => Kind::Passing,
            _ => Kind::Rejected,
        };
        let seconds = |text: &str, unit: f64| Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok();
        let until = |date| httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).ok();
        let retry_after = header("retry-after-ms")
            .and_then(|text| seconds(text, 0.001))
            .or_else(|| header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text))));
        Self { kind, message: format!("HTTP {status}: {}", message_in(body)), retry_after }
    }

    /// An error that came in the middle of a stream, after HTTP 200.
    pub(crate) fn from_stream(body: &str) -> Self {
        let lasting = body.contains("invalid_request_error").then_some(Kind::Rejected);
        Self::new(kind_named_in(body).or(lasting).unwrap_or(Kind::Passing), message_in(body))
    }
}

fn kind_named_in(body: &str) -> Option<Kind> {
    let body = body.to_lowercase();
    let kinds = [
        (NO_FUNDS, Kind::NoFunds),
        (OVERFLOW, Kind::Overflow),
        (&["does not support tools"], Kind::NoTools),
        (MODEL_SLIPS, Kind::Passing),
        (&["model_not_found", "model_not_supported", "key_model_access_denied"], Kind::NoModel),
        (&["invalid_api_key", "expired_key", "authentication_error"], Kind::BadKey),
    ];
    kinds.into_iter().find(|(signs, _)| signs.iter().any(|sign| body.contains(sign))).map(|(_, kind)| kind)
}

fn message_in(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = ["/error/message", "/errors/0/message", "/error", "/message", "/errorMessage", "/detail"];
    let message = places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body);
    match json["error"]["param"].as_str() {
        Some(field) if !message.contains(field) => format!("{field}: {}", message.trim()),
        _ => message.trim().to_owned(),
    }
}
