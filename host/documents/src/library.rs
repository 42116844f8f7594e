//! An app's collections. Whatever is asked of them, the index is first brought up to date.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;
use terret_core::embed::Embedder;
use terret_core::file::DocumentReader;
use terret_core::passage::Passage;
use terret_core::text::clip;
use tokio::sync::Mutex;

use crate::error::DocumentsError;
use crate::folder::Collection;
use crate::index::lookup::{self, Query};
use crate::index::{Database, files, vectors};
use crate::updating::embedding::{Embedding, Failure, SAMPLE};
use crate::updating::reading::{Failures, Reading};
use crate::updating::{IndexReport, OnIndexing};

const QUERY_CHARACTERS: usize = 2000;
const MOST_PASSAGES: usize = 1000;
/// How long a search waits while another task or process embeds, before it makes do with the vectors that there are.
const PATIENCE: Duration = Duration::from_secs(10);
/// An embedder that has failed is left alone for this long, since each try may take a while.
const REST: Duration = Duration::from_secs(30);
const STILL_EMBEDDING: &str = "The documents are still being indexed, so some were searched by words alone.";

/// What a library is made of.
pub struct Parts {
    pub collections: Vec<Collection>,
    pub cache: Option<PathBuf>,
    /// Libraries that have the same key share an index.
    pub key: String,
    pub reader: Arc<dyn DocumentReader>,
    pub embedder: Arc<dyn Embedder>,
    pub on_indexing: OnIndexing,
}

/// What a search gives.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// The best first.
    pub passages: Vec<Passage>,
    /// Why the search went by words alone, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

pub struct Library {
    pub(crate) collections: Arc<[Collection]>,
    pub(crate) database: Arc<Database>,
    reading: Mutex<Reading>,
    embedding: Embedding,
    embedder_failure: std::sync::Mutex<Option<(Instant, String)>>,
}

impl Library {
    /// It touches no file until it is used.
    pub fn new(Parts { collections, cache, key, reader, embedder, on_indexing }: Parts) -> Self {
        let collections: Arc<[Collection]> = collections.into();
        let database = Database::new(cache.as_deref(), &key);
        let reading = Reading {
            collections: collections.clone(),
            database: database.clone(),
            reader,
            on_indexing: on_indexing.clone(),
        };
        Self {
            collections,
            reading: reading.into(),
            embedding: Embedding { database: database.clone(), embedder, on_indexing },
            database,
            embedder_failure: std::sync::Mutex::default(),
        }
    }

    pub async fn index(&self) -> Result<IndexReport, DocumentsError> {
        rebuilding(|| async {
            let mut report = self.read_files(Failures::Retry).await?;
            if self.embedding.is_due().await? {
                let _turn = self.database.embedding_turn().await?;
                let embedded = async {
                    self.embedding.probe(SAMPLE).await?;
                    self.embedding.update().await
                };
                report.note = self.unless_failing(embedded).await?.err();
            }
            self.tidy(&report).await?;
            report.passages = self.database.read(files::count_passages).await? as usize;
            Ok(report)
        })
        .await
    }

    /// Without a collection, it searches them all.
    pub async fn search(&self, query: &str, collection: Option<&str>, limit: usize) -> Result<Found, DocumentsError> {
        let text = clip(query, QUERY_CHARACTERS);
        if text.trim().is_empty() {
            return Ok(Found::default());
        }
        rebuilding(|| async {
            let (report, probed) =
                tokio::join!(self.read_files(Failures::Leave), self.unless_failing(self.embedding.probe(&text)));
            let report = report?;
            let (vector, note) = match probed? {
                Ok(vector) => match self.unless_failing(self.embed_unless_busy()).await? {
                    Ok(is_whole) => (Some(vector), (!is_whole).then(|| STILL_EMBEDDING.into())),
                    Err(note) => (None, Some(note)),
                },
                Err(note) => (None, Some(note)),
            };
            self.tidy(&report).await?;
            let collection = collection.map(String::from);
            let query = Query { text: text.to_string(), vector, collection, limit: limit.min(MOST_PASSAGES) };
            let mut passages = self.database.read(move |connection| lookup::search(connection, &query)).await?;
            if self.collections.len() == 1 {
                passages.iter_mut().for_each(|passage| passage.collection = None);
            }
            Ok(Found { passages, note })
        })
        .await
    }

    pub(crate) async fn read_files(&self, failures: Failures) -> Result<IndexReport, DocumentsError> {
        self.reading.lock().await.update(failures).await
    }

    /// Says whether every passage now has its vector.
    async fn embed_unless_busy(&self) -> Result<bool, Failure> {
        if !self.embedding.is_due().await? {
            return Ok(true);
        }
        let Ok(turn) = tokio::time::timeout(PATIENCE, self.database.embedding_turn()).await else { return Ok(false) };
        let _turn = turn?;
        self.embedding.update().await.map(|()| true)
    }

    async fn tidy(&self, report: &IndexReport) -> Result<(), DocumentsError> {
        if report.read + report.removed == 0 {
            return Ok(());
        }
        self.database.write(vectors::remove_unused).await
    }

    /// The inner error is the note for a search that has no embedder.
    async fn unless_failing<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<Result<T, String>, DocumentsError> {
        let failure = || self.embedder_failure.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, note)) = failure().clone().filter(|(at, _)| at.elapsed() < REST) {
            return Ok(Err(note));
        }
        match work.await {
            Ok(value) => Ok(Ok(value)),
            Err(Failure::Index(error)) => Err(error),
            Err(Failure::Embedder(cause)) => {
                let note = format!("Searching by words alone, since there is no embedder: {cause}");
                *failure() = Some((Instant::now(), note.clone()));
                Ok(Err(note))
            }
        }
    }
}

/// A damaged index has been removed by the time that it is reported, so a second try builds a new one.
pub(crate) async fn rebuilding<T, F>(work: impl Fn() -> F) -> Result<T, DocumentsError>
where
    F: Future<Output = Result<T, DocumentsError>>,
{
    match work().await {
        Err(DocumentsError::Damaged) => work().await,
        result => result,
    }
}
