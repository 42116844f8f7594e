//! The `[embeddings]` table, and the embedder that it describes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use terret_core::embed::Embedder;
use terret_models::{Provider, RemoteEmbedder};
use terret_search::{CachedEmbedder, HubModel, LocalEmbedder, ModelFiles, OnDownload};

use super::environment::Environment;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct EmbeddingsTable {
    /// A name on Hugging Face's hub, or a folder. With `provider`, it is the provider's name for the model.
    model: Option<String>,
    /// A commit or a tag on the hub.
    revision: Option<String>,
    /// Asks this provider's server, in place of running the model in this process.
    provider: Option<Provider>,
    /// The address of that provider's server.
    base_url: Option<String>,
    /// The variable that holds its key.
    api_key_env: Option<String>,
}

impl EmbeddingsTable {
    /// The folder that holds the model, if it is the user's own.
    pub(super) fn folder(&self, app: &Path) -> Option<PathBuf> {
        let model = self.model.as_ref().filter(|_| self.provider.is_none())?;
        (app.join(model).is_dir() || !HubModel::is_name(model)).then(|| app.join(model))
    }

    /// Nothing is loaded, downloaded or sent until the first text.
    pub(crate) fn embedder(
        &self,
        app: &Path,
        environment: &Environment,
        on_download: OnDownload,
    ) -> Result<Arc<dyn Embedder>, String> {
        let Self { model, revision, provider, base_url, api_key_env } = self.clone();
        let cache = terret_sandbox::cache_folder();
        let embedder: Arc<dyn Embedder> = match (provider, self.folder(app)) {
            (Some(provider), _) => {
                let remote = RemoteEmbedder::new(provider, model, base_url, api_key_env, &|name| environment.get(name));
                Arc::new(remote.map_err(|error| error.to_string())?)
            }
            (None, Some(folder)) => Arc::new(LocalEmbedder::new(ModelFiles::Folder(folder))),
            (None, None) => {
                let on_hub = HubModel::new(model.as_deref(), revision.as_deref(), cache.clone(), on_download)?;
                Arc::new(LocalEmbedder::new(ModelFiles::Hub(on_hub)))
            }
        };
        Ok(Arc::new(CachedEmbedder { embedder, file: cache.map(|cache| cache.join("vectors.db")) }))
    }
}
