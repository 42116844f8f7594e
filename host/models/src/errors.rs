//! One classification of every provider's errors: try again, compact, or stop with a remedy.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

/// Why one attempt gave no reply.
#[derive(Debug)]
pub(crate) struct ProviderError {
    pub(crate) kind: Kind,
    pub(crate) message: String,
    pub(crate) status: Option<u16>,
    /// All that the response said, in lower case. It may name a field that its message does not.
    pub(crate) words: String,
    pub(crate) retry_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A rate limit, an overload or a broken stream.
    Passing,
    Unreachable,
    /// It cannot be reached as things are set up, and the message has the remedy.
    Unusable,
    Overflow,
    BadKey,
    NoFunds,
    NoModel,
    NoTools,
    /// The model or a filter refused the content.
    Declined,
    Rejected,
}

/// Codes and words that tell more than the status does, in lower case. The first list that has one decides.
const SIGNS: &[(Kind, &[&str])] = &[
    // OpenRouter's 402 for too much at once, and slips of the model, for which another sample usually works.
    (Kind::Passing, &["in_flight_budget_exhausted", "tool_use_failed", "error parsing tool call"]),
    (Kind::NoFunds, NO_FUNDS),
    (Kind::Overflow, OVERFLOW),
    (Kind::NoTools, &["does not support tools", "no endpoints found that support tool use"]),
    (Kind::NoModel, NO_MODEL),
    // The last is what LiteLLM says of any key but its master key, where it has no database of keys.
    (Kind::BadKey, &["invalid_api_key", "expired_key", "authentication_error", "api key not valid", "no connected db"]),
    (Kind::Declined, &["invalid_prompt", "bio_policy", "policy_violation", "content_filter"]),
    // llama.cpp gives some lasting refusals as 500.
    (Kind::Rejected, &["data_residency_mismatch", "unsupported param", "schema conversion failed", "must alternate"]),
];

const NO_FUNDS: &[&str] = &[
    "insufficient_quota",
    "insufficient balance",
    "insufficient credits",
    "credit_balance_exhausted",
    "credit balance is too low",
    "prepayment credits",
    "billing_not_active",
    "billing_hard_limit",
    "billing_error",
    "payment_required",
    "spend_limit",
    "spend limit",
    "spending limit",
    "spending cap",
    "usage_limit_",
    "api usage limits",
    "key limit exceeded",
    "blocked_api_access",
    "budget_exceeded",
    "token_quota_reached",
];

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
    "exceeds the maximum number of tokens",
    "reduce the length of the messages",
    // vLLM, which takes the prompt from the window to get its limit on output.
    "max_tokens must be at least 1, got -",
];

/// Each server has its own sentence for an overflow. Most have a word from each of these lists.
const INPUT_WORDS: &str = "context length|context window|context size|context limit|input token|input length|\
    input is|prompt token|prompt length|prompt is|prompt too|prompt exceeds|total number of tokens|token limit|\
    token count|many tokens|message tokens|conversation is|model len|`inputs` tokens";
const EXCESS_WORDS: &str = "exceed|overflow|too long|too large|too many|longer than|greater than|maximum|must be <|\
    should be [";

const RETIRED_WORDS: &str = "deprecated|retired|decommissioned|no longer";
/// With these, it is a setting that has been retired.
const SETTING_WORDS: &str = "param|field|for this model|with this model";

const NO_MODEL: &[&str] = &[
    "model_not_found",
    "model_not_supported",
    "model_decommissioned",
    "modeldeprecated",
    "\"invalid_model\"",
    "is not a valid model id",
    "invalid model name",
    "key_model_access_denied",
];

impl ProviderError {
    pub(crate) fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), status: None, words: String::new(), retry_after: None }
    }

    pub(crate) fn passing(message: impl Into<String>) -> Self {
        Self::new(Kind::Passing, message)
    }

    pub(crate) fn from_transport(error: &reqwest::Error) -> Self {
        let kind = if error.is_redirect() || terret_net::refused_certificate(error, "").is_some() {
            Kind::Unusable
        } else if error.is_connect() {
            Kind::Unreachable
        } else {
            Kind::Passing
        };
        Self::new(kind, terret_net::cause(error))
    }

    pub(crate) fn from_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let report = Report::read(body);
        let kind = match (report.kind_named(), header("x-should-retry"), report.kind_of_status(status)) {
            (Some(kind), ..) => kind,
            (_, Some("true"), _) => Kind::Passing,
            (_, Some("false"), Kind::Passing) => Kind::Rejected,
            (.., kind) => kind,
        };
        let from_millis = |text: &str| Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? / 1000.0).ok();
        let retry_after =
            header("retry-after-ms").and_then(from_millis).or_else(|| terret_net::retry_after(header("retry-after")?));
        let message = format!("HTTP {status}: {}", report.message);
        Self { kind, message, status: Some(status), words: report.words, retry_after }
    }

    /// An error that came in the middle of a stream, after HTTP 200.
    pub(crate) fn from_stream(body: &str) -> Self {
        let report = Report::read(body);
        let status = report.status.or(body.contains("invalid_request_error").then_some(400));
        let kind = report.kind_named().or(status.map(|status| report.kind_of_status(status)));
        Self::new(kind.unwrap_or(Kind::Passing), report.message)
    }
}

/// What the body of an error says.
struct Report {
    message: String,
    /// All of it, in lower case.
    words: String,
    /// Gateways give the status that their own provider gave.
    status: Option<u16>,
}

impl Report {
    fn read(body: &str) -> Self {
        let Ok(mut json) = serde_json::from_str::<Value>(body) else {
            return Self { message: body.trim().to_owned(), words: body.to_lowercase(), status: None };
        };
        remove_quoted_input(&mut json);
        // Google's come in a list.
        let error = json.get(0).unwrap_or(&json);
        let code = terret_core::json::to_text(&error["error"]["code"]);
        let status = code.parse().ok().filter(|status| (400..600).contains(status));
        Self { message: message_in(error), words: json.to_string().to_lowercase(), status }
    }

    fn kind_named(&self) -> Option<Kind> {
        let is_named = |signs: &[&str]| signs.iter().any(|sign| self.words.contains(sign));
        SIGNS.iter().find(|(_, signs)| is_named(signs)).map(|(kind, _)| *kind)
    }

    fn kind_of_status(&self, status: u16) -> Kind {
        let message = self.message.to_lowercase();
        let has_any = |words: &str| words.split('|').any(|word| message.contains(word));
        match status {
            401 | 403 => Kind::BadKey,
            402 => Kind::NoFunds,
            404 | 410 => Kind::NoModel,
            413 => Kind::Overflow,
            // A rate limit counts tokens too, so these words mean an overflow only under these statuses.
            400 | 422 | 500 if has_any(INPUT_WORDS) && has_any(EXCESS_WORDS) => Kind::Overflow,
            400 if has_any("model") && has_any(RETIRED_WORDS) && !has_any(SETTING_WORDS) => Kind::NoModel,
            408 | 409 | 429 | 500.. => Kind::Passing,
            _ => Kind::Rejected,
        }
    }
}

/// A validator quotes the input that it refused, in which a user's words could pass for the server's.
fn remove_quoted_input(json: &mut Value) {
    match json {
        Value::Object(fields) => {
            fields.shift_remove("input");
            fields.values_mut().for_each(remove_quoted_input);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_quoted_input),
        _ => {}
    }
}

fn message_in(error: &Value) -> String {
    let places = ["/error/message", "/errors/0/message", "/error", "/message", "/errorMessage", "/detail"];
    let message = places.iter().find_map(|place| error.pointer(place)?.as_str());
    let mut message = message.map_or_else(|| terret_core::json::to_text(error), |text| text.trim().to_owned());
    if let Some(field) = error["error"]["param"].as_str().filter(|field| !message.contains(field)) {
        message = format!("{field}: {message}");
    }
    // OpenRouter's own message is often only "Provider returned error".
    if let Some(raw) = error.pointer("/error/metadata/raw").filter(|raw| !raw.is_null()) {
        message = format!("{message}: {}", Report::read(&terret_core::json::to_text(raw)).message);
    }
    message
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn kind(status: u16, message: &str) -> Kind {
        let body = json!([{"error": {"code": status, "message": message}}]).to_string();
        ProviderError::from_response(status, &HeaderMap::new(), &body).kind
    }

    #[test]
    fn an_overflow_is_known_in_other_words_and_a_rate_limit_is_not_taken_for_one() {
        let overflows = [
            "The input token count (1200293) exceeds the maximum number of tokens allowed (1048576).",
            "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
            "Your request exceeded model token limit: 262144",
            "the input length exceeds the context length",
            "Range of input length should be [1, 30720]",
            "Prompt exceeds max length",
            "Too many tokens in request",
            "The conversation is too long for this model",
            "max_tokens must be at least 1, got -312.",
            "Input is too long for requested model.",
            "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096",
            "Trying to keep the first 9000 tokens when context the overflows. The model has a context length of 4096",
            "the number of input tokens 140000 cannot exceed the total tokens limit 131072",
        ];
        for message in overflows {
            assert_eq!(kind(400, message), Kind::Overflow, "{message}");
        }
        assert_eq!(kind(429, "This request would exceed 40,000 input tokens per minute"), Kind::Passing);
        assert_eq!(kind(400, "max_tokens: 64000 > 8192, the maximum allowed number of output tokens"), Kind::Rejected);
        assert_eq!(kind(400, "max_tokens is too large: the maximum number of tokens to write is 9"), Kind::Rejected);
        assert_eq!(kind(400, "reasoning_content is no longer supported for this model"), Kind::Rejected);
        assert_eq!(kind(400, "Invalid 'messages[1].content': string too long."), Kind::Rejected);
    }

    #[test]
    fn input_that_a_validator_quotes_is_not_read_as_its_own_words() {
        let detail = json!({"loc": ["body", "seed"], "msg": "Not permitted", "input": "my prompt is too long"});
        let error = ProviderError::from_response(422, &HeaderMap::new(), &json!({"detail": [detail]}).to_string());
        assert_eq!(error.kind, Kind::Rejected);
        assert!(error.message.contains("seed") && !error.message.contains("my prompt"), "{}", error.message);
    }
}
