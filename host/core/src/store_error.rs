//! The failure that every part of the store's seam gives.

/// Why the store could not do something.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error("another run is using the thread")]
    Busy,
    #[error("another process has taken over this thread")]
    Superseded,
    #[error("{0}")]
    Failed(String),
}
