//! Who is told that a run has ended or paused. The rows are committed with that record, so no crash loses one.

use std::collections::BTreeSet;
use std::time::Duration;

use terret_core::event::Status;
use terret_core::outbox::NewNotification;

use super::log::Journal;
use crate::values::short_hash;

impl Journal {
    /// For the record that is about to be appended.
    pub(super) fn notifications(&self, status: Status, now: Duration) -> Vec<NewNotification> {
        let state = self.state();
        if status == Status::Waiting && !self.waits_for_something_new() {
            return Vec::new();
        }
        let by_status = self.listeners.iter().filter(|(_, statuses)| statuses.contains(&status));
        let targets = BTreeSet::from_iter(by_status.map(|(target, _)| target).chain(&state.notify));
        let queued_at = now.as_millis() as i64;
        let notification = |target: &String| NewNotification {
            // The time is in it because the id of a deleted run can be used again.
            id: format!("msg_{}", short_hash(&format!("{}/{}/{queued_at}/{target}", state.run, state.seq))),
            target: target.clone(),
            queued_at,
        };
        targets.into_iter().map(notification).collect()
    }

    /// A run pauses again after each of several approvals is decided, and that is no news.
    fn waits_for_something_new(&self) -> bool {
        let state = self.state();
        state.pending_approvals().any(|asked| !asked.listed) || state.pending_questions().iter().any(|put| !put.listed)
    }
}
