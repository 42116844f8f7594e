//! Gives a vector to each passage that has none.

use std::sync::Arc;

use terret_core::embed::Embedder;

use super::report::{Indexing, OnIndexing};
use crate::error::DocumentsError;
use crate::index::Database;
use crate::index::vectors::{self, Pending};

/// No more than this is lost when indexing is cut off.
const PASSAGES_AT_ONCE: u32 = 128;
/// A text that any embedder takes.
pub(crate) const SAMPLE: &str = "A sample.";

pub(crate) struct Embedding {
    pub(crate) database: Arc<Database>,
    pub(crate) embedder: Arc<dyn Embedder>,
    pub(crate) on_indexing: OnIndexing,
}

pub(crate) enum Failure {
    /// Searches go on without it.
    Embedder(String),
    Index(DocumentsError),
}

impl From<DocumentsError> for Failure {
    fn from(error: DocumentsError) -> Self {
        Self::Index(error)
    }
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self::Embedder(cause)
    }
}

impl Embedding {
    /// A text's vector. If the index's vectors are not like it, they are all thrown away.
    ///
    /// So an embedder that does not work, as after a slip in its name, costs none of them.
    pub(crate) async fn probe(&self, text: &str) -> Result<Vec<f32>, Failure> {
        let vector = self.embed(&[text.to_owned()]).await?.concat();
        let sample = Arc::new((self.embedder.identity(), vector.clone()));
        let compared = sample.clone();
        if !self.database.read(move |connection| vectors::are_like(connection, &compared.0, &compared.1)).await? {
            self.database.write(move |connection| vectors::adopt(connection, &sample.0, &sample.1)).await?;
        }
        Ok(vector)
    }

    /// Whether `update` has anything to do. It loads no model.
    pub(crate) async fn is_due(&self) -> Result<bool, DocumentsError> {
        let identity = self.embedder.identity();
        let is_due = move |connection: &rusqlite::Connection| {
            Ok(vectors::count_pending(connection)? > 0 || vectors::are_of_another(connection, &identity)?)
        };
        self.database.read(is_due).await
    }

    /// Call `probe` first.
    pub(crate) async fn update(&self) -> Result<(), Failure> {
        let total = self.database.read(vectors::count_pending).await? as usize;
        let mut done = 0;
        while done < total {
            let mut batch = self.database.read(|connection| vectors::pending(connection, PASSAGES_AT_ONCE)).await?;
            if batch.is_empty() {
                break;
            }
            self.fill(&mut batch).await?;
            done += batch.len();
            let identity = self.embedder.identity();
            if !self.database.write(move |connection| vectors::store(connection, &identity, &batch)).await? {
                return Err(Failure::Embedder("another process is indexing with another embedder; stop one".into()));
            }
            (self.on_indexing)(Indexing::Embedding { done: done.min(total), total });
        }
        Ok(())
    }

    async fn fill(&self, batch: &mut [Pending]) -> Result<(), String> {
        let mut lacking = Vec::from_iter(batch.iter_mut().filter(|passage| passage.vector.is_none()));
        let texts = Vec::from_iter(lacking.iter_mut().map(|passage| std::mem::take(&mut passage.text)));
        if texts.is_empty() {
            return Ok(());
        }
        if let Ok(fresh) = self.embed(&texts).await {
            lacking.into_iter().zip(fresh).for_each(|(passage, vector)| passage.vector = Some(vector));
            return Ok(());
        }
        // A provider refuses a whole batch for one text. While it takes the sample, the fault is the text's.
        self.embed(&[SAMPLE.into()]).await?;
        for (passage, text) in lacking.into_iter().zip(texts) {
            match self.embed(&[text]).await {
                Ok(mut vectors) => passage.vector = vectors.pop(),
                Err(why) => {
                    self.embed(&[SAMPLE.into()]).await?;
                    tracing::warn!("a passage of {} is searched by its words alone: {why}", passage.file);
                }
            }
        }
        Ok(())
    }

    async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, String> {
        // sqlite-vec takes no longer ones.
        const LENGTHS: std::ops::RangeInclusive<usize> = 1..=8192;
        let vectors = self.embedder.embed_promptly(texts).await?;
        match vectors.iter().find(|vector| !LENGTHS.contains(&vector.len())) {
            Some(odd) => Err(format!("it gave a vector of {} numbers; choose another model", odd.len())),
            None => Ok(vectors),
        }
    }
}
