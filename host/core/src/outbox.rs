//! Notifications of runs' endings. Each is stored with its ending, and removed once it has been delivered.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Serialize;

use crate::store_error::StoreError;

/// A notification that has not been delivered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Notification {
    /// Its receiver gets this as `webhook-id`, the same on every attempt.
    pub id: String,
    /// The name of its `[notify.NAME]` table.
    pub target: String,
    /// The run that it tells of.
    pub run: String,
    /// The place of that ending among the run's records.
    #[doc(hidden)]
    #[serde(skip)]
    pub seq: i64,
    /// When it was queued, in milliseconds since 1970.
    pub queued_at: i64,
    /// How often it has been tried.
    pub attempts: i64,
    /// When it is tried next, in milliseconds since 1970. Null once it has failed for good.
    pub next_attempt_at: Option<i64>,
    /// Why the last attempt failed.
    pub error: Option<String>,
}

type Row = (String, String, String, i64, i64, i64, Option<i64>, Option<String>);

impl Notification {
    #[doc(hidden)]
    pub fn from_row((id, target, run, seq, queued_at, attempts, next_attempt_at, error): Row) -> Self {
        Self { id, target, run, seq, queued_at, attempts, next_attempt_at, error }
    }
}

/// A notification as it is stored with the record that ends or pauses its run.
#[derive(Clone, Debug, Serialize)]
pub struct NewNotification {
    pub id: String,
    pub target: String,
    pub queued_at: i64,
}

/// Which notifications a sender takes, and for how long.
#[derive(Clone, Debug)]
pub struct Lease {
    pub target: String,
    /// Only this run's.
    pub run: Option<String>,
    pub now: i64,
    /// They are due again then, in case the sender has died.
    pub until: i64,
    pub limit: usize,
}

/// What a store keeps of notifications. One goes when its run does.
#[async_trait]
pub trait OutboxStore: Send + Sync {
    /// The oldest first.
    async fn notifications(&self, limit: usize) -> Result<Vec<Notification>, StoreError>;

    /// The targets that have a notification due.
    async fn targets_due(&self, now: i64) -> Result<Vec<String>, StoreError>;

    /// Takes some that are due, the oldest first, and counts an attempt for each.
    async fn lease_notifications(&self, lease: Lease) -> Result<Vec<Notification>, StoreError>;

    async fn mark_delivered(&self, id: &str) -> Result<(), StoreError>;

    /// With no next attempt, it has failed for good.
    async fn mark_failed(&self, id: &str, error: &str, next_attempt_at: Option<i64>) -> Result<(), StoreError>;

    /// Queues again all that have failed for good, as if they were new. Gives their number.
    async fn requeue_failed(&self, now: i64) -> Result<u64, StoreError>;

    /// Gives their number.
    async fn remove_failed(&self) -> Result<u64, StoreError>;
}
