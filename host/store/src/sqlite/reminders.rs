//! The SQL of reminders.

use async_trait::async_trait;
use rusqlite::{Connection, Params};
use terret_core::reminder::{Reminder, ReminderFilter, ReminderStore};
use terret_core::store::StoreError;

use super::SqliteStore;
use super::error::SqliteError;

const ADD: &str = "INSERT OR IGNORE INTO reminders SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7
                   WHERE (SELECT count(*) FROM reminders WHERE owner = ?2) < ?8";
const READY: &str = "due_at <= ? AND NOT EXISTS (
    SELECT 1 FROM threads JOIN runs ON runs.id = latest_run
    WHERE (threads.owner, threads.id) = (reminders.owner, reminders.thread) AND status IN ('running', 'waiting')
) ORDER BY due_at LIMIT ?";

fn list(connection: &Connection, condition: &str, parameters: impl Params) -> Result<Vec<Reminder>, SqliteError> {
    let statement =
        format!("SELECT id, owner, thread, run, due_at, prompt, untrusted FROM reminders WHERE {condition}");
    let mut query = connection.prepare_cached(&statement)?;
    Ok(query.query_map(parameters, |row| row.try_into().map(Reminder::from_row))?.collect::<Result<_, _>>()?)
}

#[async_trait]
impl ReminderStore for SqliteStore {
    async fn add_reminder(&self, reminder: Reminder, most: usize) -> Result<(), StoreError> {
        let Reminder { id, user, thread, run, at, prompt, untrusted, .. } = reminder;
        let row = (id, user, thread, run, at, prompt, untrusted, most as i64);
        self.database.work(move |connection, _| Ok(connection.execute(ADD, row).map(drop)?)).await
    }

    async fn reminders(&self, filter: ReminderFilter) -> Result<Vec<Reminder>, StoreError> {
        self.database
            .work(move |connection, _| match filter {
                ReminderFilter::OfUser(user) => list(connection, "owner = ? ORDER BY due_at, id", [user]),
                ReminderFilter::OfTriggers => list(connection, "owner GLOB 'trigger:*'", []),
                ReminderFilter::WithId(id) => list(connection, "id = ?", [id]),
                ReminderFilter::Ready { by, limit } => list(connection, READY, [by, limit as i64]),
            })
            .await
    }

    async fn remove_reminder(&self, user: &str, id: &str) -> Result<bool, StoreError> {
        const REMOVE: &str = "DELETE FROM reminders WHERE owner = ? AND id = ?";
        let key = [user.to_owned(), id.to_owned()];
        self.database.work(move |connection, _| Ok(connection.execute(REMOVE, key)? > 0)).await
    }
}
