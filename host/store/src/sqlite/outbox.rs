//! The SQL of notifications.

use async_trait::async_trait;
use rusqlite::Params;
use terret_core::outbox::{Lease, Notification, OutboxStore};
use terret_core::store::StoreError;

use super::SqliteStore;

const COLUMNS: &str = "id, target, run, seq, queued_at, attempts, next_attempt_at, error";

impl SqliteStore {
    async fn read_outbox(
        &self,
        statement: String,
        parameters: impl Params + Send + 'static,
    ) -> Result<Vec<Notification>, StoreError> {
        self.database
            .work(move |connection, _| {
                let mut query = connection.prepare_cached(&statement)?;
                let rows = query.query_map(parameters, |row| row.try_into().map(Notification::from_row))?;
                Ok(rows.collect::<Result<_, _>>()?)
            })
            .await
    }

    async fn change_outbox(
        &self,
        statement: &'static str,
        parameters: impl Params + Send + 'static,
    ) -> Result<usize, StoreError> {
        self.database.work(move |connection, _| Ok(connection.prepare_cached(statement)?.execute(parameters)?)).await
    }
}

#[async_trait]
impl OutboxStore for SqliteStore {
    async fn notifications(&self, limit: usize) -> Result<Vec<Notification>, StoreError> {
        let statement = format!("SELECT {COLUMNS} FROM outbox ORDER BY queued_at, id LIMIT ?");
        self.read_outbox(statement, [i64::try_from(limit).unwrap_or(i64::MAX)]).await
    }

    async fn targets_due(&self, now: i64) -> Result<Vec<String>, StoreError> {
        self.database
            .work(move |connection, _| {
                let mut query =
                    connection.prepare_cached("SELECT DISTINCT target FROM outbox WHERE next_attempt_at <= ?")?;
                Ok(query.query_map([now], |row| row.get(0))?.collect::<Result<_, _>>()?)
            })
            .await
    }

    async fn lease_notifications(&self, lease: Lease) -> Result<Vec<Notification>, StoreError> {
        let statement = format!(
            "UPDATE outbox SET next_attempt_at = ?4, attempts = attempts + 1 WHERE id IN (
                 SELECT id FROM outbox WHERE target = ?1 AND run = coalesce(?2, run) AND next_attempt_at <= ?3
                 ORDER BY next_attempt_at LIMIT ?5
             ) RETURNING {COLUMNS}"
        );
        self.read_outbox(statement, (lease.target, lease.run, lease.now, lease.until, lease.limit as i64)).await
    }

    async fn mark_delivered(&self, id: &str) -> Result<(), StoreError> {
        self.change_outbox("DELETE FROM outbox WHERE id = ?", [id.to_owned()]).await.map(drop)
    }

    async fn mark_failed(&self, id: &str, error: &str, next_attempt_at: Option<i64>) -> Result<(), StoreError> {
        let statement = "UPDATE outbox SET error = ?, next_attempt_at = ? WHERE id = ?";
        self.change_outbox(statement, (error.to_owned(), next_attempt_at, id.to_owned())).await.map(drop)
    }

    async fn remove_failed(&self) -> Result<u64, StoreError> {
        Ok(self.change_outbox("DELETE FROM outbox WHERE next_attempt_at IS NULL", ()).await? as u64)
    }

    async fn requeue_failed(&self, now: i64) -> Result<u64, StoreError> {
        let statement =
            "UPDATE outbox SET queued_at = ?1, next_attempt_at = ?1, attempts = 0 WHERE next_attempt_at IS NULL";
        Ok(self.change_outbox(statement, [now]).await? as u64)
    }
}
