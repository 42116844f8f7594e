//! An app's documents: an index of some folders that follows their changes, and the tools that search it.
//!
//! A file is found (`folder`), read in the sandbox (`contents`), and cut into `passages`. The `index` holds their words
//! and vectors in a SQLite file in the cache. `updating` keeps that in step, and `ranking` fuses the two searches.

mod contents;
mod error;
mod folder;
mod headings;
mod index;
mod library;
mod passages;
mod ranking;
mod splitting;
mod terms;
mod text;
mod tools;
mod updating;

pub use error::DocumentsError;
pub use folder::Collection;
pub use library::{Found, Library, Parts};
pub use tools::DocumentTools;
pub use updating::{FileProblem, IndexReport, Indexing, OnIndexing};
