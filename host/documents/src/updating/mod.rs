//! Brings the index up to date: first the files' words, which is quick, and then their vectors.
//!
//! Both commit as they go and begin from what the index has, so either can be cut off at any point.

pub(crate) mod embedding;
pub(crate) mod reading;
mod report;

pub use report::{FileProblem, IndexReport, Indexing, OnIndexing};
