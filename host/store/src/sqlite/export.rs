//! Reads a whole store, as of one moment, for another to take in.

use terret_core::event::Status;
use terret_core::store::{RunQuery, StoreError};
use tokio::sync::mpsc::Sender;

use super::SqliteStore;
use super::error::SqliteError;
use super::queries::{self, LAST_SEQ};
use crate::transfer::{Batch, Table};

const BATCH_BYTES: usize = 1 << 20;

impl SqliteStore {
    /// Stops early, with no error of its own, if the receiver has gone.
    pub(crate) async fn export(&self, batches: Sender<Batch>) -> Result<(), StoreError> {
        self.database
            .work(move |connection, database| {
                let snapshot = connection.transaction()?;
                if queries::runs(&snapshot, &database.locks, &RunQuery::newest(usize::MAX))?
                    .iter()
                    .any(|run| run.status == Status::Running)
                {
                    return Err(SqliteError::Other(
                        "a run is in progress; stop the programs that use it, then copy it".into(),
                    ));
                }
                for table in Table::ALL {
                    let mut query = snapshot.prepare(&select(table))?;
                    let empty = Batch { table, columns: vec![Vec::new(); query.column_count()] };
                    let mut rows = query.query([])?;
                    let mut batch = empty.clone();
                    let mut bytes = 0;
                    while let Some(row) = rows.next()? {
                        for (place, column) in batch.columns.iter_mut().enumerate() {
                            let cell: Option<String> = row.get(place)?;
                            bytes += cell.as_ref().map_or(0, String::len);
                            column.push(cell);
                        }
                        if bytes > BATCH_BYTES {
                            bytes = 0;
                            if batches.blocking_send(std::mem::replace(&mut batch, empty.clone())).is_err() {
                                return Ok(());
                            }
                        }
                    }
                    let _ = batches.blocking_send(batch);
                }
                Ok(())
            })
            .await
    }
}

fn select(table: Table) -> String {
    match table {
        Table::Threads => "SELECT owner, id, latest_run, checkpoint, title FROM threads".into(),
        Table::Runs => format!(
            "SELECT id, owner, thread, status, direct || '', input, started_at || '', {LAST_SEQ} || '',
                    is_unlisted || ''
             FROM runs ORDER BY number"
        ),
        Table::Records => {
            "SELECT id, (place & 0xffffffff) || '', body FROM records JOIN runs ON number = place >> 32".into()
        }
        Table::Blobs => "SELECT owner, thread, hash, json FROM blobs".into(),
        Table::State => "SELECT scope, plugin, key, value FROM plugin_state".into(),
        // Their vectors are computed again when they are needed.
        Table::Facts => "SELECT owner, id, fact, created_at || '', untrusted || '' FROM facts".into(),
        Table::Firings => "SELECT run, source, described FROM firings ORDER BY number".into(),
        Table::Schedules => "SELECT name, timing, settled_until || '' FROM schedules".into(),
        Table::Reminders => "SELECT id, owner, thread, run, due_at || '', prompt, untrusted || '' FROM reminders".into(),
        Table::Outbox => {
            "SELECT id, target, run, seq || '', queued_at || '', attempts || '', next_attempt_at || '', error FROM outbox"
                .into()
        }
        Table::Approvals => "SELECT key, owner, thread, is_waiting || '', approvers, requesters, expires_at || '',
                                    decided_at || '', listed, is_unattended || ''
                             FROM approvals ORDER BY number"
            .into(),
    }
}
