//! The span of one request to a model, retries included.

use serde_json::{Value, json};
use terret_core::model::{Message, ModelError, ModelRequest, Reply, ToolCall};
use terret_core::trace::{SPANS, record_content, record_error};
use tracing::field::Empty;
use tracing::{Span, info_span};

use crate::endpoint::Endpoint;
use crate::providers::Provider;

pub(crate) fn begin(endpoint: &Endpoint, request: &ModelRequest) -> Span {
    let provider = match endpoint.provider {
        Provider::Anthropic => "anthropic",
        Provider::Openai => "openai",
        Provider::Watsonx => "ibm.watsonx.ai",
        Provider::Litellm => "litellm",
        Provider::Ollama => "ollama",
    };
    let span = info_span!(
        target: SPANS, "chat", otel.name = format!("chat {}", endpoint.model), otel.kind = "client",
        gen_ai.operation.name = "chat", gen_ai.provider.name = provider, gen_ai.request.model = endpoint.model,
        gen_ai.request.max_tokens = endpoint.output_tokens().map(|tokens| tokens as i64), gen_ai.request.stream = true,
        server.address = endpoint.base_url.host_str(), terret.purpose = json!(request.purpose).as_str(),
        gen_ai.usage.input_tokens = Empty, gen_ai.usage.output_tokens = Empty, gen_ai.system_instructions = Empty,
        gen_ai.input.messages = Empty, gen_ai.output.messages = Empty, error.type = Empty, otel.status_code = Empty,
    );
    record_content(&span, "gen_ai.system_instructions", || parts(&request.system, &[]));
    record_content(&span, "gen_ai.input.messages", || {
        request.messages.iter().map(|message| as_convention(message)).collect()
    });
    span
}

pub(crate) fn end(span: &Span, result: &Result<Reply, ModelError>) {
    let reply = match result {
        Ok(reply) => reply,
        Err(ModelError::Overflow(_)) => return record_error(span, "context_overflow"),
        Err(ModelError::Failed(_)) => return record_error(span, "failed"),
    };
    span.record("gen_ai.usage.input_tokens", reply.tokens.input as i64)
        .record("gen_ai.usage.output_tokens", reply.tokens.output as i64);
    let reason = match reply {
        Reply { cut_off: true, .. } => "length",
        Reply { calls, .. } if !calls.is_empty() => "tool_call",
        _ => "stop",
    };
    record_content(
        span,
        "gen_ai.output.messages",
        || json!([{"role": "assistant", "parts": parts(&reply.text, &reply.calls), "finish_reason": reason}]),
    );
}

fn as_convention(message: &Message) -> Value {
    match message {
        Message::User { text, .. } => json!({"role": "user", "parts": parts(text, &[])}),
        Message::Assistant { text, calls, .. } => json!({"role": "assistant", "parts": parts(text, calls)}),
        Message::Tool { id, content, .. } => {
            json!({"role": "tool", "parts": [{"type": "tool_call_response", "id": id, "response": content}]})
        }
    }
}

fn parts(text: &str, calls: &[ToolCall]) -> Value {
    let calls = calls.iter().map(
        |call| json!({"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments_object()}),
    );
    (!text.is_empty()).then(|| json!({"type": "text", "content": text})).into_iter().chain(calls).collect()
}
