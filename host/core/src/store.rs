//! The seam to the database. To a store, records are opaque, ordered text.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Serialize;

use crate::approvals::{ApprovalQuery, ApprovalRow};
use crate::event::Status;
use crate::ids::{BlobHash, RunId};
use crate::memory::{Fact, StoredFact};
use crate::outbox::{NewNotification, OutboxStore};
use crate::reminder::ReminderStore;
use crate::state::{StateChange, StateKey, StateLease, StateScope};
pub use crate::store_error::StoreError;
use crate::trigger::{ScheduleStore, Trigger};

/// Who owns the threads of the command line, and of a server that has no tokens.
pub const LOCAL_USER: &str = "local";

/// A conversation, within the app that the store was opened for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ThreadKey {
    pub owner: String,
    pub id: String,
}

/// The sole right to append to a thread. It ends when it is dropped or its process dies.
pub struct Claim {
    pub thread: ThreadKey,
    /// Differs for every claim, so that a holder who was replaced cannot append.
    pub epoch: i64,
    /// The thread's newest run.
    pub latest: Option<RunSummary>,
    /// The hash of the conversation as the last finished run left it.
    pub checkpoint: Option<BlobHash>,
    pub hold: Box<dyn Send + Sync>,
}

/// A run, as listings show it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RunSummary {
    /// The run's id.
    pub run: String,
    /// Its thread's id.
    pub thread: String,
    /// Whom the thread belongs to.
    pub user: String,
    /// Where it stands.
    pub status: Status,
    /// Whether it is one call of a tool, with no model.
    pub direct: bool,
    /// The start of its request.
    pub input: String,
    /// When it began, in milliseconds since 1970.
    pub started_at: i64,
    /// The schedule, webhook or reminder that started it. Null if a person or a program asked.
    pub trigger: Option<Trigger>,
}

impl RunSummary {
    #[doc(hidden)]
    pub fn new(run: String, thread: ThreadKey, status: Status, opening: Opening) -> Self {
        let Opening { direct, input, started_at, trigger } = opening;
        Self { run, thread: thread.id, user: thread.owner, status, direct, input, started_at, trigger }
    }

    #[doc(hidden)]
    pub fn id(&self) -> RunId {
        RunId::new(&self.run)
    }

    #[doc(hidden)]
    pub fn thread_key(&self) -> ThreadKey {
        ThreadKey { owner: self.user.clone(), id: self.thread.clone() }
    }
}

/// What is known of a run from its start.
pub struct Opening {
    pub direct: bool,
    pub input: String,
    pub started_at: i64,
    pub trigger: Option<Trigger>,
}

/// Which runs to list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RunFilter {
    /// Every run.
    All,
    /// Those that asked a model.
    Requests,
    /// Those that are waiting, interrupted or failed, and the newest of their thread.
    Resumable,
    /// Those whose process has died.
    Interrupted,
}

/// Which runs to list, the newest first. A run must meet every condition that is given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunQuery {
    /// The kind of run.
    pub filter: RunFilter,
    /// Where it stands.
    pub status: Option<Status>,
    /// Whom its thread belongs to.
    pub user: Option<String>,
    /// With `user`, it also takes every run that a trigger started.
    #[doc(hidden)]
    pub or_triggered: bool,
    /// The earliest start, in milliseconds since 1970.
    pub since: Option<i64>,
    /// The id of a run that it must be older than.
    pub before: Option<String>,
    /// The most to list.
    pub limit: usize,
}

impl RunQuery {
    /// The newest runs of any kind.
    pub fn newest(limit: usize) -> Self {
        Self::of_kind(RunFilter::All, limit)
    }

    /// The newest runs of one kind.
    pub fn of_kind(filter: RunFilter, limit: usize) -> Self {
        Self { filter, status: None, user: None, or_triggered: false, since: None, before: None, limit }
    }
}

/// A thread, as listings show it.
pub struct ThreadSummary {
    /// The one that it was given, or else the start of its first request that was not blocked.
    pub title: String,
    pub latest: RunSummary,
    /// Rises with every run in the store, so it orders threads and pages through them.
    pub place: i64,
}

/// The title of a thread that has only a waiting call, or in which a policy has blocked every request.
pub fn title_without_requests(latest: &RunSummary) -> String {
    if latest.status == Status::Blocked { "Blocked request".into() } else { latest.input.clone() }
}

/// Which of one user's threads to list, the most recently used first.
#[derive(Clone, Debug, Default)]
pub struct ThreadQuery {
    pub owner: String,
    /// Only the one with this id.
    pub id: Option<String>,
    /// Only those that have this, in any case, in their title or in the start of a request that was not blocked.
    pub search: Option<String>,
    pub only_waiting: bool,
    /// The `place` that they must be below.
    pub before: Option<i64>,
    pub limit: usize,
}

/// JSON text, by plugin and then by key.
pub type PluginStates = BTreeMap<String, BTreeMap<String, String>>;

/// A value that is stored once in a thread, under the hash of its JSON.
pub struct Blob {
    pub hash: BlobHash,
    pub json: String,
}

/// One record, and what is committed with it or not at all.
#[derive(Default)]
pub struct Append {
    pub run: RunId,
    /// The record's place in its run, from 1. It must be the next one.
    pub seq: u64,
    pub record: String,
    pub blobs: Vec<Blob>,
    pub state: Option<StateChange>,
    /// Comes with a run's first record.
    pub opens: Option<Opening>,
    /// The start of its request, once policies have passed that.
    pub input: Option<String>,
    pub status: Option<Status>,
    /// The hash of the thread's new checkpoint, which is among `blobs`.
    pub checkpoint: Option<BlobHash>,
    /// Each takes the place of any row with its key.
    pub approvals: Vec<ApprovalRow>,
    /// They tell of this record, which ends or pauses its run.
    pub notifications: Vec<NewNotification>,
    /// Whether the record must survive a power cut, and not only the death of the process.
    pub sync: bool,
}

/// All that is kept for one app.
#[async_trait]
pub trait Store: FactStore + OutboxStore + ReminderStore + ScheduleStore {
    /// Takes a thread, creating it if it is new.
    async fn claim(&self, thread: &ThreadKey) -> Result<Claim, StoreError>;

    /// Stores records in order. After an error, some of the first may be stored.
    async fn append(&self, claim: &Claim, appends: Vec<Append>) -> Result<(), StoreError>;

    /// A run's records that follow the first `after`, in order.
    async fn records(&self, run: &RunId, after: u64) -> Result<Vec<String>, StoreError>;

    /// Completes when a run may have more records than these, and in any case before long.
    async fn grown(&self, run: &RunId, records: u64);

    async fn run(&self, run: &RunId) -> Result<Option<RunSummary>, StoreError>;

    /// The newest runs first.
    async fn runs(&self, query: RunQuery) -> Result<Vec<RunSummary>, StoreError>;

    /// Those of nothing but finished direct calls are left out.
    async fn threads(&self, query: ThreadQuery) -> Result<Vec<ThreadSummary>, StoreError>;

    /// With no title, it has its first request's again.
    async fn rename(&self, thread: &ThreadKey, title: Option<&str>) -> Result<(), StoreError>;

    /// The oldest first.
    async fn runs_of(&self, thread: &ThreadKey) -> Result<Vec<RunSummary>, StoreError>;

    /// What plugins remember of a thread and of its owner.
    async fn state_of(&self, thread: &ThreadKey) -> Result<PluginStates, StoreError>;

    /// Removes a thread with its runs, its values and its plugin state.
    async fn delete(&self, claim: &Claim) -> Result<(), StoreError>;

    /// Removes, as `delete` does, every thread whose newest run began before a time and has ended, unless it has a
    /// reminder. Removes older decisions that have outlasted their threads too. Gives the number of threads.
    async fn prune(&self, before: i64) -> Result<u64, StoreError>;

    /// Removes all that is stored of a user, and gives the number of their runs. It is `Busy`, and removes nothing,
    /// while a process holds one of their threads.
    async fn erase(&self, user: &str) -> Result<u64, StoreError>;

    /// Each approval's place in the store's order, and its `listed` JSON.
    async fn approvals(&self, query: ApprovalQuery) -> Result<Vec<(i64, String)>, StoreError>;

    /// Some of the runs of the first format whose approvals have no rows yet, the oldest first.
    async fn unlisted_runs(&self) -> Result<Vec<RunId>, StoreError>;

    /// Gives such a run its rows. Any that it has gained meanwhile are newer, and stay.
    async fn list_run(&self, run: &RunId, rows: Vec<ApprovalRow>) -> Result<(), StoreError>;

    /// Whether a run could be recorded a moment ago.
    async fn is_up(&self) -> bool;

    /// The JSON that has this hash.
    async fn blob(&self, hash: &BlobHash) -> Result<String, StoreError>;

    /// Waits until nobody else holds this state.
    async fn lock_state(self: Arc<Self>, key: StateKey) -> Result<StateLease, StoreError>;

    /// Asks whoever drives a run to end it.
    async fn request_cancel(&self, run: &RunId) -> Result<(), StoreError>;

    /// Completes once somebody has asked for that.
    async fn cancel_requested(&self, run: &RunId);
}

/// Gives a call its plugin's state on first use, so that calls which use none never wait.
#[async_trait]
pub trait StateLocker: Send + Sync {
    async fn lock(&self, plugin: &str, scope: StateScope) -> Result<StateLease, StoreError>;
}

/// Users' facts. A vector is kept in its fact's row and not in the cache, so that it goes when the fact does.
#[async_trait]
pub trait FactStore: Send + Sync {
    /// The oldest first. `embedder` is an embedder's identity.
    async fn facts(&self, user: &str, embedder: Option<&str>) -> Result<Vec<StoredFact>, StoreError>;

    /// Does nothing if the user has a fact with its id.
    async fn add_fact(&self, user: &str, fact: Fact) -> Result<(), StoreError>;

    /// By the facts' ids. One that has been forgotten meanwhile stays forgotten.
    async fn set_vectors(&self, user: &str, embedder: &str, vectors: Vec<(String, Vec<f32>)>)
    -> Result<(), StoreError>;

    /// Says whether there was such a fact.
    async fn forget(&self, user: &str, id: &str) -> Result<bool, StoreError>;
}
