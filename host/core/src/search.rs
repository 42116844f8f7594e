//! The seam to an index of texts, such as the descriptions of an agent's tools.

use async_trait::async_trait;

#[async_trait]
pub trait Search: Send + Sync {
    /// The positions of the index's texts, the best match first.
    async fn rank(&self, query: &str) -> Vec<usize>;
}
