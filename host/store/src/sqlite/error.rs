//! What can go wrong with the file, and what to do about it.

use std::path::Path;

use rusqlite::ErrorCode;
use terret_core::store::StoreError;

/// An error that does not yet name the file.
#[derive(Debug, thiserror::Error)]
pub(super) enum SqliteError {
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
    /// Another process is writing.
    pub(super) fn is_locked(&self) -> bool {
        matches!(self, Self::Sqlite(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
    }

    pub(super) fn is_disk_trouble(&self) -> bool {
        let Self::Sqlite(error) = self else { return false };
        matches!(error.sqlite_error_code(), Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure))
    }

    pub(super) fn about(self, path: &Path) -> StoreError {
        let remedy = match self {
            Self::Store(error) => return error,
            Self::Sqlite(ref error) => match error.sqlite_error_code() {
                Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                    "; see that its disk works and has room, then resume the run"
                }
                Some(ErrorCode::DatabaseBusy) => "; end the program that has locked it, then resume the run",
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
