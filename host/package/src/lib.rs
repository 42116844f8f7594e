//! A plugin's way from a source file to somebody else's app: scaffolding, building, publishing,
//! fetching and locking.

pub mod build;
mod component;
mod config_file;
mod disk;
mod download;
pub mod examples;
mod installed;
mod kit;
mod lock;
mod manifest;
mod origin;
mod registry;
pub mod scaffold;

pub use component::Component;
pub use installed::{InstalledPlugins, Proposal};
pub use lock::Lock;
pub use manifest::{Grant, Manifest};
pub use origin::Origin;
pub use registry::publish;

/// Its first line is the cause, and any others are the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What was asked for cannot be done as it was put.
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Failed(String),
}

type Result<T, E = Error> = std::result::Result<T, E>;
