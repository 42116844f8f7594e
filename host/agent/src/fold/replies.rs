//! The part of the fold that takes in what the model said, as the planner or as a reviewer.

use serde_json::Value;
use terret_core::event::Status;
use terret_core::json;
use terret_core::model::{Message, Purpose, Tokens};

use crate::conversation::Conversation;
use crate::record::{Ending, Opinion, Reply};
use crate::settings::Mode;
use crate::state::{Phase, RunState, Step, StepCall};
use crate::values::StoredValue;
use crate::{output, prompts};

impl RunState {
    /// The thread as a run that ends so leaves it.
    pub(crate) fn checkpoint(&self, ending: &Ending) -> Conversation {
        let mut conversation = self.conversation.clone();
        if let Some(answer) = ending.answer.as_ref().filter(|_| self.phase != Phase::Admitting) {
            conversation.push(as_message(answer));
        }
        // An image that the provider refuses would otherwise fail every later run of the thread.
        if ending.status == Status::Failed {
            conversation.drop_unseen_images();
        }
        conversation
    }

    /// The text of the last reply, if that is the answer.
    pub(crate) fn replied_answer(&self) -> Option<&StoredValue> {
        match &self.phase {
            Phase::Answering { answer, .. } if self.step.answer.is_none() && !self.step.has_fitted => Some(answer),
            _ => None,
        }
    }

    pub(super) fn count(&mut self, purpose: Purpose) {
        *self.replies.entry(purpose).or_default() += 1;
    }

    /// They may be a specialist's.
    pub(super) fn count_tokens(&mut self, tokens: &Tokens) {
        self.usage.input_tokens = self.usage.input_tokens.saturating_add(tokens.input);
        self.usage.cached_tokens = self.usage.cached_tokens.saturating_add(tokens.cached);
        self.usage.output_tokens = self.usage.output_tokens.saturating_add(tokens.output);
        self.spending.add(tokens);
        self.usage.cost = self.spending.total();
    }

    pub(super) fn take_reply(&mut self, reply: &Reply) {
        let Reply { text, calls, reasoning, cut_off, tokens, is_code, sent_back } = reply;
        self.count(Purpose::Step);
        self.usage.steps += 1;
        self.compactions = 0;
        self.last_prompt = (tokens.input as usize, self.conversation.messages.len());
        self.step = Step { is_code: *is_code, place: self.conversation.messages.len(), ..Step::default() };
        if *cut_off || (calls.is_empty() && text.trim().is_empty()) {
            self.stumbles += 1;
            self.phase = Phase::Stumbled { cut_off: *cut_off };
            return;
        }
        self.stumbles = 0;
        if let Some(told) = sent_back {
            self.sent_back.push(told.clone());
            self.conversation.push(Message::assistant(text));
            self.conversation.push(Message::user(self.with_request(told)));
            return;
        }
        if calls.is_empty() {
            self.phase = Phase::Answering { answer: StoredValue::inline(Value::String(text.clone())), checked: false };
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

    pub(super) fn take_misfit(&mut self, faults: &str) {
        // A script's answer is in the history already, as its code.
        if let Some(answer) = self.replied_answer() {
            self.conversation.push(as_message(answer));
        }
        self.conversation.push(Message::user(prompts::misfit(faults) + &output::reminder(self.output_schema())));
        self.misfits += 1;
        self.step = Step::default();
        self.phase = Phase::Thinking;
    }

    pub(super) fn take_opinion(&mut self, opinion: Opinion, text: &str) {
        let advice =
            matches!(opinion, Opinion::Objected | Opinion::Advised).then(|| Message::user(prompts::advice(text)));
        // A check that is no clear objection is worth one more try, and no more. Under the code protocol it is worth
        // none: from a small model it is usually praise, which that model then gives as its answer.
        let is_worth_a_try = self.replies_for(Purpose::Check) == 1 && !self.step.is_code;
        match (std::mem::take(&mut self.phase), advice) {
            (Phase::Reviewing, advice) => {
                self.phase = Phase::Calling;
                match opinion {
                    Opinion::Objected => self.step.objection = Some(text.to_owned()),
                    _ => self.step.advice = advice,
                }
            }
            (Phase::Answering { answer, .. }, Some(advice)) if opinion == Opinion::Objected || is_worth_a_try => {
                self.conversation.push(as_message(&answer));
                self.conversation.push(advice);
                self.step = Step::default();
            }
            (Phase::Answering { answer, .. }, _) => self.phase = Phase::Answering { answer, checked: true },
            (_, advice) => {
                self.step.wants_reflection = false;
                if let Some(advice) = advice {
                    self.conversation.push(advice);
                }
            }
        }
    }
}

/// An answer as history keeps it. A large value stays a preview there.
pub(super) fn as_message(answer: &StoredValue) -> Message {
    Message::assistant(json::to_text(&answer.shown))
}
