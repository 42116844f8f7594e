//! The statements of reminders.

use async_trait::async_trait;
use terret_core::reminder::{Reminder, ReminderFilter, ReminderStore};
use terret_core::store::StoreError;
use tokio_postgres::Row;

use super::pool::Parameters;
use super::{PostgresStore, storable};

const COLUMNS: &str = "id, owner, thread, run, due_at, prompt, untrusted";
const READY: &str = "due_at <= $2 AND NOT EXISTS (
    SELECT FROM terret.threads JOIN terret.runs ON (runs.app, runs.id) = (threads.app, latest_run)
    WHERE (threads.app, threads.owner, threads.id) = ($1, reminders.owner, reminders.thread)
        AND status IN ('running', 'waiting')
) ORDER BY due_at LIMIT $3";

impl PostgresStore {
    async fn list_reminders(&self, condition: &str, parameters: Parameters<'_>) -> Result<Vec<Reminder>, StoreError> {
        let statement = format!("SELECT {COLUMNS} FROM terret.reminders WHERE app = $1 AND {condition}");
        let reminder = |row: &Row| {
            Reminder::from_row((row.get(0), row.get(1), row.get(2), row.get(3), row.get(4), row.get(5), row.get(6)))
        };
        Ok(self.query(&statement, parameters).await?.iter().map(reminder).collect())
    }
}

#[async_trait]
impl ReminderStore for PostgresStore {
    async fn add_reminder(&self, reminder: Reminder, most: usize) -> Result<(), StoreError> {
        let Reminder { id, user, thread, run, at, prompt, untrusted, .. } = reminder;
        let row: Parameters<'_> = &[&id, &user, &thread, &run, &at, &storable(&prompt), &untrusted, &(most as i64)];
        self.query("SELECT terret.add_reminder($1, $2, $3, $4, $5, $6, $7, $8, $9)", row).await.map(drop)
    }

    async fn reminders(&self, filter: ReminderFilter) -> Result<Vec<Reminder>, StoreError> {
        match filter {
            ReminderFilter::OfUser(user) => {
                self.list_reminders("owner = $2 ORDER BY due_at, id", &[&storable(&user)]).await
            }
            ReminderFilter::OfTriggers => self.list_reminders("starts_with(owner, 'trigger:')", &[]).await,
            ReminderFilter::WithId(id) => self.list_reminders("id = $2", &[&storable(&id)]).await,
            ReminderFilter::Ready { by, limit } => self.list_reminders(READY, &[&by, &(limit as i64)]).await,
        }
    }

    async fn remove_reminder(&self, user: &str, id: &str) -> Result<bool, StoreError> {
        let statement = "DELETE FROM terret.reminders WHERE (app, owner, id) = ($1, $2, $3) RETURNING true";
        Ok(!self.query(statement, &[&storable(user), &storable(id)]).await?.is_empty())
    }
}
