//! A transaction that writes. Unlike rusqlite's own, it does not parse its `BEGIN` and `COMMIT` each time.

use std::ops::Deref;

use rusqlite::{Connection, Result};

/// Rolls back if it is dropped before its commit.
pub(super) struct Writing<'a>(&'a mut Connection);

impl<'a> Writing<'a> {
    pub(super) fn begin(connection: &'a mut Connection) -> Result<Self> {
        connection.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
        Ok(Self(connection))
    }

    pub(super) fn commit(self) -> Result<()> {
        self.prepare_cached("COMMIT")?.execute([]).map(drop)
    }
}

impl Deref for Writing<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.0
    }
}

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        // After some errors SQLite has rolled back by itself.
        if !self.is_autocommit() {
            let _ = self.execute_batch("ROLLBACK");
        }
    }
}
