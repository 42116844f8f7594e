//! What the protocols that live in a model's text have in common: a history of plain turns, and a stream that keeps
//! the protocol from users.

use std::sync::{Arc, Mutex, PoisonError};

use terret_core::model::{Delta, Message, OnDelta, ToolCall};

/// Only user and assistant turns, alternating, as the strictest chat templates require. `call` writes a call as
/// text, and `result` its result, given the tool's name.
pub(crate) fn flatten(
    messages: &[Arc<Message>],
    call: impl Fn(&ToolCall) -> String,
    result: impl Fn(&str, &str) -> String,
) -> Vec<Arc<Message>> {
    let mut turns: Vec<Message> = Vec::new();
    for message in messages {
        let text = match &**message {
            Message::Assistant { text, calls, .. } => {
                let calls: String = calls.iter().map(&call).collect();
                turns.push(Message::assistant(format!("{text}{calls}").trim()));
                continue;
            }
            Message::User { text, .. } => text.clone(),
            Message::Tool { name, content, .. } => result(name, content),
        };
        match turns.last_mut() {
            Some(Message::User { text: earlier, images }) => {
                *earlier = format!("{earlier}\n\n{text}");
                images.extend_from_slice(message.images());
            }
            _ => turns.push(Message::User { text, images: message.images().to_vec() }),
        }
    }
    turns.into_iter().map(Arc::new).collect()
}

/// Passes streamed text on until the first sign of a call.
pub(crate) struct Curtain<'a> {
    signs: &'a [char],
    on_delta: OnDelta<'a>,
    /// The text that was shown, and whether the rest is being held back.
    streamed: Mutex<(String, bool)>,
}

impl<'a> Curtain<'a> {
    pub(crate) fn new(signs: &'a [char], on_delta: OnDelta<'a>) -> Self {
        Self { signs, on_delta, streamed: Mutex::default() }
    }

    pub(crate) fn pass(&self, delta: Delta<'_>) {
        let (shown, holding) = &mut *self.streamed.lock().unwrap_or_else(PoisonError::into_inner);
        match delta {
            Delta::Text(_) if *holding => {}
            Delta::Text(text) => {
                let end = text.find(self.signs).unwrap_or(text.len());
                *holding = end < text.len();
                *shown += &text[..end];
                (self.on_delta)(Delta::Text(&text[..end]));
            }
            Delta::Reasoning(_) => (self.on_delta)(delta),
            Delta::Retry(_) => {
                *shown = String::new();
                *holding = false;
                (self.on_delta)(delta);
            }
        }
    }

    /// Shows what was held back of the text that turned out to be no call.
    pub(crate) fn finish(self, text: &str) {
        let (shown, _) = self.streamed.into_inner().unwrap_or_else(PoisonError::into_inner);
        (self.on_delta)(Delta::Text(text.strip_prefix(&shown).unwrap_or_default()));
    }
}
