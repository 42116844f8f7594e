//! Lets a script that a limit stopped go on when its run is resumed.
//!
//! The run's end gave the script a result, and a call has only one. So a new call takes its place, and is replayed
//! against the calls that the old one made.

use std::collections::HashSet;
use std::sync::Arc;

use terret_core::envelope::code;
use terret_core::ids::CallId;
use terret_core::model::Message;
use terret_core::tool::RUN_PYTHON;

use crate::state::{Phase, RunState, StepCall};

impl RunState {
    /// Pairs of an old id and a new one: the last step's script that was cut short, and the calls that came after it.
    pub(crate) fn calls_to_continue(&self) -> Vec<(CallId, CallId)> {
        let is_script = |id: &CallId| {
            self.calls.get(id).is_some_and(|call| call.tool == RUN_PYTHON && call.has_failed_with(code::CANCELLED))
        };
        if self.step.answer.is_some() || self.phase != Phase::Thinking || self.is_direct() {
            return Vec::new();
        }
        let ids = self.step.calls.iter().map(|call| &call.id).skip_while(|id| !is_script(id));
        let mut taken = HashSet::new();
        ids.filter(|id| self.never_ran(id)).map(|id| (id.clone(), self.free_call_id("", &mut taken))).collect()
    }

    /// Whether the run's end closed a call before its tool or its specialist had begun.
    fn never_ran(&self, id: &CallId) -> bool {
        self.calls.get(id).is_some_and(|call| call.was_closed_unrun) && !self.children.contains_key(id)
    }

    /// The history loses the results that the run's end gave, and has the step as it was asked.
    pub(super) fn take_continuation(&mut self, calls: &[(CallId, CallId)]) {
        for (old, new) in calls {
            self.continues.insert(new.clone(), old.clone());
            for call in self.step.calls.iter_mut().filter(|call| call.id == *old) {
                call.id.clone_from(new);
            }
        }
        self.conversation.messages.truncate(self.step.place + 1);
        if let Some(Message::Assistant { calls, .. }) = self.conversation.messages.last_mut().map(Arc::make_mut) {
            *calls = self.step.calls.iter().map(StepCall::written).collect();
        }
        self.streak = None;
        self.step.wants_reflection = false;
        self.phase = Phase::Calling;
    }

    /// A script, and then those that it has taken over from.
    pub(crate) fn with_forerunners<'a>(&'a self, script: &'a CallId) -> impl Iterator<Item = &'a CallId> {
        std::iter::successors(Some(script), |id| self.continues.get(*id))
    }

    /// The id of a script's call by its number, which is a forerunner's id if that one has made the call.
    pub(crate) fn id_within(&self, script: &CallId, number: usize) -> CallId {
        let mut ids = self.with_forerunners(script).map(|script| script.child(number));
        let made = ids.find(|id| self.calls.contains_key(id) && !self.never_ran(id));
        made.unwrap_or_else(|| script.child(number))
    }
}
