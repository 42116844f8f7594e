//! A person's reply to a run that waits.

use terret_core::ids::ApprovalId;

use crate::journal::Journal;
use crate::record::Record;
use crate::request::Refusal;
use crate::state::RunState;

/// A person's answer to what a run is waiting for.
#[derive(Clone, Debug)]
pub struct Decision {
    approves: bool,
    reason: Option<String>,
    only: Option<String>,
    message: Option<String>,
}

impl Decision {
    /// Approves all that the run has listed.
    pub fn approve() -> Self {
        Self::new(true, None)
    }

    /// Denies all that the run has listed. The planner is told, and goes on.
    pub fn deny() -> Self {
        Self::new(false, None)
    }

    /// Approves or denies all that the run has listed, with a reason or without.
    pub fn new(approves: bool, reason: Option<String>) -> Self {
        Self { approves, reason: reason.filter(|reason| !reason.trim().is_empty()), only: None, message: None }
    }

    /// Says why.
    #[must_use]
    pub fn reason(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    /// Covers only the approval with this id.
    #[must_use]
    pub fn only(self, id: impl Into<String>) -> Self {
        Self { only: Some(id.into()), ..self }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn in_message(self, id: Option<String>) -> Self {
        Self { message: id, ..self }
    }

    /// Nobody can decide on what they were never shown, so only listed approvals count.
    fn covered(&self, state: &RunState) -> Result<Vec<ApprovalId>, Refusal> {
        let run = &state.run;
        let listed: Vec<_> = state.pending_approvals().filter(|asked| asked.listed).map(|asked| asked.id()).collect();
        if listed.is_empty() {
            let why = format!("run {run} has listed nothing to decide; resume it without a decision");
            return Err(Refusal::Invalid(why));
        }
        let Some(only) = self.only.as_ref().map(ApprovalId::new) else { return Ok(listed) };
        if listed.contains(&only) {
            return Ok(vec![only]);
        }
        let listed: Vec<_> = listed.iter().map(ApprovalId::as_str).collect();
        Err(Refusal::Invalid(format!("run {run} does not wait for `{only}`, but for {}", listed.join(", "))))
    }
}

/// Decisions that have been checked against what a run waits for.
pub struct Decisions(Vec<Record>);

impl Decisions {
    pub fn check(decisions: &[Decision], journal: &Journal) -> Result<Self, Refusal> {
        let mut records = Vec::new();
        for decision in decisions {
            let record = |id| Record::Decided {
                id,
                approved: decision.approves,
                reason: decision.reason.clone(),
                message: decision.message.clone(),
            };
            records.extend(decision.covered(journal.state())?.into_iter().map(record));
        }
        Ok(Self(records))
    }

    pub(crate) fn into_records(self) -> Vec<Record> {
        self.0
    }
}
