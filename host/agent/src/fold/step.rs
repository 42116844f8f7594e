//! The part of the fold that turns a step's results into messages.

use serde_json::{Value, json};
use terret_core::envelope::{Envelope, Failure};
use terret_core::model::Message;
use terret_core::tool::RUN_PYTHON;

use crate::prompts;
use crate::state::{Phase, RunState, StepCall};
use crate::values::StoredValue;

/// How many of the variables that a script set are named to the planner.
const NAMES_SHOWN: usize = 20;
/// Of the images that one step brings, the planner is shown the last so many.
const IMAGES_SHOWN: usize = 8;

impl RunState {
    /// Results enter the history together and in the order asked, however they came in.
    pub(super) fn close_step(&mut self) {
        self.phase = Phase::Thinking;
        if self.is_direct() {
            return;
        }
        // A script's answer was written for the call as it was.
        if self.step.was_edited {
            self.step.answer = None;
        }
        if let [block] = &self.step.calls[..]
            && self.step.is_code
            && block.name == RUN_PYTHON
        {
            self.close_block();
        } else {
            self.close_calls();
        }
        for words in std::mem::take(&mut self.step.remarks) {
            self.conversation.push(Message::user(words));
        }
        self.show_images();
    }

    /// Most providers take no image in a call's result, so they follow in a message of their own.
    fn show_images(&mut self) {
        let mut images = std::mem::take(&mut self.step.images);
        images.drain(..images.len().saturating_sub(IMAGES_SHOWN));
        if !images.is_empty() && self.step.answer.is_none() {
            self.conversation.push(Message::User { text: prompts::RETURNED_IMAGES.into(), images });
        }
    }

    fn close_calls(&mut self) {
        let results: Vec<_> =
            self.step.calls.iter().filter_map(|call| Some((call, self.result_of(&call.id)?))).collect();
        let failed = results.iter().any(|(_, result)| result.is_err());
        let in_vain = !self.step.has_acted
            && !self.step.has_started_calls
            && results.iter().all(|(_, result)| result.as_ref().is_ok_and(|data| is_empty(&data.shown)));
        let messages: Vec<_> = results.into_iter().map(|(call, result)| message(call, result)).collect();
        messages.into_iter().chain(self.step.advice.take()).for_each(|message| self.conversation.push(message));
        match self.step.answer.clone() {
            Some(answer) => self.phase = Phase::Answering { answer, checked: false },
            // An objection is advice enough.
            None => self.step.wants_reflection = (failed || in_vain) && self.step.objection.is_none(),
        }
    }
}

fn message(call: &StepCall, result: &Result<StoredValue, Failure>) -> Message {
    let shown = result.as_ref().map(|data| data.shown.clone()).map_err(Failure::clone);
    let mut content = Envelope::from(shown).into_json();
    if let Ok(data) = result {
        if let Some(variable) = &call.variable {
            content["variable"] = json!(variable);
        }
        if let Some(whole) = &data.preview_of {
            content["preview_of"] = json!(whole);
        }
    }
    if !call.variables_set.is_empty() {
        content["kept"] = call.variables_set.iter().take(NAMES_SHOWN).cloned().collect();
    }
    // A message of its own would move a small model more, but would end the turn for a provider that keeps reasoning.
    if call.found_passages {
        content["reminder"] = json!(prompts::CITE.trim());
    }
    if call.is_stuck {
        content["warning"] = json!(prompts::SAME_ERROR);
    }
    Message::Tool { id: call.id.to_string(), name: call.name.clone(), content: content.to_string() }
}

/// Also true of a wrapper with nothing in it, such as `{"results": []}`.
fn is_empty(data: &Value) -> bool {
    match data {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_empty),
        Value::Bool(_) | Value::Number(_) => false,
    }
}
