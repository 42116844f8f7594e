//! Moves the write-ahead log into the file while runs go on. Left to SQLite, that holds them all up for the disk.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags};

use super::database::Database;
use super::error::SqliteError;

/// About half of what makes SQLite do it by itself, which covers large values and any failure here.
const APPENDS_BETWEEN: u64 = 1500;
const PATIENCE: Duration = Duration::from_secs(30);

impl Database {
    pub(super) fn count_append(self: &Arc<Self>) {
        if (self.appends.fetch_add(1, Ordering::Relaxed) + 1).is_multiple_of(APPENDS_BETWEEN) {
            let database = self.clone();
            tokio::task::spawn_blocking(move || database.checkpoint());
        }
    }

    fn checkpoint(&self) -> rusqlite::Result<()> {
        let run = |connection: &Connection| connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()));
        run(&Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?)?;
        // The log starts afresh only once all of it has been moved, so the little that came meanwhile takes a turn.
        let _turn = self.turn.blocking_write();
        run(&self.connection())
    }
}

/// After a deletion, the log still holds the old pages.
pub(super) fn empty_log(connection: &Connection) -> Result<(), SqliteError> {
    let start = Instant::now();
    // SQLite's busy timeout does not cover waiting for another checkpoint.
    while connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}
