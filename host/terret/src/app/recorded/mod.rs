//! An app under a recording. What it gets from outside is written there, or comes from there.

mod agent;
mod attach;
pub(crate) mod fingerprint;
mod tools;

use std::sync::Arc;

pub(super) use agent::RecordedAgent;
pub(crate) use attach::attach;
use terret_core::outside::Outside;
use terret_models::Tape;
pub(super) use tools::{RecordedTools, record_listing};

/// One app's part of a recording.
#[derive(Clone)]
pub(crate) struct Recorded {
    pub(super) tape: Arc<Tape>,
    /// Empty for the app itself, and otherwise such as `scout/`.
    prefix: String,
}

impl Recorded {
    /// `table` is such as `mcp`.
    pub(super) fn source(&self, table: &str, name: &str) -> Arc<dyn Outside> {
        self.tape.of_source(format!("{}{table}.{name}", self.prefix))
    }
}
