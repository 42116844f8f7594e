//! Opens the index's file, and throws it away if it is damaged.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::error::DocumentsError;

/// Raise it when the tables, the readers or the cutting change. It is in the file's name, so the index is built anew.
const FORMAT: u32 = 1;
const PATIENCE: Duration = Duration::from_secs(120);
const PAUSE: Duration = Duration::from_millis(50);

type Fault = Box<dyn std::error::Error + Send + Sync>;

pub(crate) struct Database {
    file: Option<PathBuf>,
    connection: Mutex<Option<Connection>>,
}

impl Database {
    /// Nothing is opened until the first use.
    pub(crate) fn new(cache: Option<&Path>, key: &str) -> Arc<Self> {
        let name = format!("{}-{FORMAT}.db", &blake3::hash(key.as_bytes()).to_hex()[..32]);
        Arc::new(Self { file: cache.map(|cache| cache.join("documents").join(name)), connection: Mutex::default() })
    }

    /// Waits until nobody else is embedding, in any process, and keeps them out until it is dropped.
    pub(crate) async fn embedding_turn(&self) -> Result<File, DocumentsError> {
        let fault = |error: std::io::Error| DocumentsError::Index(error.to_string());
        let file = self.file()?;
        let turn = make_folder(file).and_then(|()| File::create(file.with_extension("embedding"))).map_err(fault)?;
        loop {
            match turn.try_lock() {
                Ok(()) => return Ok(turn),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(PAUSE).await,
                Err(TryLockError::Error(error)) => return Err(fault(error)),
            }
        }
    }

    fn file(&self) -> Result<&Path, DocumentsError> {
        self.file.as_deref().ok_or(DocumentsError::Index("there is no cache folder".into()))
    }

    /// In one transaction, on a thread that may block.
    async fn work<T: Send + 'static>(
        self: &Arc<Self>,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, DocumentsError> {
        let database = self.clone();
        let task = tokio::task::spawn_blocking(move || {
            let file = database.file()?;
            let mut kept = database.connection.lock().unwrap_or_else(PoisonError::into_inner);
            let attempt = || -> Result<T, Fault> {
                let mut connection = kept.take().map_or_else(|| open(file), Ok)?;
                let transaction = connection.transaction_with_behavior(behavior)?;
                let value = work(&transaction)?;
                transaction.commit()?;
                *kept = Some(connection);
                Ok(value)
            };
            attempt().map_err(|fault| after_fault(&fault, file))
        });
        task.await.unwrap_or_else(|error| Err(DocumentsError::Index(error.to_string())))
    }

    pub(crate) async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, DocumentsError> {
        self.work(TransactionBehavior::Deferred, work).await
    }

    pub(crate) async fn write<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, DocumentsError> {
        self.work(TransactionBehavior::Immediate, work).await
    }
}

fn make_folder(file: &Path) -> std::io::Result<()> {
    let mut folder = std::fs::DirBuilder::new();
    // The index holds the documents' text, whoever may read those.
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    file.parent().map_or(Ok(()), |parent| folder.recursive(true).create(parent))
}

fn open(file: &Path) -> Result<Connection, Fault> {
    make_folder(file)?;
    // SQLite does not wait its turn when two processes make one file at once.
    let turn = File::create(file.with_extension("lock"))?;
    turn.lock()?;
    terret_search::register_sqlite_vec();
    let connection = Connection::open(file)?;
    connection.busy_timeout(PATIENCE)?;
    connection.execute_batch("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")?;
    connection.execute_batch(include_str!("schema.sql"))?;
    Ok(connection)
}

fn after_fault(fault: &Fault, file: &Path) -> DocumentsError {
    let code = fault.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    let is_damaged = match code {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => true,
        // sqlite-vec gives this for every failure.
        Some(ErrorCode::Unknown) => fails_its_check(file),
        _ => false,
    };
    if !is_damaged {
        return DocumentsError::Index(format!("{}: {fault}", file.display()));
    }
    for extension in ["db", "db-wal", "db-shm"] {
        let _ = std::fs::remove_file(file.with_extension(extension));
    }
    DocumentsError::Damaged
}

fn fails_its_check(file: &Path) -> bool {
    let check = |connection: Connection| connection.query_row("PRAGMA quick_check", [], |row| row.get::<_, String>(0));
    match Connection::open(file).and_then(check) {
        Ok(verdict) => verdict != "ok",
        Err(error) => error.sqlite_error_code() == Some(ErrorCode::DatabaseCorrupt),
    }
}
