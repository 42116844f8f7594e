//! Where journals, large values and plugin state are kept.

#[cfg(feature = "postgres")]
mod postgres;
mod queue;
mod scope;
mod sqlite;
#[cfg(feature = "postgres")]
mod transfer;
mod turns;

#[cfg(feature = "postgres")]
pub use postgres::PostgresStore;
pub use sqlite::SqliteStore;
#[cfg(feature = "postgres")]
pub use transfer::copy;
