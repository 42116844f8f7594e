//! Embedders: a model in this process, or a provider's endpoint.

mod hub;
mod local;
mod remote;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use terret_core::embed::Embedder;

use crate::settings::{Env, SettingsError};

const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// Told a model's name, and how many of its bytes have arrived out of how many.
pub type OnDownload = Arc<dyn Fn(&str, u64, Option<u64>) + Send + Sync>;

/// The `[embeddings]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EmbeddingSettings {
    /// A name on the hub or a folder, or with `provider`, the provider's name for it.
    model: Option<String>,
    provider: Option<crate::providers::Provider>,
    base_url: Option<String>,
    api_key_env: Option<String>,
}

impl EmbeddingSettings {
    /// The folder that holds the model, if it is the user's own.
    pub fn folder(&self, app: &Path) -> Option<PathBuf> {
        let model = self.model.as_ref().filter(|_| self.provider.is_none())?;
        (app.join(model).is_dir() || !hub::is_name(model)).then(|| app.join(model))
    }
}

/// Nothing is loaded, downloaded or sent until the first text.
pub fn embedder(
    settings: &EmbeddingSettings,
    env: Env<'_>,
    app: &Path,
    cache: Option<PathBuf>,
    on_download: OnDownload,
) -> Result<Arc<dyn Embedder>, SettingsError> {
    if settings.provider.is_some() {
        return Ok(Arc::new(remote::RemoteEmbedder::new(settings, env)?));
    }
    let source = match settings.folder(app) {
        Some(folder) => local::Source::Folder(folder),
        None => local::Source::Hub(hub::HubModel::new(
            settings.model.as_deref().unwrap_or(DEFAULT_MODEL),
            cache,
            on_download,
        )),
    };
    Ok(Arc::new(local::LocalEmbedder::new(source)))
}
