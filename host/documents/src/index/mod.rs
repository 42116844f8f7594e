//! The index: one SQLite file in the cache. Every write can be repeated, so several processes can share it.

mod database;
pub(crate) mod files;
pub(crate) mod lookup;
pub(crate) mod vectors;
mod words;

pub(crate) use database::Database;
