//! Moves an app's history from SQLite to PostgreSQL: all of it, or none.

use terret_core::store::StoreError;

use crate::{PostgresStore, SqliteStore};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Table {
    Threads,
    Runs,
    Records,
    Blobs,
    State,
    Approvals,
    Facts,
    Firings,
    Schedules,
    Reminders,
    Outbox,
}

impl Table {
    /// Each refers only to those before it.
    pub(crate) const ALL: [Self; 11] = [
        Self::Threads,
        Self::Runs,
        Self::Records,
        Self::Blobs,
        Self::State,
        Self::Approvals,
        Self::Facts,
        Self::Firings,
        Self::Schedules,
        Self::Reminders,
        Self::Outbox,
    ];
}

/// Some rows of a table, by column and as text.
#[derive(Clone)]
pub(crate) struct Batch {
    pub(crate) table: Table,
    pub(crate) columns: Vec<Vec<Option<String>>>,
}

/// Gives the number of runs. The file is left as it is.
pub async fn copy(from: &SqliteStore, to: &PostgresStore) -> Result<u64, StoreError> {
    let (sender, batches) = tokio::sync::mpsc::channel(2);
    to.import(batches, from.export(sender)).await
}
