//! The one connection to the file: whose turn it is, and how long a write holds out when it cannot be made.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::Connection;
use terret_core::store::StoreError;
use tokio::sync::RwLock;

use super::error::SqliteError;
use super::locks::Locks;
use super::schema;

/// How long one attempt to write waits for another process. It holds up an async thread meanwhile.
const BRIEF_WAIT: Duration = Duration::from_millis(20);
const PAUSE: Duration = Duration::from_millis(20);

/// How long a write is tried again.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub(super) while_locked: Duration,
    pub(super) while_disk_fails: Duration,
}

pub(super) struct Database {
    pub(super) path: PathBuf,
    connection: Mutex<Connection>,
    /// Waited for first, so that a thousand runs do not park a thousand threads at the connection. Work that may
    /// take long has it alone. Brief writes share it: if they queued, the file would stand idle until each next one
    /// had been scheduled.
    pub(super) turn: Arc<RwLock<()>>,
    pub(super) locks: Locks,
    pub(super) appends: AtomicU64,
    disk_failed_at: Mutex<Option<Instant>>,
}

impl Database {
    pub(super) fn open(path: &Path) -> Result<Arc<Self>, SqliteError> {
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder)?;
        }
        Ok(Arc::new(Self {
            path: path.to_owned(),
            connection: Mutex::new(schema::open(path)?),
            turn: Arc::default(),
            // Processes that reach one file by different paths must still meet at the same locks.
            locks: Locks::beside(&path.canonicalize()?),
            appends: AtomicU64::new(0),
            disk_failed_at: Mutex::default(),
        }))
    }

    pub(super) fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs blocking work off the async threads. Once begun, it completes even if the future is dropped.
    pub(super) async fn work<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Connection, &Self) -> Result<T, SqliteError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let result = self.on_own_thread(|database| work(&mut database.connection(), database)).await;
        result.map_err(|error| error.about(&self.path))
    }

    pub(super) async fn on_own_thread<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, SqliteError> + Send + 'static,
    ) -> Result<T, SqliteError> {
        let database = self.clone();
        let turn = self.turn.clone().write_owned().await;
        let task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(&database)
        });
        task.await.unwrap_or_else(|error| Err(SqliteError::Other(error.to_string())))
    }

    /// For a write that takes less time than handing it to another thread would.
    pub(super) async fn write_here<T>(
        &self,
        work: impl Fn(&mut Connection) -> Result<T, SqliteError>,
    ) -> Result<T, SqliteError> {
        let shared_turn = self.turn.read().await;
        match self.write_within(Duration::ZERO, &work) {
            Err(error) if error.is_locked() => drop(shared_turn),
            result => return result,
        }
        // Another process is writing. Only one async thread may be held up waiting for it.
        let _turn = self.turn.write().await;
        self.try_write(work)
    }

    /// One attempt, which soon gives up if the file is locked.
    pub(super) fn try_write<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T, SqliteError>,
    ) -> Result<T, SqliteError> {
        self.write_within(BRIEF_WAIT, work)
    }

    fn write_within<T>(
        &self,
        wait: Duration,
        work: impl FnOnce(&mut Connection) -> Result<T, SqliteError>,
    ) -> Result<T, SqliteError> {
        let mut connection = self.connection();
        connection.busy_timeout(wait)?;
        let result = work(&mut connection);
        connection.busy_timeout(schema::PATIENCE)?;
        if result.as_ref().is_err_and(SqliteError::is_disk_trouble) {
            *self.disk_failed_at.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
        }
        result
    }

    /// Repeats an attempt that fails in a way which may pass. Readers get their turns in between.
    pub(super) async fn insist<T, F>(&self, patience: Patience, attempt: impl Fn() -> F) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, SqliteError>>,
    {
        let start = Instant::now();
        loop {
            match attempt().await {
                Err(error) if error.is_locked() && start.elapsed() < patience.while_locked => {}
                Err(error) if error.is_disk_trouble() && start.elapsed() < patience.while_disk_fails => {}
                result => return result.map_err(|error| error.about(&self.path)),
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    pub(super) fn disk_failed_within(&self, time: Duration) -> bool {
        self.disk_failed_at.lock().unwrap_or_else(PoisonError::into_inner).is_some_and(|at| at.elapsed() < time)
    }
}
