//! A conversation as the `messages` of a request.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value, json};
use terret_core::model::{Message, ToolCall};

use super::echoes::Echoes;
use crate::wire::fields::{Invocation, fit_id};
use crate::wire::images::{Content, DataUrl, Image};
use crate::wire::prompt::Prompt;
use crate::wire::quirks::{Quirk, Quirks};

/// Stands between two messages that a strict server will not have side by side.
const BRIDGE: &str = "Understood.";
/// What Gemini documents for a call that another model made.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub(super) enum Turn<'a> {
    System {
        content: &'a str,
    },
    User {
        content: Content<'a, Part<'a>>,
    },
    Tool {
        tool_call_id: Cow<'a, str>,
        content: &'a str,
    },
    Assistant {
        content: &'a str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Call<'a>>,
        #[serde(flatten)]
        echoes: Map<String, Value>,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Part<'a> {
    Text { text: Cow<'a, str> },
    ImageUrl { image_url: Address<'a> },
}

#[derive(Serialize)]
pub(super) struct Address<'a> {
    url: DataUrl<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
pub(super) struct Call<'a> {
    id: Cow<'a, str>,
    function: Invocation<'a, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<Value>,
}

pub(super) fn of<'a>(prompt: &Prompt<'a>, quirks: &Quirks) -> Vec<Turn<'a>> {
    let has_system_role = !quirks.has(Quirk::NoSystemRole);
    let mut turns = Vec::from_iter(has_system_role.then_some(Turn::System { content: prompt.system }));
    for (message, reasoning) in prompt.messages(quirks) {
        let turn = match message {
            Message::User { text, .. } if turns.is_empty() => {
                user(format!("{}\n\n{text}", prompt.system).into(), prompt.images(message))
            }
            Message::User { text, .. } => {
                let needs_bridge = matches!(turns.last(), Some(Turn::User { .. } | Turn::Tool { .. }));
                if needs_bridge && quirks.has(Quirk::StrictTurns) {
                    turns.push(assistant(BRIDGE, &[], &[], quirks));
                }
                user(text.into(), prompt.images(message))
            }
            Message::Tool { id, content, .. } => Turn::Tool { tool_call_id: fit_id(id, quirks), content },
            Message::Assistant { text, calls, .. } => assistant(text, calls, reasoning, quirks),
        };
        turns.push(turn);
    }
    turns
}

fn user<'a>(text: Cow<'a, str>, images: Vec<Image<'a>>) -> Turn<'a> {
    if images.is_empty() {
        return Turn::User { content: Content::Text(text) };
    }
    let images = images.into_iter().map(|image| Part::ImageUrl { image_url: Address { url: DataUrl(image) } });
    Turn::User { content: Content::Parts(images.chain([Part::Text { text }]).collect()) }
}

fn assistant<'a>(text: &'a str, calls: &'a [ToolCall], reasoning: &[Value], quirks: &Quirks) -> Turn<'a> {
    let Echoes { on_message: mut echoes, mut on_calls } = Echoes::from_blocks(reasoning);
    if quirks.has(Quirk::ReasoningOnAll) {
        // Some take an empty text for a missing one.
        echoes.entry("reasoning_content").or_insert(" ".into());
    }
    if quirks.has(Quirk::SignatureOnAll) && on_calls.iter().all(Value::is_null) {
        on_calls = vec![json!({"google": {"thought_signature": NO_SIGNATURE}}); calls.len()];
    }
    echoes.retain(|field, _| !quirks.refuses(field));
    if quirks.refuses("extra_content") {
        on_calls.clear();
    }
    let calls = calls.iter().enumerate().map(|(place, call)| Call {
        id: fit_id(&call.id, quirks),
        function: Invocation { name: &call.name, arguments: call.arguments_object().to_string() },
        extra_content: on_calls.get(place).filter(|extra| !extra.is_null()).cloned(),
    });
    Turn::Assistant { content: text, tool_calls: calls.collect(), echoes }
}
