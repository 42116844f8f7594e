//! A run's state: a fold over its records, and nothing else.

use std::collections::HashMap;

use serde_json::json;
use terret_core::envelope::{Envelope, Failure};
use terret_core::event::Usage;
use terret_core::model::{Message, Tokens, ToolCall};
use terret_core::store::ThreadKey;

use crate::conversation::Conversation;
use crate::journal::record::{AskedCall, Ending, Record, Task};
use crate::preview::PREVIEW_BYTES;
use crate::values::Kept;

/// The id of the call in a run that is only that call.
pub(crate) const SOLE_CALL: &str = "call_1";

pub(crate) struct RunState {
    pub(crate) run: String,
    pub(crate) thread: ThreadKey,
    /// How many records have been folded.
    pub(crate) seq: u64,
    pub(crate) task: Task,
    pub(crate) conversation: Conversation,
    pub(crate) phase: Phase,
    /// The calls of the planner's last reply, in the order asked.
    pub(crate) step: Vec<StepCall>,
    /// Every call that has reached the gate.
    pub(crate) calls: HashMap<String, CallState>,
    /// Unusable replies in a row.
    pub(crate) stumbles: u32,
    /// Bytes that previews of prose have taken beyond the usual size.
    pub(crate) prose_shown: usize,
    pub(crate) usage: Usage,
    /// Present while the run is finished or paused.
    pub(crate) ending: Option<Ending>,
}

/// Where the loop stands.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Phase {
    /// It is the planner's turn.
    Thinking,
    /// Some of the step's calls have no result yet.
    Calling,
    /// The last reply was unusable.
    Stumbled { cut_off: bool },
    /// There is an answer, which has not been given yet.
    Answering(String),
}

#[derive(Clone)]
pub(crate) struct StepCall {
    pub(crate) written: ToolCall,
    pub(crate) variable: Option<String>,
}

pub(crate) struct CallState {
    pub(crate) tool: String,
    /// Its place among the run's records.
    pub(crate) seq: u64,
    pub(crate) progress: Progress,
}

pub(crate) enum Progress {
    Requested,
    Started,
    Finished(Result<Kept, Failure>),
}

impl CallState {
    pub(crate) fn result(&self) -> Option<&Result<Kept, Failure>> {
        match &self.progress {
            Progress::Finished(result) => Some(result),
            _ => None,
        }
    }
}

impl RunState {
    pub(crate) fn new(run: String, thread: ThreadKey, conversation: Conversation) -> Self {
        Self {
            run,
            thread,
            seq: 0,
            task: Task::Answer(String::new()),
            conversation,
            phase: Phase::Thinking,
            step: Vec::new(),
            calls: HashMap::new(),
            stumbles: 0,
            prose_shown: 0,
            usage: Usage::default(),
            ending: None,
        }
    }

    pub(crate) fn result_of(&self, id: &str) -> Option<&Result<Kept, Failure>> {
        self.calls.get(id)?.result()
    }

    pub(crate) fn variable_of(&self, id: &str) -> Option<&str> {
        self.step.iter().find(|call| call.written.id == id)?.variable.as_deref()
    }

    /// The step's calls that have no result, in the order asked.
    pub(crate) fn pending(&self) -> impl Iterator<Item = &ToolCall> {
        self.step.iter().map(|call| &call.written).filter(|call| self.result_of(&call.id).is_none())
    }

    pub(crate) fn apply(&mut self, record: &Record) {
        self.seq += 1;
        match record {
            Record::Started { task, .. } => self.start(task),
            Record::Resumed => (self.ending, self.stumbles) = (None, 0),
            Record::Replied { text, calls, cut_off, tokens } => {
                self.usage.steps += 1;
                self.count(*tokens);
                self.take_reply(text, calls, *cut_off);
            }
            Record::Nudged { text } => {
                self.conversation.push(Message::user(text));
                self.phase = Phase::Thinking;
            }
            Record::CallRequested { id, tool, .. } => {
                self.usage.tool_calls += 1;
                self.calls
                    .insert(id.clone(), CallState { tool: tool.clone(), seq: self.seq, progress: Progress::Requested });
            }
            Record::CallStarted { id } => self.advance(id, Progress::Started),
            Record::CallFinished { id, result, .. } => self.take_result(id, result),
            Record::Finished { ending, millis } => {
                self.usage.duration_ms += millis;
                self.ending = Some(ending.clone());
            }
        }
    }

    fn start(&mut self, task: &Task) {
        self.task = task.clone();
        match task.clone() {
            Task::Answer(text) => self.conversation.push(Message::user(text)),
            Task::Call { tool, arguments } => {
                self.step = vec![StepCall {
                    written: ToolCall { id: SOLE_CALL.into(), name: tool, arguments },
                    variable: None,
                }];
                self.phase = Phase::Calling;
            }
        }
    }

    fn count(&mut self, tokens: Tokens) {
        self.usage.input_tokens = self.usage.input_tokens.saturating_add(tokens.input);
        self.usage.output_tokens = self.usage.output_tokens.saturating_add(tokens.output);
    }

    fn take_reply(&mut self, text: &str, calls: &[AskedCall], cut_off: bool) {
        if cut_off || (calls.is_empty() && text.trim().is_empty()) {
            self.stumbles += 1;
            self.phase = Phase::Stumbled { cut_off };
            return;
        }
        self.stumbles = 0;
        let written = calls.iter().map(|call| call.written.clone()).collect();
        self.conversation.push(Message::Assistant { text: text.to_owned(), calls: written });
        let step = calls.iter().map(|call| StepCall {
            written: call.written.clone(),
            variable: call.variable_stem.as_ref().map(|stem| self.conversation.next_variable(stem)),
        });
        self.step = step.collect();
        self.phase = if calls.is_empty() { Phase::Answering(text.to_owned()) } else { Phase::Calling };
    }

    fn advance(&mut self, id: &str, progress: Progress) {
        if let Some(call) = self.calls.get_mut(id) {
            call.progress = progress;
        }
    }

    fn take_result(&mut self, id: &str, result: &Result<Kept, Failure>) {
        self.advance(id, Progress::Finished(result.clone()));
        if let (Some(variable), Ok(data)) = (self.variable_of(id), result) {
            self.conversation.variables.insert(variable.to_owned(), data.clone());
            if data.preview_of.is_some() {
                self.prose_shown += data.shown.to_string().len().saturating_sub(PREVIEW_BYTES);
            }
        }
        if self.phase == Phase::Calling && self.pending().next().is_none() {
            self.close_step();
        }
    }

    /// Results enter the history together and in the order asked, however they came in.
    fn close_step(&mut self) {
        self.phase = Phase::Thinking;
        if matches!(self.task, Task::Call { .. }) {
            return;
        }
        let messages = self.step.iter().filter_map(|call| Some(tool_message(call, self.result_of(&call.written.id)?)));
        for message in messages.collect::<Vec<_>>() {
            self.conversation.push(message);
        }
    }
}

fn tool_message(call: &StepCall, result: &Result<Kept, Failure>) -> Message {
    let mut content =
        Envelope::from(result.as_ref().map(|data| data.shown.clone()).map_err(Failure::clone)).into_json();
    if let Ok(data) = result {
        if let Some(variable) = &call.variable {
            content["variable"] = json!(variable);
        }
        if let Some(whole) = &data.preview_of {
            content["preview_of"] = json!(whole);
        }
    }
    Message::Tool { id: call.written.id.clone(), name: call.written.name.clone(), content: content.to_string() }
}
