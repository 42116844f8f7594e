//! Gets a description from its file or its address, and keeps its listing in the cache.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use terret_core::file::fingerprint;
use terret_core::limits::API_DESCRIPTION_BYTES;
use terret_core::text::shown_path;
use url::Url;

use crate::credentials::Reserved;
use crate::description;
use crate::listing::Listing;
use crate::settings::{Location, Settings};

pub(crate) struct Loaded {
    pub(crate) listing: Listing,
    /// Of the description.
    pub(crate) digest: String,
}

pub(crate) async fn load(settings: &Settings) -> Result<Loaded, String> {
    let (shown, content) = match &settings.description {
        Location::File(path) => (shown_path(path), read_file(path)),
        Location::Url(url) => (terret_net::shown_url(url), download(url, settings).await),
    };
    let reserved = settings.credentials.reserved().clone();
    let key = blake3::hash(format!("{:?}{reserved:?}", settings.description).as_bytes());
    let cached = settings.cache.as_ref().map(|cache| cache.join("openapi").join(&key.to_hex()[..32]));
    let work = tokio::task::spawn_blocking(move || list(&content?, &reserved, cached.as_deref()));
    let loaded = work.await.unwrap_or_else(|error| Err(error.to_string()));
    loaded.map_err(|why| settings.credentials.scrub_text(&format!("{shown}: {why}")))
}

fn too_large() -> String {
    format!("it is larger than the limit of {} MiB", API_DESCRIPTION_BYTES >> 20)
}

fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    let unreadable = |error: io::Error| format!("it cannot be read ({error}); check `spec`");
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    if size > API_DESCRIPTION_BYTES as u64 {
        return Err(too_large());
    }
    let mut content = Vec::with_capacity(size as usize);
    file.take(API_DESCRIPTION_BYTES as u64).read_to_end(&mut content).map_err(unreadable)?;
    Ok(content)
}

async fn download(url: &Url, settings: &Settings) -> Result<Vec<u8>, String> {
    let mut url = url.clone();
    let is_the_apis_own = settings.base_url.as_ref().is_some_and(|base| base.origin() == url.origin());
    let request = if is_the_apis_own {
        settings.credentials.add_to_query(&mut url);
        terret_net::client(&url)?.get(url).headers(settings.credentials.headers.clone())
    } else {
        terret_net::downloader(&url, settings.timeout)?.get(url)
    };
    let unreachable = |error: reqwest::Error| format!("it cannot be fetched: {}", terret_net::cause(&error));
    let response = request.timeout(settings.timeout).send().await.map_err(unreachable)?;
    if !response.status().is_success() {
        return Err(format!("its server answered {}; check `spec`", response.status()));
    }
    terret_net::read_at_most(response, API_DESCRIPTION_BYTES).await.map_err(unreachable)?.ok_or_else(too_large)
}

fn list(content: &[u8], reserved: &Reserved, cached: Option<&Path>) -> Result<Loaded, String> {
    let digest = blake3::hash(content).to_string();
    // Another build of Terret may read the same description in another way.
    let program = std::env::current_exe().and_then(fs::metadata).map(|metadata| fingerprint(&metadata));
    let stamp = format!("{digest} {}\n", program.unwrap_or(env!("CARGO_PKG_VERSION").into()));
    if let Some(listing) = cached.and_then(|file| recall(file, &stamp)) {
        return Ok(Loaded { listing, digest });
    }
    let listing = description::read(content, reserved)?;
    if let Some(Err(error)) = cached.map(|file| keep(file, &stamp, &listing)) {
        tracing::warn!(
            "cannot write the cache ({error}), so every start reads the API's description; set TERRET_CACHE"
        );
    }
    Ok(Loaded { listing, digest })
}

/// The file is the stamp and then the listing. One that is stale or damaged gives nothing.
fn recall(file: &Path, stamp: &str) -> Option<Listing> {
    serde_json::from_str(fs::read_to_string(file).ok()?.strip_prefix(stamp)?).ok()
}

fn keep(file: &Path, stamp: &str, listing: &Listing) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(stamp.as_bytes())?;
    draft.write_all(&serde_json::to_vec(listing)?)?;
    draft.persist(file)?;
    Ok(())
}
