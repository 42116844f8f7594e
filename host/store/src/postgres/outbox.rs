//! The statements of notifications.

use async_trait::async_trait;
use terret_core::outbox::{Lease, Notification, OutboxStore};
use terret_core::store::StoreError;
use tokio_postgres::Row;

use super::pool::Parameters;
use super::{PostgresStore, storable};

const COLUMNS: &str = "id, target, run, seq, queued_at, attempts, next_attempt_at, error";

fn notification(row: &Row) -> Notification {
    let columns = (row.get(0), row.get(1), row.get(2), row.get(3), row.get(4), row.get(5), row.get(6), row.get(7));
    Notification::from_row(columns)
}

#[async_trait]
impl OutboxStore for PostgresStore {
    async fn notifications(&self, limit: usize) -> Result<Vec<Notification>, StoreError> {
        let statement = format!("SELECT {COLUMNS} FROM terret.outbox WHERE app = $1 ORDER BY queued_at, id LIMIT $2");
        Ok(self.query(&statement, &[&i64::try_from(limit).ok()]).await?.iter().map(notification).collect())
    }

    async fn targets_due(&self, now: i64) -> Result<Vec<String>, StoreError> {
        let statement = "SELECT DISTINCT target FROM terret.outbox WHERE app = $1 AND next_attempt_at <= $2";
        Ok(self.query(statement, &[&now]).await?.iter().map(|row| row.get(0)).collect())
    }

    async fn lease_notifications(&self, lease: Lease) -> Result<Vec<Notification>, StoreError> {
        let statement = format!(
            "WITH due (taken) AS MATERIALIZED (
                 SELECT id FROM terret.outbox
                 WHERE (app, target) = ($1, $2) AND run = coalesce($3, run) AND next_attempt_at <= $4
                 ORDER BY next_attempt_at LIMIT $6 FOR UPDATE SKIP LOCKED
             )
             UPDATE terret.outbox SET next_attempt_at = $5, attempts = attempts + 1
             FROM due WHERE (app, id) = ($1, taken) RETURNING {COLUMNS}"
        );
        let parameters: Parameters<'_> = &[&lease.target, &lease.run, &lease.now, &lease.until, &(lease.limit as i64)];
        Ok(self.query(&statement, parameters).await?.iter().map(notification).collect())
    }

    async fn mark_delivered(&self, id: &str) -> Result<(), StoreError> {
        self.query("DELETE FROM terret.outbox WHERE (app, id) = ($1, $2)", &[&id]).await.map(drop)
    }

    async fn mark_failed(&self, id: &str, error: &str, next_attempt_at: Option<i64>) -> Result<(), StoreError> {
        let statement = "UPDATE terret.outbox SET error = $3, next_attempt_at = $4 WHERE (app, id) = ($1, $2)";
        self.query(statement, &[&id, &storable(error), &next_attempt_at]).await.map(drop)
    }

    async fn remove_failed(&self) -> Result<u64, StoreError> {
        let statement = "DELETE FROM terret.outbox WHERE app = $1 AND next_attempt_at IS NULL RETURNING true";
        Ok(self.query(statement, &[]).await?.len() as u64)
    }

    async fn requeue_failed(&self, now: i64) -> Result<u64, StoreError> {
        let statement = "UPDATE terret.outbox SET queued_at = $2, next_attempt_at = $2, attempts = 0
                         WHERE app = $1 AND next_attempt_at IS NULL RETURNING true";
        Ok(self.query(statement, &[&now]).await?.len() as u64)
    }
}
