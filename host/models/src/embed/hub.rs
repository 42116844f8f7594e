//! Downloads a model from Hugging Face's hub into the cache.
//!
//! Its settings come from the process alone. The cache is shared, so an app that could choose the
//! server could swap the model that another app's guards rely on.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Url;

use super::OnDownload;
use crate::errors::ProviderError;

pub(super) const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
const STALL: Duration = Duration::from_secs(300);

pub(super) struct HubModel {
    pub(super) name: String,
    cache: Option<PathBuf>,
    on_download: OnDownload,
}

/// Whether this has the form `owner/model`.
pub(super) fn is_name(model: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    model.split_once('/').is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl HubModel {
    pub(super) fn new(name: &str, cache: Option<PathBuf>, on_download: OnDownload) -> Self {
        Self { name: name.to_owned(), cache, on_download }
    }

    /// The folder that holds the model, once whatever it lacked has been fetched.
    pub(super) async fn fetch(&self) -> Result<PathBuf, String> {
        let folder = self
            .cache
            .as_ref()
            .ok_or("there is no cache folder for the embedding model; set TERRET_CACHE")?
            .join("models")
            .join(&self.name);
        for file in FILES.iter().filter(|file| !folder.join(file).exists()) {
            self.download(file, &folder).await.map_err(|cause| {
                format!(
                    "cannot download {file} of the embedding model {} ({cause})\n  \
                     try again with a network, or set `model` under [embeddings] in agent.toml to a folder that holds it",
                    self.name
                )
            })?;
        }
        Ok(folder)
    }

    async fn download(&self, file: &str, folder: &Path) -> Result<(), String> {
        if variable("HF_HUB_OFFLINE").is_some_and(|value| !matches!(value.to_lowercase().as_str(), "0" | "false")) {
            return Err("HF_HUB_OFFLINE is set".into());
        }
        let (transport, disk) =
            (|error| ProviderError::from_transport(&error).message, |error: std::io::Error| error.to_string());
        let hub = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let url = Url::parse(&format!("{}/{}/resolve/main/{file}", hub.trim_end_matches('/'), self.name))
            .map_err(|error| error.to_string())?;
        let mut request = terret_http::builder().read_timeout(STALL).build().map_err(transport)?.get(url);
        if let Some(token) = variable("HF_TOKEN") {
            request = request.bearer_auth(token);
        }
        let mut response = request.send().await.map_err(transport)?;
        if !response.status().is_success() {
            return Err(format!("HTTP {}", response.status()));
        }
        // Under its own name only when whole, so that an interrupted download leaves nothing.
        let mut partial =
            std::fs::create_dir_all(folder).and_then(|()| tempfile::NamedTempFile::new_in(folder)).map_err(disk)?;
        let (total, mut received) = (response.content_length(), 0);
        while let Some(chunk) = response.chunk().await.map_err(transport)? {
            partial.write_all(&chunk).map_err(disk)?;
            received += chunk.len() as u64;
            if file.ends_with(".safetensors") {
                (self.on_download)(&self.name, received, total);
            }
        }
        partial.as_file().sync_all().map_err(disk)?;
        partial.persist(folder.join(file)).map(drop).map_err(|error| disk(error.error))
    }
}
