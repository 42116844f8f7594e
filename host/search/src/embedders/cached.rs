//! Keeps the vectors of an app's own texts, by content and model, so that each is computed once.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};
use terret_core::embed::{Embedder, from_bytes, to_bytes};

/// An embedder with a cache in a SQLite file. If the file cannot be used, it only works more.
pub struct CachedEmbedder {
    pub embedder: Arc<dyn Embedder>,
    pub file: Option<PathBuf>,
}

#[async_trait]
impl Embedder for CachedEmbedder {
    fn identity(&self) -> String {
        self.embedder.identity()
    }

    async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, String> {
        self.embedder.embed(texts).await
    }

    async fn embed_promptly(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, String> {
        self.embedder.embed_promptly(texts).await
    }

    async fn embed_lasting(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, String> {
        let identity = self.identity();
        let keys: Vec<_> =
            texts.iter().map(|text| *blake3::hash(format!("{identity}\0{text}").as_bytes()).as_bytes()).collect();
        let known = self.with_file(|cache| keys.iter().map(|key| read(cache, key)).collect());
        let mut vectors: Vec<Option<Vec<f32>>> = known.unwrap_or_else(|| vec![None; texts.len()]);
        let missing: Vec<_> = (0..texts.len()).filter(|&place| vectors[place].is_none()).collect();
        if !missing.is_empty() {
            let fresh = self.embed(&missing.iter().map(|&place| texts[place].clone()).collect::<Vec<_>>()).await?;
            self.with_file(|cache| {
                let transaction = cache.transaction()?;
                for (&place, vector) in missing.iter().zip(&fresh) {
                    transaction
                        .prepare_cached("REPLACE INTO vectors VALUES (?, ?)")?
                        .execute(params![keys[place], to_bytes(vector)])?;
                }
                transaction.commit()
            });
            missing.into_iter().zip(fresh).for_each(|(place, vector)| vectors[place] = Some(vector));
        }
        vectors.into_iter().collect::<Option<_>>().ok_or("the embedder gave too few vectors".into())
    }
}

impl CachedEmbedder {
    fn with_file<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Option<T> {
        let file = self.file.as_ref()?;
        let result = open(file).and_then(|mut cache| work(&mut cache));
        if let Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) =
            result.as_ref().err().and_then(rusqlite::Error::sqlite_error_code)
        {
            let _ = std::fs::remove_file(file);
        }
        result.ok()
    }
}

fn open(file: &Path) -> rusqlite::Result<Connection> {
    let _ = file.parent().map(std::fs::create_dir_all);
    let cache = Connection::open(file)?;
    cache.busy_timeout(Duration::from_secs(2))?;
    cache.execute_batch("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")?;
    Ok(cache)
}

fn read(cache: &Connection, key: &[u8]) -> rusqlite::Result<Option<Vec<f32>>> {
    let mut query = cache.prepare_cached("SELECT vector FROM vectors WHERE key = ?")?;
    let bytes: Option<Vec<u8>> = query.query_row([key], |row| row.get(0)).optional()?;
    Ok(bytes.as_deref().map(from_bytes))
}
