//! Judges a run from outside: by its stored events and the effects that it began, and never by its own state.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;
use terret_core::envelope::Envelope;
use terret_core::event::{Approval, Event, EventKind, Status};
use terret_core::model::{Message, ModelRequest};

use super::app::{PAY, PUT, READ, SCREEN};

#[derive(Default)]
pub(super) struct Audit {
    events: u64,
    calls: HashMap<String, Call>,
    approvals: HashMap<String, Approval>,
    /// Whether each has been answered.
    questions: HashMap<String, bool>,
    tickets_run: HashSet<u64>,
    pub(super) happenings: BTreeSet<String>,
}

#[derive(Default)]
struct Call {
    shown_arguments: Option<Value>,
    /// What the custom policy decided of the call.
    verdict: Option<String>,
    /// The policy changed, and was asked again after the call had been shown.
    was_screened_again: bool,
    approved_arguments: Option<Value>,
    has_changed_something: bool,
    has_result: bool,
}

impl Audit {
    pub(super) fn note(&mut self, happening: impl Into<String>) {
        self.happenings.insert(happening.into());
    }

    pub(super) fn stored(&mut self, event: Event) {
        self.events += 1;
        assert_eq!(event.seq, Some(self.events), "events are numbered without a gap");
        match event.kind {
            EventKind::ToolCall { id, arguments, .. } => {
                let earlier = self.calls.entry(id.clone()).or_default().shown_arguments.replace(arguments);
                assert!(earlier.is_none(), "{id} is shown twice");
            }
            EventKind::Policy { policy, stage, decision, call: Some(id), .. }
                if policy == SCREEN && stage == "tool-call" =>
            {
                let call = self.calls.entry(id).or_default();
                call.was_screened_again |= call.shown_arguments.is_some();
                call.verdict = Some(decision);
            }
            EventKind::ApprovalRequested(approval) => {
                assert!(self.approvals.insert(approval.id.clone(), approval).is_none(), "an id is used twice");
            }
            EventKind::ApprovalDecided { id, approved: true, .. } => {
                if let Approval { call: Some(call), arguments, stage, .. } = &self.approvals[&id]
                    && stage == "tool-call"
                {
                    self.calls.entry(call.clone()).or_default().approved_arguments.clone_from(arguments);
                }
            }
            EventKind::QuestionAsked(question) => {
                assert!(self.questions.insert(question.id, false).is_none(), "an id is used twice");
            }
            EventKind::QuestionAnswered { id } => {
                assert_eq!(self.questions.insert(id, true), Some(false), "a question is answered once");
                self.note("a question was answered");
            }
            EventKind::ToolResult { id, result, .. } => self.take_result(&id, result),
            EventKind::RunFinished(outcome) if outcome.status == Status::Waiting => {
                assert!(outcome.approvals.len() + outcome.questions.len() > 0, "the run waits for nobody");
            }
            EventKind::RunFinished(outcome) => {
                for (id, call) in &self.calls {
                    assert!(call.has_result, "{id} is lost");
                }
                self.note(format!("an ending: {}", outcome.status.as_str()));
            }
            _ => {}
        }
    }

    fn take_result(&mut self, id: &str, result: Envelope) {
        let call = self.calls.get_mut(id).filter(|call| call.shown_arguments.is_some());
        let call = call.unwrap_or_else(|| panic!("{id} has a result, and was never shown"));
        assert!(!std::mem::replace(&mut call.has_result, true), "{id} has two results");
        let Envelope::Failed(failure) = result else { return };
        let says_it_never_ran = failure.code == "denied" || failure.error.contains("before this call");
        assert!(!(call.has_changed_something && says_it_never_ran), "{id} ran, but its result is: {failure}");
        self.note(format!("a result: {}", failure.code));
    }

    /// `is_synced` says whether all that is stored would survive a power cut.
    pub(super) fn tool_began(&mut self, id: &str, tool: &str, arguments: &Value, is_synced: bool) {
        let call = self.calls.get_mut(id).unwrap_or_else(|| panic!("{id} runs, and is not in the journal"));
        let verdict = call.verdict.clone().unwrap_or_else(|| panic!("{id} runs unscreened"));
        assert_ne!(verdict, "denied", "{id} runs though it was denied");
        assert!(!call.has_result, "{id} runs after its result");
        let was_screened_again = call.was_screened_again;
        assert!(
            was_screened_again || call.shown_arguments.as_ref() == Some(arguments),
            "{id} runs with other arguments"
        );
        assert_eq!(arguments.get("replaced").is_some(), verdict == "replaced", "{id} does not follow its last verdict");
        let needs_approval = tool == PAY || verdict == "asked";
        assert!(!needs_approval || call.approved_arguments.as_ref() == Some(arguments), "{id} runs unapproved");
        assert!(tool == READ || is_synced, "{id} runs before its start is on disk");
        call.has_changed_something = tool != READ;
        let is_first_time = self.tickets_run.insert(arguments["ticket"].as_u64().expect("arguments fit their schema"));
        assert!(is_first_time || [READ, PUT].contains(&tool), "{id} is done twice");
        let kinds = [
            (true, "a call ran"),
            (id.rsplit('/').next().is_some_and(|last| last.parse::<u32>().is_ok()), "a script's call ran"),
            (id.contains("/call_"), "a specialist's call ran"),
            (needs_approval, "an approved call ran"),
            (verdict == "replaced", "a replaced call ran"),
            (was_screened_again, "a call ran under a changed policy"),
            (!is_first_time, "a repeatable call ran again"),
        ];
        kinds.into_iter().filter(|(is_so, _)| *is_so).for_each(|(_, kind)| self.note(kind));
    }
}

/// Providers refuse a history in which a call is not followed by its result.
pub(super) fn check_history(request: &ModelRequest) {
    let mut unanswered = Vec::new();
    for message in &request.messages {
        match &**message {
            Message::Tool { id, .. } => assert_eq!(unanswered.pop(), Some(id), "a result has no call"),
            other => {
                assert!(unanswered.is_empty(), "the history has no result for {unanswered:?}");
                if let Message::Assistant { calls, .. } = other {
                    unanswered.extend(calls.iter().rev().map(|call| &call.id));
                }
            }
        }
    }
    assert!(unanswered.is_empty(), "the history has no result for {unanswered:?}");
}
