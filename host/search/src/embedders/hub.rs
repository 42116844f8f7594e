//! Downloads a model from Hugging Face's hub into the cache.
//!
//! Its settings come from the process alone. The cache is shared, so an app that could choose the
//! server could swap the model that another app's guards rely on.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use reqwest::Url;
use terret_bert::FILES;

const STALL: Duration = Duration::from_secs(300);
const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// Guards' thresholds were set with these weights, so a change at the hub must not reach them.
const DEFAULT_MODELS_REVISION: &str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41";

/// Told a model's name, and how many of its bytes have arrived out of how many.
pub type OnDownload = Arc<dyn Fn(&str, u64, Option<u64>) + Send + Sync>;

pub struct HubModel {
    name: String,
    /// A commit or a tag that the app has chosen.
    revision: Option<String>,
    cache: Option<PathBuf>,
    on_download: OnDownload,
}

/// Whether this is safe both in a URL and as the name of a folder.
fn is_plain(part: &str) -> bool {
    part.starts_with(|first: char| first.is_ascii_alphanumeric())
        && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl HubModel {
    /// Without a name it is the default model.
    pub fn new(
        name: Option<&str>,
        revision: Option<&str>,
        cache: Option<PathBuf>,
        on_download: OnDownload,
    ) -> Result<Self, String> {
        if !revision.is_none_or(is_plain) {
            return Err("its `revision` must be a commit's hash or a tag".into());
        }
        Ok(Self {
            name: name.unwrap_or(DEFAULT_MODEL).into(),
            revision: revision.map(String::from),
            cache,
            on_download,
        })
    }

    /// Whether this has the form `owner/model`.
    pub fn is_name(model: &str) -> bool {
        model.split_once('/').is_some_and(|(owner, name)| is_plain(owner) && is_plain(name))
    }

    pub(super) fn identity(&self) -> String {
        self.revision.as_ref().map_or(self.name.clone(), |revision| format!("{}@{revision}", self.name))
    }

    fn revision(&self) -> &str {
        let usual = if self.name == DEFAULT_MODEL { DEFAULT_MODELS_REVISION } else { "main" };
        self.revision.as_deref().unwrap_or(usual)
    }

    /// The folder that holds the model, once whatever it lacked has been fetched.
    pub(super) async fn fetch(&self) -> Result<PathBuf, String> {
        let folder = self
            .cache
            .as_ref()
            .ok_or("there is no cache folder for the embedding model; set TERRET_CACHE")?
            .join("models")
            .join(self.identity());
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
        let transport = |error: reqwest::Error| terret_net::cause(&error);
        let disk = |error: std::io::Error| error.to_string();
        let hub = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let url =
            Url::parse(&format!("{}/{}/resolve/{}/{file}", hub.trim_end_matches('/'), self.name, self.revision()))
                .map_err(|error| error.to_string())?;
        let mut request = terret_net::downloader(&url, STALL)?.get(url);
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
        let total = response.content_length();
        let mut received = 0;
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
