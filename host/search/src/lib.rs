//! Finds texts by their words and by their meaning.

mod index;
mod words;

pub use index::Index;
