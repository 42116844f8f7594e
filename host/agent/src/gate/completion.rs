//! All that is committed when a call ends.

use terret_core::store::Blob;
use terret_core::tool::ToolOutcome;

use crate::record::Changes;

pub(crate) struct Completion {
    pub(crate) outcome: ToolOutcome,
    pub(crate) changes: Changes,
    /// The large values in `changes`.
    pub(crate) blobs: Vec<Blob>,
}

impl<T: Into<ToolOutcome>> From<T> for Completion {
    fn from(outcome: T) -> Self {
        Self { outcome: outcome.into(), changes: Changes::default(), blobs: Vec::new() }
    }
}
