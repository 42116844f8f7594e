//! Finds a user's facts by meaning, and gives the model the tools that add and remove them.

mod identity;
mod tools;

use std::sync::Arc;

use async_trait::async_trait;
use terret_core::embed::{Embedder, cosine};
use terret_core::memory::{Fact, StoredFact};
use terret_core::recall::Recall;
use terret_core::store::{FactStore, StoreError};
use terret_core::text::clip;

use crate::folding::spaced;
use crate::index::best_first;
use crate::words::WordIndex;
pub use tools::MemoryTools;

/// How many facts follow a request.
const RECALLED: usize = 8;
const REQUEST_CHARACTERS: usize = 2000;

#[derive(Clone)]
pub struct Memory {
    pub embedder: Arc<dyn Embedder>,
}

impl Memory {
    async fn facts(&self, store: &dyn FactStore, user: &str) -> Result<Vec<StoredFact>, StoreError> {
        store.facts(user, Some(&self.embedder.identity())).await
    }

    /// Each fact's cosine with a text. The inner error is the embedder's.
    ///
    /// A fact gets its vector when that is first needed, which also covers a change of embedder.
    async fn cosines(
        &self,
        store: &dyn FactStore,
        user: &str,
        facts: &mut [StoredFact],
        text: &str,
    ) -> Result<Result<Vec<f32>, String>, StoreError> {
        let mut lacking = Vec::from_iter(facts.iter_mut().filter(|stored| stored.vector.is_none()));
        let texts = Vec::from_iter(lacking.iter().map(|stored| stored.fact.fact.clone()).chain([text.to_owned()]));
        let mut vectors = match self.embedder.embed_promptly(&texts).await {
            Ok(vectors) => vectors,
            Err(cause) => return Ok(Err(cause)),
        };
        let of_text = vectors.pop().unwrap_or_default();
        let mut fresh = Vec::new();
        for (stored, vector) in lacking.iter_mut().zip(vectors) {
            fresh.push((stored.fact.id.clone(), vector.clone()));
            stored.vector = Some(vector);
        }
        if !fresh.is_empty() {
            store.set_vectors(user, &self.embedder.identity(), fresh).await?;
        }
        Ok(Ok(facts.iter().map(|stored| cosine(stored.vector.as_deref().unwrap_or_default(), &of_text)).collect()))
    }
}

#[async_trait]
impl Recall for Memory {
    async fn recall(&self, store: &dyn FactStore, user: &str, request: &str) -> Result<Vec<Fact>, StoreError> {
        let mut facts = self.facts(store, user).await?;
        // Of facts that are as near as each other, the newer is the likelier to hold.
        facts.reverse();
        let request = clip(request, REQUEST_CHARACTERS);
        let order = if facts.len() > RECALLED && !request.trim().is_empty() {
            let texts = Vec::from_iter(facts.iter().map(|stored| spaced(&stored.fact.fact)));
            best_first(
                WordIndex::new(&texts).scores(&spaced(&request)),
                self.cosines(store, user, &mut facts, &request).await?,
            )
        } else {
            Vec::from_iter(0..facts.len())
        };
        Ok(order.into_iter().take(RECALLED).map(|place| facts[place].fact.clone()).collect())
    }
}
