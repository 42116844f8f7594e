//! Opens a database file and brings it to the current format.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::error::SqliteError;

/// Format `n` is what the first `n` of these make. Released ones never change.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];
/// "TRRT", in the file's header.
const APPLICATION_ID: i64 = 0x5452_5254;
pub(super) const PATIENCE: Duration = Duration::from_secs(30);

pub(super) fn open(path: &Path) -> Result<Connection, SqliteError> {
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(PATIENCE)?;
    // Checked before any write, so that a file which is refused stays untouched.
    let outdated = format_of(&connection)? < MIGRATIONS.len();
    use_write_ahead_log(&connection)?;
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    // In pages. Most checkpoints come sooner, from `checkpoint.rs`.
    connection.pragma_update(None, "wal_autocheckpoint", 16_000)?;
    // What is deleted is overwritten, and does not linger in free pages.
    connection.pragma_update(None, "secure_delete", true)?;
    connection.set_prepared_statement_cache_capacity(64);
    if outdated {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have migrated while this one waited for the lock.
        for migration in &MIGRATIONS[format_of(&transaction)?..] {
            transaction.execute_batch(migration)?;
        }
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
        transaction.commit()?;
    }
    Ok(connection)
}

/// Makes the smallest write that there is, and changes nothing.
pub(super) fn touch(connection: &Connection) -> Result<(), SqliteError> {
    Ok(connection.pragma_update(None, "application_id", APPLICATION_ID)?)
}

fn format_of(connection: &Connection) -> Result<usize, SqliteError> {
    let (application, format, tables): (i64, u32, i64) = connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    if application != APPLICATION_ID && (tables > 0 || format > 0) {
        return Err(SqliteError::Other("it is another program's database; point TERRET_STORE at a new file".into()));
    }
    if format as usize > MIGRATIONS.len() {
        let known = MIGRATIONS.len();
        return Err(SqliteError::Other(format!(
            "a newer Terret wrote it (format {format}; this one reads up to {known}). Upgrade Terret to open it"
        )));
    }
    Ok(format as usize)
}

/// SQLite's busy timeout does not cover this switch, which processes race for on a new file.
fn use_write_ahead_log(connection: &Connection) -> rusqlite::Result<()> {
    let start = Instant::now();
    loop {
        match connection.pragma_update(None, "journal_mode", "WAL") {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && start.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_millis(5));
            }
            result => return result,
        }
    }
}
