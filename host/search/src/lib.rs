//! Finds texts by their words and by their meaning.
//!
//! An [`Index`] ranks documents for a query, an [`ExampleIndex`] scores a text against groups of examples, and
//! [`Memory`] finds the facts that bear on a request.

mod embedders;
mod examples;
mod extension;
pub mod folding;
mod index;
mod memory;
mod words;

pub use embedders::cached::CachedEmbedder;
pub use embedders::hub::{HubModel, OnDownload};
pub use embedders::local::{LocalEmbedder, ModelFiles};
pub use examples::{ExampleIndex, Nearness};
pub use extension::register_sqlite_vec;
pub use index::Index;
pub use memory::{Memory, MemoryTools};
