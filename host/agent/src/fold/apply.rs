//! The fold's way in: one arm for each kind of record.

use std::sync::Arc;

use terret_core::event::Status;
use terret_core::ids::CallId;
use terret_core::model::{Message, Purpose, ToolCall};

use crate::attachments::Enclosures;
use crate::prompts;
use crate::record::{Admission, Ending, Record, Task};
use crate::state::{Phase, Progress, RunState, StepCall, sole_call};

impl RunState {
    /// For the run's own agent, whose state holds those of its specialists.
    pub(crate) fn apply(&mut self, record: &Record) {
        if let Record::Started { guard, .. } = record {
            self.begin_provenance(guard.as_ref());
        }
        self.apply_own(record);
        self.extend_provenance(record);
    }

    fn apply_own(&mut self, record: &Record) {
        self.seq += 1;
        if let Some(tokens) = record.tokens() {
            self.count_tokens(tokens);
        }
        match record {
            Record::Started {
                task,
                mode,
                variables,
                attachments,
                hides_request,
                depth,
                metadata,
                output,
                roles,
                via,
                trigger,
                notify,
                ..
            } => {
                self.task = task.clone();
                self.request = task.to_string();
                self.given = Enclosures { variables: variables.clone(), attachments: attachments.clone() };
                self.mode = *mode;
                self.depth = *depth;
                self.metadata = metadata.clone();
                self.roles = roles.as_slice().into();
                self.back_ends.extend(via.clone());
                self.trigger = trigger.as_deref().cloned();
                self.notify.clone_from(notify);
                self.output.clone_from(output);
                self.began_with_variables = !self.conversation.variables.is_empty() || !variables.is_empty();
                self.screening.hides_request = *hides_request;
                self.phase = Phase::Admitting;
            }
            Record::Delegated { id, agent, start, forgets } => {
                self.add_specialist(id, agent, *forgets);
                self.apply_within(id, start);
            }
            Record::Within { id, record } => self.apply_within(id, record),
            Record::Remote { id, agent, task, waits } => self.take_remote(id, agent, task, waits.as_ref()),
            Record::Triggered { stage, firings } => self.take_firings(*stage, firings),
            Record::Admitted(admission) => self.open(admission),
            Record::Readmitted { oversight, in_force } => self.take_readmission(oversight, in_force),
            Record::TaskRefused => self.screening.has_refused_task = true,
            Record::Judged { subject, policy, again, verdict, basis } => {
                let key = (subject.clone(), policy.key.clone(), *again);
                self.screening.verdicts.insert(key, (verdict.clone(), basis.clone()));
            }
            Record::Asked { subject, binding, approval, at } => self.take_approval(subject, binding, approval, *at),
            Record::Decided { id, ruling, message } => {
                self.screening.deciding_messages.extend(message.clone());
                self.take_ruling(id, ruling);
            }
            Record::Questioned { call, question } => self.take_question(call, question),
            Record::Answered { id, answer, via, message } => {
                self.back_ends.extend(via.clone());
                self.screening.deciding_messages.extend(message.clone());
                self.take_answer(id, answer.as_ref());
            }
            Record::Consulted { purpose, .. } => self.count(*purpose),
            Record::Stored | Record::Prompted { .. } | Record::Unanswered { .. } | Record::AskedAside { .. } => {}
            Record::Resumed => {
                if self.ending.take().is_some_and(|ending| ending.status == Status::Failed) {
                    self.usage_at_failure = self.usage;
                }
                self.stumbles = 0;
                self.misfits = 0;
                self.compactions = 0;
            }
            Record::Continued { calls } => self.take_continuation(calls),
            Record::Replied(reply) => self.take_reply(reply),
            Record::Fitted { answer } => {
                self.step.has_fitted = true;
                self.phase = Phase::Answering { answer: answer.clone(), checked: false };
            }
            Record::Misfit { faults } => self.take_misfit(faults),
            Record::Nudged { text } => {
                self.conversation.push(Message::user(text));
                self.phase = Phase::Thinking;
            }
            Record::Planned { steps, .. } => {
                self.count(Purpose::Plan);
                if !steps.is_empty() {
                    self.plan = steps.clone();
                    self.conversation.push(Message::user(prompts::plan(steps)));
                }
            }
            Record::Reflected { purpose, opinion, text, .. } => {
                self.count(*purpose);
                self.take_opinion(*opinion, text);
            }
            Record::Compacted { dropped, summary, message, tokens } => {
                if tokens.is_some() {
                    self.count(Purpose::Compact);
                }
                self.compact(*dropped, summary, message);
            }
            Record::CallRequested { id, tool, arguments, at } => self.take_request(id, tool, arguments, *at),
            Record::CallStarted { id } => self.advance(id, Progress::Started),
            Record::CallAnnounced { id, arguments } | Record::CallRevised { id, arguments } => {
                self.take_shown_arguments(id, arguments);
            }
            Record::CallReturned { id, returned } => self.advance(id, Progress::Returned(Box::new(returned.clone()))),
            Record::CallFinished { id, returned } => self.take_result(id, returned),
            Record::Finished { ending, millis, as_replied } => {
                self.usage.duration_ms += millis;
                let answer = if *as_replied { self.replied_answer() } else { ending.answer.as_ref() };
                self.ending = Some(Ending { answer: answer.cloned(), ..ending.clone() });
                if ending.status == Status::Waiting {
                    self.list_approvals();
                    self.list_questions();
                }
            }
        }
    }

    fn apply_within(&mut self, id: &CallId, record: &Record) {
        let Some(child) = self.children.get_mut(id) else { return };
        let before = child.usage;
        child.apply_own(record);
        let after = child.usage;
        self.add_specialists_usage(before, after);
        if let Record::Finished { .. } = record {
            self.remember_task(id);
        }
    }

    fn open(&mut self, admission: &Admission) {
        self.take_oversight(&admission.oversight);
        let mut given = self.given.clone();
        given.variables.extend(admission.variables.clone());
        self.conversation.variables.extend(given.variables.clone());
        self.attachments.clone_from(&given.attachments);
        if let Task::Call { tool, arguments } = self.task.clone() {
            let call = ToolCall { id: sole_call().to_string(), name: tool, arguments };
            self.step.calls = vec![StepCall::new(call, None)];
            self.request.clear();
            self.phase = Phase::Calling;
            return;
        }
        if let Some(replacement) = &admission.request {
            self.request.clone_from(replacement);
        }
        self.plan.clone_from(&admission.plan);
        self.opening = [&[given.after(&self.request)][..], &admission.guidance].concat().join("\n\n");
        self.opening_at = self.conversation.messages.len();
        self.conversation.push(Message::User { text: self.opening.clone(), images: given.images() });
        self.phase = Phase::Thinking;
    }

    fn compact(&mut self, dropped: usize, summary: &str, message: &str) {
        let dropped = dropped.min(self.conversation.messages.len());
        // The message restates the request if that is dropped, and a summary cannot stand for its images.
        let images = if self.opening_at < dropped && self.compactions < 2 { self.given.images() } else { Vec::new() };
        self.conversation.messages.splice(..dropped, [Arc::new(Message::User { text: message.into(), images })]);
        self.conversation.summary = summary.to_owned();
        self.opening_at = (self.opening_at + 1).saturating_sub(dropped);
        self.compactions += 1;
        self.last_prompt = (0, 0);
    }
}
