//! A sentence-transformers model of the BERT family, run in this process.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use terret_bert::{Encoder, FILES, Outcome};
use terret_core::embed::Embedder;
use tokio::sync::OnceCell;

use super::hub::HubModel;

/// Where a model's files are.
pub enum ModelFiles {
    Hub(HubModel),
    Folder(PathBuf),
}

pub struct LocalEmbedder {
    source: ModelFiles,
    loaded: OnceCell<Arc<Encoder>>,
}

impl LocalEmbedder {
    pub fn new(source: ModelFiles) -> Self {
        Self { source, loaded: OnceCell::new() }
    }

    async fn load(&self) -> Result<Arc<Encoder>, String> {
        let folder = match &self.source {
            ModelFiles::Hub(model) => model.fetch().await?,
            ModelFiles::Folder(folder) => folder.clone(),
        };
        let shown = folder.display().to_string();
        blocking(move || Encoder::load(&folder)).await.map(Arc::new).map_err(|cause| {
            format!(
                "cannot load the embedding model in {shown} ({cause})\n  the folder must hold a BERT model's {}",
                FILES.join(", ")
            )
        })
    }
}

#[async_trait]
impl Embedder for LocalEmbedder {
    fn identity(&self) -> String {
        match &self.source {
            ModelFiles::Hub(model) => model.identity(),
            ModelFiles::Folder(folder) => {
                let versions = FILES
                    .map(|file| folder.join(file).metadata().ok().map(|about| (about.len(), about.modified().ok())));
                format!("{} {versions:?}", folder.display())
            }
        }
    }

    async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, String> {
        let encoder = self.loaded.get_or_try_init(|| self.load()).await?.clone();
        let texts = texts.to_vec();
        blocking(move || encoder.encode(&texts)).await.map_err(|cause| format!("the embedding model failed: {cause}"))
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Outcome<T> + Send + 'static) -> Result<T, String> {
    let result = tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(error.into()));
    result.map_err(|error| error.to_string())
}
