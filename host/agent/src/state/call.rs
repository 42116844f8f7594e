//! What the journal says of one call.

use serde_json::Value;
use terret_core::envelope::Failure;
use terret_core::event::Approval;
use terret_core::remote::RemoteTask;

use crate::record::Returned;
use crate::values::StoredValue;

/// At this many failures in a row, the harness steps in.
pub(crate) const PATIENCE: u32 = 3;

#[derive(Debug, PartialEq)]
pub(crate) struct CallState {
    pub(crate) tool: String,
    pub(crate) arguments: StoredValue,
    /// The arguments as events show them. Absent until its policies have seen them.
    pub(crate) announced: Option<StoredValue>,
    /// The arguments that the requester put in place of its own, on approving it.
    pub(crate) edited: Option<Value>,
    /// When it reached the gate, in milliseconds since 1970.
    pub(crate) at: i64,
    /// Its place among the run's records.
    pub(crate) seq: u64,
    pub(crate) progress: Progress,
    pub(crate) remote: Option<RemoteCall>,
    /// It may change something, and has been set going.
    pub(crate) was_started: bool,
    /// Its run ended before its tool began.
    pub(crate) was_closed_unrun: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Progress {
    Requested,
    /// Its tool may have changed something.
    Started,
    /// Its policies have yet to see what came of it.
    Returned(Box<Returned>),
    Finished(Result<StoredValue, Failure>),
}

impl CallState {
    /// Of a call that has no result yet.
    pub(crate) fn may_have_run(&self) -> bool {
        match &self.progress {
            Progress::Returned(returned) => returned.ran,
            progress => *progress == Progress::Started,
        }
    }

    pub(crate) fn result(&self) -> Option<&Result<StoredValue, Failure>> {
        match &self.progress {
            Progress::Finished(result) => Some(result),
            _ => None,
        }
    }

    pub(crate) fn has_failed_with(&self, code: &str) -> bool {
        matches!(self.result(), Some(Err(failure)) if failure.code == code)
    }
}

/// A call's dealings with a remote specialist.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RemoteCall {
    pub(crate) task: RemoteTask,
    /// What it waits for.
    pub(crate) approvals: Vec<Approval>,
    /// How often it has waited.
    pub(crate) round: u32,
}

/// The planner's own calls that have failed in a row, all of one tool.
#[derive(Debug, PartialEq)]
pub(crate) struct Streak {
    pub(crate) tool: String,
    pub(crate) arguments: StoredValue,
    pub(crate) failure: Failure,
    pub(crate) same_arguments: u32,
    pub(crate) same_error: u32,
}
