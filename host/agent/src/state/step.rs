//! One step: the calls in a reply of the planner's, and the messages that their results become.

use serde_json::{Value, json};
use terret_core::envelope::{Envelope, Failure};
use terret_core::model::{Message, ToolCall};
use terret_core::tool::RUN_PYTHON;

use super::{Phase, RunState};
use crate::prompts;
use crate::values::Kept;

/// How many of the variables that a script set are named to the planner.
const NAMES_SHOWN: usize = 20;

#[derive(Default)]
pub(crate) struct Step {
    /// In the order asked.
    pub(crate) calls: Vec<StepCall>,
    /// Its script is a block of the code protocol.
    pub(crate) is_code: bool,
    /// Where its reply stands in the history.
    pub(super) place: usize,
    /// A reviewer's reason that calls which change things must not run.
    pub(crate) objection: Option<String>,
    /// A reviewer's advice, which must wait until the calls have their results.
    pub(super) advice: Option<Message>,
    /// What a script gave to `final_answer`.
    pub(crate) answer: Option<Kept>,
    /// It set a variable or the plan, or delegated, so it was not in vain even if it returned nothing.
    pub(super) has_acted: bool,
    /// A call that may change something has begun in it.
    pub(super) has_started_calls: bool,
    pub(crate) wants_reflection: bool,
}

pub(crate) struct StepCall {
    pub(crate) written: ToolCall,
    pub(crate) variable: Option<String>,
    /// The variables that it set, as a script.
    pub(super) kept: Vec<String>,
    pub(super) is_stuck: bool,
    /// What the planner is to be shown of it, as a block.
    pub(super) report: Option<String>,
    pub(super) stand_in: Option<String>,
}

impl Step {
    pub(super) fn new(is_code: bool, place: usize) -> Self {
        Self { is_code, place, ..Self::default() }
    }

    pub(crate) fn call(&self, id: &str) -> Option<&StepCall> {
        self.calls.iter().find(|call| call.written.id == id)
    }
}

impl StepCall {
    pub(super) fn new(written: ToolCall, variable: Option<String>) -> Self {
        Self { written, variable, kept: Vec::new(), is_stuck: false, report: None, stand_in: None }
    }

    fn message(&self, result: &Result<Kept, Failure>) -> Message {
        let mut content =
            Envelope::from(result.as_ref().map(|data| data.shown.clone()).map_err(Failure::clone)).into_json();
        if let Ok(data) = result {
            if let Some(variable) = &self.variable {
                content["variable"] = json!(variable);
            }
            if let Some(whole) = &data.preview_of {
                content["preview_of"] = json!(whole);
            }
        }
        if !self.kept.is_empty() {
            content["kept"] = self.kept.iter().take(NAMES_SHOWN).cloned().collect();
        }
        if self.is_stuck {
            content["warning"] = json!(prompts::SAME_ERROR);
        }
        Message::Tool { id: self.written.id.clone(), name: self.written.name.clone(), content: content.to_string() }
    }
}

impl RunState {
    /// The step's calls that have no result, in the order asked.
    pub(crate) fn pending(&self) -> impl Iterator<Item = &ToolCall> {
        self.step.calls.iter().map(|call| &call.written).filter(|call| self.result_of(&call.id).is_none())
    }

    /// Results enter the history together and in the order asked, however they came in.
    pub(super) fn close_step(&mut self) {
        self.phase = Phase::Thinking;
        if self.is_direct() {
            return;
        }
        if let [block] = &self.step.calls[..]
            && self.step.is_code
            && block.written.name == RUN_PYTHON
        {
            return self.close_block();
        }
        let results: Vec<_> =
            self.step.calls.iter().filter_map(|call| Some((call, self.result_of(&call.written.id)?))).collect();
        let failed = results.iter().any(|(_, result)| result.is_err());
        let in_vain = !self.step.has_acted
            && !self.step.has_started_calls
            && results.iter().all(|(_, result)| result.as_ref().is_ok_and(|data| is_empty(&data.shown)));
        let messages: Vec<_> = results.into_iter().map(|(call, result)| call.message(result)).collect();
        messages.into_iter().chain(self.step.advice.take()).for_each(|message| self.conversation.push(message));
        match self.step.answer.clone() {
            Some(answer) => self.phase = Phase::Answering { answer, checked: false },
            // An objection is advice enough.
            None => self.step.wants_reflection = (failed || in_vain) && self.step.objection.is_none(),
        }
    }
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
