//! Where a specialist stands in its run.

use terret_core::event::{Event, EventKind};
use terret_core::ids::CallId;

/// The call that a specialist works for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Delegation {
    pub(crate) agent: String,
    /// The delegating call's id, as events give it.
    pub(crate) within: CallId,
    /// Its name in recordings, such as `scout#2/maps`: the same in every replay, however delegations interleave.
    pub(crate) agent_path: String,
    /// Begins the ids of its approvals and questions.
    pub(crate) approval_prefix: String,
    /// A script made this delegation, or one above it.
    pub(crate) is_under_a_script: bool,
}

impl Delegation {
    /// An event that says which specialist it happened in, if any.
    pub(crate) fn event(delegation: Option<&Self>, kind: EventKind) -> Event {
        let mut event = Event::new(kind, None);
        let Some(delegation) = delegation else { return event };
        event.within = Some(delegation.within.to_string());
        // These have a field of that name already.
        if !matches!(event.kind, EventKind::ApprovalRequested(_) | EventKind::QuestionAsked(_)) {
            event.agent = Some(delegation.agent.clone());
        }
        event
    }
}
