//! The seam to whatever finds the remembered facts that bear on a request.

use async_trait::async_trait;

use crate::memory::Fact;
use crate::store::{FactStore, StoreError};

/// Chooses the facts that follow a request.
#[async_trait]
pub trait Recall: Send + Sync {
    /// The nearest first.
    async fn recall(&self, store: &dyn FactStore, user: &str, request: &str) -> Result<Vec<Fact>, StoreError>;
}
