//! Turns text into vectors in this process, and remembers them. A provider's own embedder is in `terret-models`.

pub(crate) mod cached;
pub(crate) mod hub;
pub(crate) mod local;
