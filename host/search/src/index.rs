//! Ranks documents for a query by its meaning and by its words.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use terret_core::embed::{Embedder, cosine};
use terret_core::search::Search;
use tokio::sync::OnceCell;

use crate::words::WordIndex;

/// What the best match of words adds to a cosine.
const WORD_WEIGHT: f32 = 0.1;

/// Nothing is indexed or embedded until the first query.
pub struct Index {
    documents: Vec<String>,
    embedder: Arc<dyn Embedder>,
    words: OnceLock<WordIndex>,
    vectors: OnceCell<Vec<Vec<f32>>>,
}

impl Index {
    pub fn new(documents: Vec<String>, embedder: Arc<dyn Embedder>) -> Self {
        Self { documents, embedder, words: OnceLock::new(), vectors: OnceCell::new() }
    }

    async fn cosines(&self, query: &str) -> Result<Vec<f32>, String> {
        let vectors = self.vectors.get_or_try_init(|| self.embedder.embed_lasting(&self.documents)).await?;
        let query = self.embedder.embed(&[query.to_owned()]).await?.concat();
        Ok(vectors.iter().map(|vector| cosine(vector, &query)).collect())
    }
}

#[async_trait]
impl Search for Index {
    async fn rank(&self, query: &str) -> Vec<usize> {
        let by_words = self.words.get_or_init(|| WordIndex::new(&self.documents)).scores(query);
        best_first(by_words, self.cosines(query).await)
    }
}

/// The positions of some texts, from their scores. Without an embedder that works, words alone decide.
pub(crate) fn best_first(by_words: Vec<f32>, cosines: Result<Vec<f32>, String>) -> Vec<usize> {
    let best = by_words.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let scores = match cosines {
        Ok(cosines) => {
            cosines.iter().zip(by_words).map(|(cosine, words)| cosine + WORD_WEIGHT * words / best).collect()
        }
        Err(error) => {
            tracing::warn!("searching by words alone: {error}");
            by_words
        }
    };
    let mut positions: Vec<_> = (0..scores.len()).collect();
    positions.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    positions
}
