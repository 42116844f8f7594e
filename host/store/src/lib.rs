//! Where journals, large values and plugin state are kept.

mod sqlite;

pub use sqlite::SqliteStore;
