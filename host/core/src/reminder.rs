//! Runs that an agent has asked for at a later time.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Serialize;

use crate::store_error::StoreError;

/// A run that will start later, in the thread where it was asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Reminder {
    /// This cancels it.
    pub id: String,
    /// Whose it is.
    pub user: String,
    /// The thread that it will run in.
    pub thread: String,
    /// The run that set it.
    pub run: String,
    /// When it is due, in milliseconds since 1970.
    pub at: i64,
    /// The request that it will make, in the model's words.
    pub prompt: String,
    /// The agent had read something untrusted when it wrote this.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub untrusted: bool,
}

impl Reminder {
    #[doc(hidden)]
    pub fn from_row(
        (id, user, thread, run, at, prompt, untrusted): (String, String, String, String, i64, String, bool),
    ) -> Self {
        Self { id, user, thread, run, at, prompt, untrusted }
    }
}

/// Which reminders to list. They come in the order that they are due.
#[derive(Clone, Debug)]
pub enum ReminderFilter {
    OfUser(String),
    /// Those of the users whose names begin with `trigger:`.
    OfTriggers,
    WithId(String),
    /// Those that are due by a time, and whose threads have no run that is going on or waiting.
    Ready {
        by: i64,
        limit: usize,
    },
}

/// What a store keeps of reminders. One goes when its thread does.
#[async_trait]
pub trait ReminderStore: Send + Sync {
    /// Does nothing if there is one with its id, or if its user has `most` already.
    async fn add_reminder(&self, reminder: Reminder, most: usize) -> Result<(), StoreError>;

    async fn reminders(&self, filter: ReminderFilter) -> Result<Vec<Reminder>, StoreError>;

    /// Says whether that user had such a reminder.
    async fn remove_reminder(&self, user: &str, id: &str) -> Result<bool, StoreError>;
}
