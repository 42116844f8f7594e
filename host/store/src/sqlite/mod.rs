//! The store in one SQLite file, which the processes of one machine can share.

mod checkpoint;
mod export;
mod locks;
mod queries;
mod schema;
mod threads;
mod writing;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use rusqlite::{Connection, ErrorCode};
use terret_core::ids::{BlobHash, RunId};
use terret_core::state::{StateKey, StateLease};
use terret_core::store::{
    Append, Claim, PluginStates, RunFilter, RunSummary, Store, StoreError, ThreadKey, ThreadSummary,
};
use tokio::sync::Mutex as AsyncMutex;

use locks::Locks;

/// An append within these takes less time than handing it to another thread would.
const BRIEF_RECORDS: usize = 32;
const BRIEF_BYTES: usize = 64 * 1024;
/// How often it looks for what other processes have written.
const POLL: Duration = Duration::from_millis(200);

/// A store in a SQLite file.
pub struct SqliteStore(Arc<Database>);

struct Database {
    path: PathBuf,
    connection: Mutex<Connection>,
    /// Waited for first, so that a thousand runs do not park a thousand threads at the connection.
    turn: Arc<AsyncMutex<()>>,
    /// The runs that are to end, and when that was looked up. One look serves every run.
    cancel_requests: AsyncMutex<(Instant, HashSet<String>)>,
    locks: Locks,
    appends: AtomicU64,
}

impl SqliteStore {
    /// Opens the file, creating or migrating it as needed.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let open = || {
            if let Some(folder) = path.parent() {
                std::fs::create_dir_all(folder)?;
            }
            let connection = Mutex::new(schema::open(path)?);
            // Processes that reach one file by different paths must still meet at the same locks.
            let locks = Locks::beside(&path.canonicalize()?);
            let cancel_requests = (Instant::now(), HashSet::new()).into();
            Ok(Self(Arc::new(Database {
                path: path.to_owned(),
                connection,
                turn: Arc::default(),
                cancel_requests,
                locks,
                appends: AtomicU64::new(0),
            })))
        };
        open().map_err(|fault: SqliteError| fault.about(path))
    }

    /// For work that takes less time than handing it to another thread would. Only one async thread can be in it.
    async fn work_here<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T, SqliteError>,
    ) -> Result<T, StoreError> {
        let _turn = self.0.turn.lock().await;
        work(&mut self.0.connection.lock().unwrap_or_else(PoisonError::into_inner))
            .map_err(|fault| fault.about(&self.0.path))
    }

    /// Runs blocking work off the async threads. Once begun, it completes even if the future is dropped.
    async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection, &Arc<Database>) -> Result<T, SqliteError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let (database, turn) = (self.0.clone(), self.0.turn.clone().lock_owned().await);
        let task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(&mut database.connection.lock().unwrap_or_else(PoisonError::into_inner), &database)
        });
        let result = task.await.unwrap_or_else(|error| Err(SqliteError::Other(error.to_string())));
        result.map_err(|fault| fault.about(&self.0.path))
    }
}

#[async_trait]
impl Store for SqliteStore {
    async fn claim(&self, thread: &ThreadKey) -> Result<Claim, StoreError> {
        let (epoch, latest, checkpoint) =
            self.work_here(|connection| queries::claim(connection, &self.0.locks, thread)).await?;
        let hold = Box::new(Hold { database: self.0.clone(), thread: thread.clone(), epoch });
        Ok(Claim { thread: thread.clone(), epoch, latest, checkpoint: checkpoint.map(BlobHash::new), hold })
    }

    async fn append(&self, claim: &Claim, appends: Vec<Append>) -> Result<(), StoreError> {
        self.0.count_append();
        let must_sync = appends.iter().any(|append| append.sync);
        let blobs = appends.iter().flat_map(|append| &append.blobs);
        if !must_sync
            && appends.len() <= BRIEF_RECORDS
            && blobs.map(|blob| blob.json.len()).sum::<usize>() < BRIEF_BYTES
        {
            return self
                .work_here(|connection| queries::append(connection, &claim.thread, claim.epoch, &appends))
                .await;
        }
        let (thread, epoch) = (claim.thread.clone(), claim.epoch);
        self.work(move |connection, _| {
            connection.pragma_update(None, "synchronous", if must_sync { "FULL" } else { "NORMAL" })?;
            let result = queries::append(connection, &thread, epoch, &appends);
            connection.pragma_update(None, "synchronous", "NORMAL")?;
            result
        })
        .await
    }

    async fn records(&self, run: &RunId, after: u64) -> Result<Vec<String>, StoreError> {
        let run = run.to_string();
        self.work(move |connection, _| queries::records(connection, &run, after)).await
    }

    async fn grown(&self, _: &RunId, _: u64) {
        tokio::time::sleep(POLL).await;
    }

    async fn run(&self, run: &RunId) -> Result<Option<RunSummary>, StoreError> {
        let run = run.to_string();
        self.work(move |connection, database| queries::run(connection, &database.locks, &run)).await
    }

    async fn runs(&self, filter: RunFilter, limit: usize) -> Result<Vec<RunSummary>, StoreError> {
        self.work(move |connection, database| queries::runs(connection, &database.locks, filter, limit)).await
    }

    async fn threads(&self, owner: &str, before: i64, limit: usize) -> Result<Vec<ThreadSummary>, StoreError> {
        let owner = owner.to_owned();
        self.work(move |connection, database| threads::list(connection, &database.locks, &owner, before, limit)).await
    }

    async fn runs_of(&self, thread: &ThreadKey) -> Result<Vec<RunSummary>, StoreError> {
        let thread = thread.clone();
        self.work(move |connection, database| threads::runs(connection, &database.locks, &thread)).await
    }

    async fn state_of(&self, thread: &ThreadKey) -> Result<PluginStates, StoreError> {
        let thread = thread.clone();
        self.work(move |connection, _| threads::state(connection, &thread)).await
    }

    async fn delete(&self, claim: &Claim) -> Result<(), StoreError> {
        let thread = claim.thread.clone();
        self.work(move |connection, _| threads::delete(connection, &thread)).await
    }

    async fn prune(&self, before: i64) -> Result<u64, StoreError> {
        self.work(move |connection, database| threads::prune(connection, &database.locks, before)).await
    }

    async fn blob(&self, hash: &BlobHash) -> Result<String, StoreError> {
        let hash = hash.to_string();
        self.work(move |connection, _| queries::blob(connection, &hash)).await
    }

    async fn lock_state(self: Arc<Self>, key: StateKey) -> Result<StateLease, StoreError> {
        let lock = self.0.locks.lock_state(&key).await.map_err(|error| SqliteError::from(error).about(&self.0.path))?;
        self.work(move |connection, _| {
            let entries = queries::read_state(connection, &key)?;
            Ok(StateLease { key, entries, version: 0, lock: Box::new(lock) })
        })
        .await
    }

    async fn request_cancel(&self, run: &RunId) -> Result<(), StoreError> {
        let run = run.to_string();
        self.work(move |connection, _| queries::request_cancel(connection, &run)).await
    }

    async fn cancel_requested(&self, run: &RunId) {
        loop {
            let asleep = Instant::now();
            tokio::time::sleep(POLL).await;
            let mut known = self.0.cancel_requests.lock().await;
            if known.0 < asleep {
                // A store that fails here fails the run's next append too, which reports it.
                *known = (
                    Instant::now(),
                    self.work(|connection, _| queries::cancel_requests(connection)).await.unwrap_or_default(),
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
        let connection = self.database.connection.lock().unwrap_or_else(PoisonError::into_inner);
        // If this fails, the thread is freed when the process ends.
        let _ = queries::release(&connection, &self.thread, self.epoch);
    }
}

/// An error that does not yet name the file.
#[derive(Debug, thiserror::Error)]
enum SqliteError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error("{0}; make its folder writable, or set TERRET_STORE to a file elsewhere")]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    Other(String),
}

impl SqliteError {
    fn about(self, path: &Path) -> StoreError {
        let remedy = match self {
            Self::Store(error) => return error,
            Self::Sqlite(ref error) => match error.sqlite_error_code() {
                Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                    "; see that its disk works and has room, then resume the run"
                }
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                    "; restore it from a backup, or move it aside to start afresh"
                }
                Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => {
                    "; make it writable, or set TERRET_STORE to a file elsewhere"
                }
                _ => "",
            },
            _ => "",
        };
        StoreError::Failed(format!("cannot use the store {}: {self}{remedy}", path.display()))
    }
}
