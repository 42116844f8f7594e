//! A request from a journal, as its model was sent it but in no provider's format.

use serde_json::{Value, json};
use terret_core::model::SentRequest;

use crate::{code_protocol, text_protocol};

pub fn as_sent(request: SentRequest) -> Value {
    let SentRequest { agent, purpose, model, prompt, history, error, .. } = request;
    let before = prompt.as_ref().map(|prompt| prompt.messages.clone()).unwrap_or_default();
    let protocol = prompt.as_ref().and_then(|prompt| prompt.protocol.as_deref());
    let messages = match protocol {
        Some(code_protocol::NAME) => code_protocol::turns(&before, &history),
        Some(text_protocol::NAME) => text_protocol::turns(&history),
        _ => [before, history].concat(),
    };
    json!({
        "agent": Some(agent).filter(|agent| !agent.is_empty()),
        "purpose": purpose,
        "model": Some(model).filter(|model| !model.is_empty()),
        "protocol": protocol.unwrap_or("native"),
        "system": prompt.as_ref().map(|prompt| &prompt.system),
        "tools": prompt.as_ref().map(|prompt| &prompt.tools),
        "messages": messages,
        "error": error,
    })
}
