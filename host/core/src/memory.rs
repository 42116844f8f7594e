//! What an agent remembers of each user from one thread to the next.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Serialize;

use crate::store::StoreError;

/// Something that is remembered of a user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Fact {
    /// This forgets it.
    pub id: String,
    /// In the model's words.
    pub fact: String,
    /// When it was remembered, in milliseconds since 1970.
    pub created_at: i64,
}

impl Fact {
    #[doc(hidden)]
    pub fn new(id: String, fact: String, created_at: i64) -> Self {
        Self { id, fact, created_at }
    }
}

/// A fact, with its vector if it has one by the embedder that was asked about.
pub struct StoredFact {
    pub fact: Fact,
    pub vector: Option<Vec<f32>>,
}

/// Users' facts. A vector is kept in its fact's row and not in the cache, so that it goes when the fact does.
#[async_trait]
pub trait FactStore: Send + Sync {
    /// The oldest first. `embedder` is an embedder's identity.
    async fn facts(&self, user: &str, embedder: Option<&str>) -> Result<Vec<StoredFact>, StoreError>;

    /// Does nothing if the user has a fact with its id.
    async fn add_fact(&self, user: &str, fact: Fact) -> Result<(), StoreError>;

    /// By the facts' ids. One that has been forgotten meanwhile stays forgotten.
    async fn set_vectors(&self, user: &str, embedder: &str, vectors: Vec<(String, Vec<f32>)>)
    -> Result<(), StoreError>;

    /// Says whether there was such a fact.
    async fn forget(&self, user: &str, id: &str) -> Result<bool, StoreError>;
}

/// Chooses the facts that follow a request.
#[async_trait]
pub trait Recall: Send + Sync {
    /// The nearest first.
    async fn recall(&self, store: &dyn FactStore, user: &str, request: &str) -> Result<Vec<Fact>, StoreError>;
}
