//! What indexing tells of itself.

use std::sync::Arc;

use serde::Serialize;

pub type OnIndexing = Arc<dyn Fn(Indexing) + Send + Sync>;

pub enum Indexing {
    /// Of the files that are new or have changed.
    Reading { done: usize, total: usize },
    /// Of the passages that have no vector.
    Embedding { done: usize, total: usize },
    /// A file that has just been read gave no text.
    Unreadable(FileProblem),
}

/// A file that gave no text, or only part of its text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct FileProblem {
    /// Its collection's name.
    pub collection: String,
    /// Its path in the collection's folder.
    pub file: String,
    /// The cause and the remedy.
    pub problem: String,
    /// Whether the rest of it is in the index.
    pub is_indexed: bool,
}

/// What the index holds, and what bringing it up to date took.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct IndexReport {
    /// The files whose text it holds.
    pub files: usize,
    /// Their passages.
    pub passages: usize,
    /// Files that were new or had changed.
    pub read: usize,
    /// Files that had gone.
    pub removed: usize,
    /// The files that gave no text, or only part of it.
    pub problems: Vec<FileProblem>,
    /// Why searches go by words alone, if they do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}
