//! A run's state: a fold over its records, and nothing else.

mod block;
mod calls;
mod continuing;
mod screening;
mod step;
mod team;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value;
use terret_core::event::{PlanStep, Status, Usage};
use terret_core::json;
use terret_core::model::{Message, Purpose, Tokens, ToolCall};
use terret_core::store::ThreadKey;

pub(crate) use calls::{CallState, Progress, Streak};
use screening::Screening;
pub(crate) use step::{Step, StepCall};
pub(crate) use team::{Post, RemoteCall};

use crate::conversation::Conversation;
use crate::journal::record::{Admission, Ending, Opinion, Record, Reply, Task};
use crate::prompts;
use crate::settings::Mode;
use crate::values::Kept;

/// The id of the call in a run that is only that call.
pub(crate) const SOLE_CALL: &str = "call_1";

#[derive(Default)]
pub(crate) struct RunState {
    pub(crate) run: String,
    pub(crate) thread: ThreadKey,
    /// How many records have been folded.
    pub(crate) seq: u64,
    pub(crate) task: Task,
    pub(crate) depth: u32,
    /// Present in a specialist's state.
    pub(crate) post: Option<Post>,
    /// Its specialists' states, by the calls that they work for.
    pub(crate) children: BTreeMap<String, RunState>,
    /// The user's words, after any replacement, and the variables that came with them.
    pub(crate) request: String,
    pub(crate) given: BTreeMap<String, Kept>,
    pub(crate) screening: Screening,
    pub(crate) mode: Mode,
    pub(crate) conversation: Conversation,
    pub(crate) began_with_variables: bool,
    /// The message that put the request to the planner, and its place in the history.
    pub(crate) opening: String,
    pub(crate) opening_at: usize,
    pub(crate) plan: Vec<PlanStep>,
    pub(crate) phase: Phase,
    pub(crate) step: Step,
    /// Every call that has reached the gate.
    pub(crate) calls: HashMap<String, CallState>,
    pub(crate) streak: Option<Streak>,
    /// Unusable replies in a row.
    pub(crate) stumbles: u32,
    /// What the planner was told each time that its text was not taken as the answer.
    pub(crate) sent_back: Vec<String>,
    /// Blocks that have failed in a row.
    pub(crate) failed_blocks: u32,
    /// The last block failed, and the history has what it found in its place.
    pub(crate) shows_findings: bool,
    /// The code of the last block that succeeded, without its comments, if it changed something.
    acting_block: Option<String>,
    /// By the id of a call that takes over from one that a limit cut short, that one's id.
    pub(crate) continues: HashMap<String, String>,
    /// Compactions since the planner last replied.
    pub(crate) compactions: u32,
    /// The tokens of the planner's last request as its provider counted them, and the messages in it.
    pub(crate) last_prompt: (usize, usize),
    /// Bytes that previews of prose have taken beyond the usual size.
    pub(crate) prose_shown: usize,
    asked: HashMap<Purpose, usize>,
    /// With that of its specialists.
    pub(crate) usage: Usage,
    /// Present while the run is finished or paused.
    pub(crate) ending: Option<Ending>,
}

/// Where the loop stands.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Phase {
    /// The request has yet to pass its policies.
    Admitting,
    /// It is the planner's turn.
    #[default]
    Thinking,
    /// The step's calls wait for a second look.
    Reviewing,
    /// Some of the step's calls have no result yet.
    Calling,
    /// The last reply was unusable.
    Stumbled { cut_off: bool },
    /// There is an answer, which has not been given yet.
    Answering { answer: Kept, checked: bool },
}

impl RunState {
    pub(crate) fn new(run: String, thread: ThreadKey, conversation: Conversation) -> Self {
        Self { run, thread, conversation, ..Self::default() }
    }

    /// How many replies the run has had for a purpose.
    pub(crate) fn asked(&self, purpose: Purpose) -> usize {
        self.asked.get(&purpose).copied().unwrap_or(0)
    }

    pub(crate) fn apply(&mut self, record: &Record) {
        self.seq += 1;
        match record {
            Record::Started { task, mode, variables, hides_request, depth, .. } => {
                self.depth = *depth;
                (self.task, self.mode, self.given, self.request) =
                    (task.clone(), *mode, variables.clone(), task.to_string());
                self.began_with_variables = !self.conversation.variables.is_empty() || !variables.is_empty();
                self.screening.hides_request = *hides_request;
                self.phase = Phase::Admitting;
            }
            Record::Delegated { id, agent, start } => self.take_delegation(id, agent, start),
            Record::Within { id, record } => self.take_within(id, record),
            Record::Remote { id, agent, place, waits } => self.take_remote(id, agent, place, waits.as_ref()),
            Record::Triggered { stage, firings } => self.screening.take_firings(*stage, firings),
            Record::Admitted(admission) => self.open(admission),
            Record::Judged { question, policy, again, verdict } => {
                self.screening.verdicts.insert((question.clone(), policy.key.clone(), *again), verdict.clone());
            }
            Record::Asked { question, binding, approval } => {
                let label = self.post.as_ref().map_or("", |post| &post.label);
                self.screening.take_question(label, question, binding, approval)
            }
            Record::Decided { id, approved, reason, message } => {
                self.screening.deciding_messages.extend(message.clone());
                self.for_each_in_tree(&|state| state.screening.take_decision(id, *approved, reason.as_ref()))
            }
            Record::Consulted { purpose, tokens } => self.count(*purpose, *tokens),
            Record::Stored => {}
            Record::Resumed => (self.ending, self.stumbles, self.compactions) = (None, 0, 0),
            Record::Continued { calls } => self.take_continuation(calls),
            Record::Replied(reply) => self.take_reply(reply),
            Record::Nudged { text } => {
                self.conversation.push(Message::user(text));
                self.phase = Phase::Thinking;
            }
            Record::Planned { steps, tokens } => {
                self.count(Purpose::Plan, *tokens);
                if !steps.is_empty() {
                    self.plan = steps.clone();
                    self.conversation.push(Message::user(prompts::plan(steps)));
                }
            }
            Record::Reflected { purpose, opinion, text, tokens } => {
                self.count(*purpose, *tokens);
                self.take_opinion(*opinion, text);
            }
            Record::Compacted { dropped, summary, message, tokens } => {
                tokens.iter().for_each(|tokens| self.count(Purpose::Compact, *tokens));
                let dropped = (*dropped).min(self.conversation.messages.len());
                self.conversation.messages.splice(..dropped, [Arc::new(Message::user(message))]);
                self.conversation.summary = summary.clone();
                self.opening_at = (self.opening_at + 1).saturating_sub(dropped);
                (self.compactions, self.last_prompt) = (self.compactions + 1, (0, 0));
            }
            Record::CallRequested { id, tool, arguments, at } => self.take_request(id, tool, arguments, *at),
            Record::CallStarted { id } => self.advance(id, Progress::Started),
            Record::CallAnnounced { id, arguments } => {
                self.calls.get_mut(id).into_iter().for_each(|call| call.announced = Some(arguments.clone()))
            }
            Record::CallReturned { id, returned } => self.advance(id, Progress::Returned(Box::new(returned.clone()))),
            Record::CallFinished { id, returned } => self.take_result(id, returned),
            Record::Finished { ending, millis } => {
                self.usage.duration_ms += millis;
                self.ending = Some(ending.clone());
                if ending.status == Status::Waiting {
                    self.for_each_in_tree(&|state| {
                        state.screening.approvals.iter_mut().for_each(|asked| asked.listed = true)
                    });
                }
            }
        }
    }

    /// The thread as a run that ends so leaves it.
    pub(crate) fn checkpoint(&self, ending: &Ending) -> Conversation {
        let mut conversation = self.conversation.clone();
        if let Some(answer) = ending.answer.as_ref().filter(|_| self.phase != Phase::Admitting) {
            conversation.push(as_message(answer));
        }
        conversation
    }

    /// Whether the run is one call, with no request and no model.
    pub(crate) fn is_direct(&self) -> bool {
        matches!(self.task, Task::Call { .. })
    }

    fn open(&mut self, admission: &Admission) {
        self.screening.hides_calls |= admission.hides_calls;
        self.screening.hides_text |= admission.hides_text;
        self.conversation.variables.extend(self.given.clone());
        if let Task::Call { tool, arguments } = self.task.clone() {
            self.step.calls = vec![StepCall::new(ToolCall { id: SOLE_CALL.into(), name: tool, arguments }, None)];
            (self.phase, self.request) = (Phase::Calling, String::new());
            return;
        }
        (self.phase, self.request, self.plan) = (Phase::Thinking, admission.request.clone(), admission.plan.clone());
        self.opening = [&[prompts::request(&self.request, &self.given)][..], &admission.guidance].concat().join("\n\n");
        self.opening_at = self.conversation.messages.len();
        self.conversation.push(Message::user(&self.opening));
    }

    fn count(&mut self, purpose: Purpose, tokens: Tokens) {
        *self.asked.entry(purpose).or_default() += 1;
        self.usage.input_tokens = self.usage.input_tokens.saturating_add(tokens.input);
        self.usage.output_tokens = self.usage.output_tokens.saturating_add(tokens.output);
    }

    fn take_reply(&mut self, Reply { text, calls, reasoning, cut_off, tokens, is_code, sent_back }: &Reply) {
        self.count(Purpose::Step, *tokens);
        self.usage.steps += 1;
        (self.compactions, self.last_prompt) = (0, (tokens.input as usize, self.conversation.messages.len()));
        self.step = Step::new(*is_code, self.conversation.messages.len());
        if *cut_off || (calls.is_empty() && text.trim().is_empty()) {
            self.stumbles += 1;
            self.phase = Phase::Stumbled { cut_off: *cut_off };
            return;
        }
        self.stumbles = 0;
        if let Some(told) = sent_back {
            self.sent_back.push(told.clone());
            self.conversation.push(Message::assistant(text));
            self.conversation.push(Message::user(prompts::with_request(told, &self.request)));
            return;
        }
        if calls.is_empty() {
            self.phase = Phase::Answering { answer: Kept::whole(Value::String(text.clone())), checked: false };
            return;
        }
        let written = calls.iter().map(|call| call.written.clone()).collect();
        self.conversation.push(Message::Assistant { text: text.clone(), calls: written, reasoning: reasoning.clone() });
        for call in calls {
            let variable = call.variable_stem.as_ref().map(|stem| self.conversation.next_variable(stem));
            self.step.calls.push(StepCall::new(call.written.clone(), variable));
        }
        let needs_review = self.mode == Mode::Accurate && calls.iter().any(|call| call.may_change_things);
        self.phase = if needs_review { Phase::Reviewing } else { Phase::Calling };
    }

    fn take_opinion(&mut self, opinion: Opinion, text: &str) {
        let advice =
            matches!(opinion, Opinion::Objected | Opinion::Advised).then(|| Message::user(prompts::advice(text)));
        match (std::mem::take(&mut self.phase), advice) {
            (Phase::Reviewing, advice) => {
                self.phase = Phase::Calling;
                match opinion {
                    Opinion::Objected => self.step.objection = Some(text.to_owned()),
                    _ => self.step.advice = advice,
                }
            }
            // A reply that is no clear objection is worth one more try, and no more.
            (Phase::Answering { answer, .. }, Some(advice))
                if opinion == Opinion::Objected || self.asked(Purpose::Check) == 1 =>
            {
                self.conversation.push(as_message(&answer));
                self.conversation.push(advice);
                self.step = Step::default();
            }
            (Phase::Answering { answer, .. }, _) => self.phase = Phase::Answering { answer, checked: true },
            (_, advice) => {
                self.step.wants_reflection = false;
                advice.into_iter().for_each(|advice| self.conversation.push(advice));
            }
        }
    }
}

/// An answer as history keeps it. A large value stays a preview there.
fn as_message(answer: &Kept) -> Message {
    Message::assistant(json::to_text(&answer.shown))
}
