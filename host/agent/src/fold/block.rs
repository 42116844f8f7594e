//! What the history keeps of a block of the code protocol.
//!
//! A small model copies what it sees. So a block that failed, or that repeats an earlier one, is not kept, and only
//! what it found out is. No reviewer is asked about it either: its report says more than a small reviewer does.

use serde_json::json;
use terret_core::envelope::code;
use terret_core::ids::CallId;
use terret_core::json::to_text;
use terret_core::model::{Message, ToolCall};

use crate::state::{Phase, RunState};
use crate::{output, prompts};

impl RunState {
    pub(super) fn close_block(&mut self) {
        let block = &self.step.calls[0];
        let Some(result) = self.result_of(&block.id) else { return };
        // A block has no report of its own if it died, or if a policy has changed its result.
        let report = block.report.clone().unwrap_or_else(|| match result {
            Ok(printed) => format!("Output:\n{}", to_text(&printed.shown).trim_end()),
            Err(failure) => format!("Error: {failure}"),
        });
        let has_failed = result.as_ref().is_err_and(|failure| failure.code != code::CANCELLED);
        // One that a limit cut short has done neither, and will go on when the run is resumed.
        let has_succeeded = result.is_ok();
        let call = block.written();
        let stand_in = block.stand_in.clone();
        self.failed_blocks = match (has_failed, &stand_in) {
            (false, _) => 0,
            // It found something new, so the model is not stuck.
            (true, Some(_)) => 1,
            (true, None) => self.failed_blocks + 1,
        };
        self.shows_findings = stand_in.is_some();
        let written = call.arguments_object();
        let written = written["code"].as_str().unwrap_or_default();
        if has_succeeded && !self.repeats_actions(written) {
            self.acting_block = self.step.has_started_calls.then(|| without_comments(written));
        }
        match stand_in {
            Some(code) => {
                let calls = vec![ToolCall { arguments: json!({"code": code}).to_string(), ..call.clone() }];
                self.replace_reply(Message::Assistant { text: String::new(), calls, reasoning: None });
                self.show_report(call, &report);
            }
            None if has_failed => self.tell_instead(&prompts::failed_block(&report, self.failed_blocks)),
            None if self.shows_nothing_new(&call, &report) => self.tell_instead(prompts::REPEATED_BLOCK.trim()),
            None => self.show_report(call, &report),
        }
        if let Some(advice) = self.step.advice.take() {
            self.conversation.push(advice);
        }
        if let Some(answer) = self.step.answer.clone() {
            self.phase = Phase::Answering { answer, checked: false };
        }
    }

    /// The code of this run's blocks that are still in the history, without the one that is being run.
    pub(crate) fn earlier_blocks(&self) -> Vec<String> {
        let earlier = self.conversation.messages.get(self.opening_at..self.step.place).unwrap_or_default();
        let calls = earlier.iter().flat_map(|message| match &**message {
            Message::Assistant { calls, .. } => calls.as_slice(),
            _ => &[],
        });
        calls.filter_map(|call| call.arguments_object()["code"].as_str().map(str::to_owned)).collect()
    }

    /// A small model may take a block's silence for a failure, and send the same block again.
    pub(crate) fn repeats_actions(&self, code: &str) -> bool {
        self.acting_block.as_ref().is_some_and(|earlier| *earlier == without_comments(code))
    }

    /// Whether this run has had the same block with the same outcome, and this one changed nothing outside.
    fn shows_nothing_new(&self, call: &ToolCall, report: &str) -> bool {
        let content = self.with_request(report);
        let is_same = |pair: &[std::sync::Arc<Message>]| match (&*pair[0], &*pair[1]) {
            (Message::Assistant { calls, .. }, Message::Tool { id, content: earlier, .. }) => {
                let has_same_outcome = *earlier == content || self.printed_the_same(id, &call.id);
                has_same_outcome && calls.iter().any(|earlier| earlier.arguments == call.arguments)
            }
            _ => false,
        };
        let this_run = self.conversation.messages.get(self.opening_at..).unwrap_or_default();
        !self.step.has_started_calls && self.step.answer.is_none() && this_run.windows(2).any(is_same)
    }

    /// Their reports may still differ, since only the first has samples of what its functions returned.
    fn printed_the_same(&self, first_id: &str, second_id: &str) -> bool {
        match (self.result_of(&CallId::new(first_id)), self.result_of(&CallId::new(second_id))) {
            (Some(Ok(first)), Some(Ok(second))) => first == second && first.shown != "",
            _ => false,
        }
    }

    pub(super) fn with_request(&self, text: &str) -> String {
        let citing = if self.step.has_passages { format!("\n{}", prompts::CITE.trim()) } else { String::new() };
        prompts::with_request(text, &self.request) + &citing + &output::reminder(self.output_schema())
    }

    fn show_report(&mut self, ToolCall { id, name, .. }: ToolCall, report: &str) {
        self.conversation.push(Message::Tool { id, name, content: self.with_request(report) });
    }

    fn tell_instead(&mut self, text: &str) {
        self.replace_reply(Message::user(self.with_request(text)));
    }

    fn replace_reply(&mut self, message: Message) {
        self.conversation.messages.truncate(self.step.place);
        self.conversation.push(message);
    }
}

fn without_comments(code: &str) -> String {
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    code.lines().filter(is_code).collect::<Vec<_>>().join("\n")
}
