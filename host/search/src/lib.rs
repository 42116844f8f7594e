//! Finds texts by their words and by their meaning.
//!
//! An [`Index`] ranks documents for a query, and an [`ExampleIndex`] scores a text against groups of examples.

mod embedders;
mod examples;
mod index;
mod words;

pub use embedders::cached::CachedEmbedder;
pub use embedders::hub::{HubModel, OnDownload};
pub use embedders::local::{LocalEmbedder, ModelFiles};
pub use examples::{ExampleIndex, Nearness};
pub use index::Index;
