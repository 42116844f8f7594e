//! Ends a run so that its thread stays usable: every call has a result, and there is a checkpoint.
//!
//! `driven_since` is when this process began to drive the run, if it did.

use std::time::Duration;

use terret_core::envelope::{Failure, code};
use terret_core::event::Status;
use terret_core::ids::CallId;
use terret_core::json;
use terret_core::store::Append;

use super::log::Journal;
use crate::gate::failures;
use crate::record::{Ending, Record, Returned};
use crate::state::{CallState, RunState, StepCall};
use crate::values::{PromptBudget, StoredValue};

impl Journal {
    /// Ends a run that nobody drives, with no agent at hand. No policy sees the calls that this cuts short.
    pub fn cancel(&mut self, now: Duration) {
        self.finish(&[], Ending::of(Status::Cancelled), None, now);
    }

    /// A run that only pauses leaves its calls open, and has no checkpoint.
    pub(crate) fn pause(&mut self, driven_since: Option<Duration>, now: Duration) {
        let record = Record::Finished {
            ending: Ending::of(Status::Waiting),
            millis: millis(driven_since, now),
            as_replied: false,
        };
        let notifications = self.notifications(Status::Waiting, now);
        self.append(&[], record, Append { status: Some(Status::Waiting), notifications, ..Append::default() });
    }

    /// Ends the agent at the end of `path`, and every specialist under it.
    pub(crate) fn finish(&mut self, path: &[CallId], ending: Ending, driven_since: Option<Duration>, now: Duration) {
        for (id, _) in self.state().at(path).unfinished_children() {
            self.finish(&[path, &[id]].concat(), Ending::of(Status::Cancelled), driven_since, now);
        }
        self.request_unseen_calls(path, now);
        self.close_open_calls(path, None, driven_since.is_some());
        let mut with = Append::default();
        // A specialist has no checkpoint, since its memory is in its caller's.
        if path.is_empty() {
            let blob = self.lineage.next_checkpoint(&self.state().checkpoint(&ending));
            self.checkpoint = Some(blob.hash.clone());
            with.status = Some(ending.status);
            with.notifications = self.notifications(ending.status, now);
            with.checkpoint = Some(blob.hash.clone());
            with.blobs.push(blob);
        }
        let as_replied = ending.answer.is_some() && ending.answer.as_ref() == self.state().at(path).replied_answer();
        let ending = if as_replied { Ending { answer: None, ..ending } } else { ending };
        self.append(path, Record::Finished { ending, millis: millis(driven_since, now), as_replied }, with);
    }

    /// Gives a result to each open call of an agent's, or only to those within one call.
    pub(crate) fn close_open_calls(&mut self, path: &[CallId], within: Option<&CallId>, was_driving: bool) {
        let state = self.state().at(path);
        let mut records = Vec::new();
        // The newest first, so that a script's calls end before the script does.
        for (id, call) in state.open_calls().into_iter().rev() {
            if within.is_some_and(|within| !id.is_within(within)) {
                continue;
            }
            let failure = cut_short(id, call, state, was_driving);
            let returned = Returned { ran: call.may_have_run(), ..Returned::failure(failure) };
            records.push(Record::CallFinished { id: id.clone(), returned });
        }
        records.into_iter().for_each(|record| self.append(path, record, Append::default()));
    }

    fn request_unseen_calls(&mut self, path: &[CallId], now: Duration) {
        let state = self.state().at(path);
        let unseen = state.pending().filter(|call| !state.calls.contains_key(&call.id));
        for call in unseen.map(StepCall::written).collect::<Vec<_>>() {
            let mut with = Append::default();
            let arguments = json::unwrap_arguments(&call.arguments).unwrap_or(call.arguments.into());
            let arguments = StoredValue::new(arguments, PromptBudget::RECORD, &mut with.blobs);
            let at = now.as_millis() as i64;
            self.append(path, Record::CallRequested { id: CallId::new(call.id), tool: call.name, arguments, at }, with);
        }
    }
}

fn cut_short(id: &CallId, call: &CallState, state: &RunState, was_driving: bool) -> Failure {
    let made_calls = state.calls.contains_key(&id.child(1)) || state.children.contains_key(id);
    let why = match (call.may_have_run(), was_driving) {
        (true, true) => "The run ended during this call, which may have taken effect.",
        (true, false) => return failures::interrupted(),
        (false, _) if made_calls => "The run ended during this call, whose own calls so far did happen.",
        (false, _) => "The run ended before this call did.",
    };
    Failure::new(code::CANCELLED, why)
}

fn millis(driven_since: Option<Duration>, now: Duration) -> u64 {
    driven_since.map_or(0, |since| now.saturating_sub(since).as_millis() as u64)
}
