//! The store in one SQLite file, which the processes of one machine can share.

mod approvals;
mod checkpoint;
mod database;
mod error;
#[cfg(feature = "postgres")]
mod export;
mod facts;
mod health;
mod locks;
mod outbox;
mod queries;
mod reminders;
mod schedules;
mod schema;
mod threads;
mod writing;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use rusqlite::Connection;
use terret_core::approvals::{ApprovalQuery, ApprovalRow};
use terret_core::ids::{BlobHash, RunId};
use terret_core::state::{StateKey, StateLease};
use terret_core::store::{
    Append, Claim, PluginStates, RunQuery, RunSummary, Store, StoreError, ThreadKey, ThreadQuery, ThreadSummary,
};
use tokio::runtime::Handle;
use tokio::sync::Mutex;

use database::{Database, Patience};
use error::SqliteError;
use health::Health;

/// An append within these takes less time than handing it to another thread would.
const BRIEF_RECORDS: usize = 32;
const BRIEF_BYTES: usize = 64 * 1024;
/// How often it looks for what other processes have written.
const POLL: Duration = Duration::from_millis(200);
/// A run that has not begun loses nothing by being refused.
const CLAIMING: Patience = Patience { while_locked: schema::PATIENCE, while_disk_fails: Duration::ZERO };
/// One that has may hold a result that exists nowhere else.
const APPENDING: Patience = Patience { while_disk_fails: Duration::from_secs(3), ..CLAIMING };

/// A store in a SQLite file.
pub struct SqliteStore {
    database: Arc<Database>,
    /// The runs that are to end, and when that was looked up. One look serves every run.
    cancel_requests: Mutex<(Instant, HashSet<String>)>,
    health: Health,
}

impl SqliteStore {
    /// Opens the file, creating or migrating it as needed.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        Ok(Self {
            database: Database::open(path).map_err(|error| error.about(path))?,
            cancel_requests: (Instant::now(), HashSet::new()).into(),
            health: Health::default(),
        })
    }
}

#[async_trait]
impl Store for SqliteStore {
    async fn claim(&self, thread: &ThreadKey) -> Result<Claim, StoreError> {
        let database = &self.database;
        let attempt = || database.write_here(|connection| queries::claim(connection, &database.locks, thread));
        let (epoch, latest, checkpoint) = database.insist(CLAIMING, attempt).await?;
        let hold = Box::new(Hold { database: database.clone(), thread: thread.clone(), epoch });
        Ok(Claim { thread: thread.clone(), epoch, latest, checkpoint: checkpoint.map(BlobHash::new), hold })
    }

    async fn append(&self, claim: &Claim, appends: Vec<Append>) -> Result<(), StoreError> {
        let database = &self.database;
        database.count_append();
        let must_sync = appends.iter().any(|append| append.sync);
        let blob_bytes: usize = appends.iter().flat_map(|append| &append.blobs).map(|blob| blob.json.len()).sum();
        let is_brief = !must_sync && appends.len() <= BRIEF_RECORDS && blob_bytes < BRIEF_BYTES;
        let batch = Arc::new((claim.thread.clone(), claim.epoch, appends));
        let write = move |connection: &mut Connection| queries::append(connection, &batch.0, batch.1, &batch.2);
        if is_brief {
            return database.insist(APPENDING, || database.write_here(&write)).await;
        }
        let write = move |connection: &mut Connection| {
            connection.pragma_update(None, "synchronous", if must_sync { "FULL" } else { "NORMAL" })?;
            let result = write(connection);
            connection.pragma_update(None, "synchronous", "NORMAL")?;
            result
        };
        let attempt = || {
            let write = write.clone();
            database.on_own_thread(|database| database.try_write(write))
        };
        database.insist(APPENDING, attempt).await
    }

    async fn records(&self, run: &RunId, after: u64) -> Result<Vec<String>, StoreError> {
        let run = run.to_string();
        self.database.work(move |connection, _| queries::records(connection, &run, after)).await
    }

    async fn grown(&self, _: &RunId, _: u64) {
        tokio::time::sleep(POLL).await;
    }

    async fn run(&self, run: &RunId) -> Result<Option<RunSummary>, StoreError> {
        let run = run.to_string();
        self.database.work(move |connection, database| queries::run(connection, &database.locks, &run)).await
    }

    async fn runs(&self, query: RunQuery) -> Result<Vec<RunSummary>, StoreError> {
        self.database.work(move |connection, database| queries::runs(connection, &database.locks, &query)).await
    }

    async fn threads(&self, query: ThreadQuery) -> Result<Vec<ThreadSummary>, StoreError> {
        self.database.work(move |connection, database| threads::list(connection, &database.locks, &query)).await
    }

    async fn rename(&self, thread: &ThreadKey, title: Option<&str>) -> Result<(), StoreError> {
        const RENAME: &str = "UPDATE threads SET title = ? WHERE owner = ? AND id = ?";
        let row = (title.map(String::from), thread.owner.clone(), thread.id.clone());
        self.database.work(move |connection, _| Ok(connection.execute(RENAME, row).map(drop)?)).await
    }

    async fn runs_of(&self, thread: &ThreadKey) -> Result<Vec<RunSummary>, StoreError> {
        let thread = thread.clone();
        self.database.work(move |connection, database| threads::runs(connection, &database.locks, &thread)).await
    }

    async fn state_of(&self, thread: &ThreadKey) -> Result<PluginStates, StoreError> {
        let thread = thread.clone();
        self.database.work(move |connection, _| threads::state(connection, &thread)).await
    }

    async fn delete(&self, claim: &Claim) -> Result<(), StoreError> {
        let thread = claim.thread.clone();
        self.database.work(move |connection, _| threads::delete(connection, &thread)).await
    }

    async fn prune(&self, before: i64) -> Result<u64, StoreError> {
        self.database.work(move |connection, database| threads::prune(connection, &database.locks, before)).await
    }

    async fn erase(&self, user: &str) -> Result<u64, StoreError> {
        let user = user.to_owned();
        self.database.work(move |connection, database| threads::erase(connection, &database.locks, &user)).await
    }

    async fn approvals(&self, query: ApprovalQuery) -> Result<Vec<(i64, String)>, StoreError> {
        self.database.work(move |connection, _| approvals::list(connection, &query)).await
    }

    async fn unlisted_runs(&self) -> Result<Vec<RunId>, StoreError> {
        self.database.work(|connection, _| approvals::unlisted_runs(connection)).await
    }

    async fn list_run(&self, run: &RunId, rows: Vec<ApprovalRow>) -> Result<(), StoreError> {
        let run = run.clone();
        self.database.work(move |connection, _| approvals::list_run(connection, &run, &rows)).await
    }

    async fn is_up(&self) -> bool {
        self.health.is_up(&self.database).await
    }

    async fn blob(&self, hash: &BlobHash) -> Result<String, StoreError> {
        let hash = hash.to_string();
        self.database.work(move |connection, _| queries::blob(connection, &hash)).await
    }

    async fn lock_state(self: Arc<Self>, key: StateKey) -> Result<StateLease, StoreError> {
        let lock = self
            .database
            .locks
            .lock_state(&key)
            .await
            .map_err(|error| SqliteError::from(error).about(&self.database.path))?;
        self.database
            .work(move |connection, _| {
                let entries = queries::read_state(connection, &key)?;
                Ok(StateLease { key, entries, version: 0, lock: Box::new(lock) })
            })
            .await
    }

    async fn request_cancel(&self, run: &RunId) -> Result<(), StoreError> {
        let run = run.to_string();
        self.database.work(move |connection, _| queries::request_cancel(connection, &run)).await
    }

    async fn cancel_requested(&self, run: &RunId) {
        loop {
            let asleep = Instant::now();
            tokio::time::sleep(POLL).await;
            let mut known = self.cancel_requests.lock().await;
            if known.0 < asleep {
                // A store that fails here fails the run's next append too, which reports it.
                *known = (
                    Instant::now(),
                    self.database.work(|connection, _| queries::cancel_requests(connection)).await.unwrap_or_default(),
                );
            }
            if known.1.contains(run.as_str()) {
                return;
            }
        }
    }
}

/// Frees a thread when its claim is dropped.
struct Hold {
    database: Arc<Database>,
    thread: ThreadKey,
    epoch: i64,
}

impl Drop for Hold {
    fn drop(&mut self) {
        let thread = std::mem::take(&mut self.thread);
        let epoch = self.epoch;
        let release = move |connection: &mut Connection| queries::release(connection, &thread, epoch);
        if self.database.try_write(&release).is_ok() {
            return;
        }
        // With no runtime the process is ending, which frees everything.
        let Ok(runtime) = Handle::try_current() else { return };
        // Until the thread is free its run seems to go on, and nobody takes it up.
        let database = Arc::downgrade(&self.database);
        runtime.spawn(async move {
            while let Some(database) = database.upgrade()
                && database.write_here(&release).await.is_err()
            {
                tokio::time::sleep(POLL).await;
            }
        });
    }
}
