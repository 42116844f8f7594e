//! Compiled code, and what is known of each component, on disk. Every entry is written whole or
//! not at all, and one that is missing or damaged is simply made again.

use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use serde::Serialize;
use serde::de::DeserializeOwned;
use terret_core::file::fingerprint;
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::eviction;
use crate::settings::size_from_env;

const DEFAULT_LIMIT: u64 = 2 << 30;
/// A file this new could change again within one tick of the file system's clock.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// Taken from the process alone: loading compiled code runs it natively, so no app may choose it.
pub fn cache_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("TERRET_CACHE").filter(|path| !path.is_empty()).map(PathBuf::from);
    chosen.or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("terret")))
}

pub(crate) struct Cache {
    /// Has a name of its own for each version of Terret and configuration of the compiler.
    folder: Option<PathBuf>,
    /// The bytes that it and the folders of other versions may hold together.
    limit: u64,
}

impl Cache {
    pub(crate) fn new(root: Option<PathBuf>, engine: &Engine) -> Result<Self, String> {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        let name = format!("{}-{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish());
        let limit = size_from_env("TERRET_CACHE_LIMIT")?.unwrap_or(DEFAULT_LIMIT);
        Ok(Self { folder: root.map(|root| root.join("code").join(name)), limit })
    }

    /// The digest of a file that has not changed since it was last read.
    pub(crate) fn digest_of(&self, path: &Path, metadata: &Metadata) -> Option<String> {
        let (seen, digest): (String, String) = self.note(&path_note(path))?;
        (seen == fingerprint(metadata)).then_some(digest)
    }

    pub(crate) fn keep_digest(&self, path: &Path, metadata: &Metadata, digest: &str) {
        let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > SETTLING_TIME) {
            self.keep_note(&path_note(path), &(fingerprint(metadata), digest));
        }
    }

    pub(crate) fn note<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let (mut file, length) = self.open(name)?;
        let mut text = String::new();
        io::Seek::rewind(&mut file).and_then(|()| file.take(length).read_to_string(&mut text)).ok()?;
        terret_core::json::parse_stored(&text).ok()
    }

    pub(crate) fn keep_note(&self, name: &str, note: &impl Serialize) {
        if let Ok(json) = serde_json::to_vec(note) {
            self.keep(name, &json);
        }
    }

    #[expect(unsafe_code, reason = "loading compiled code runs it natively")]
    pub(crate) fn code(&self, engine: &Engine, digest: &str) -> Option<Component> {
        let name = format!("{digest}.cwasm");
        self.open(&name)?;
        // SAFETY: `keep_code` wrote this file, in a folder that no app can move and no plugin can
        // write. Its checksum has just been verified, and entries are replaced, never changed.
        unsafe { Component::deserialize_file(engine, self.folder.as_ref()?.join(name)) }.ok()
    }

    pub(crate) fn keep_code(&self, digest: &str, component: &Component) {
        if let Ok(code) = component.serialize() {
            if let Some(all_versions) = self.folder.as_deref().and_then(Path::parent) {
                eviction::shrink(all_versions, self.limit.saturating_sub(code.len() as u64));
            }
            self.keep(&format!("{digest}.cwasm"), &code);
        }
    }

    /// An entry whose content matches the checksum that follows it, with the content's length.
    fn open(&self, name: &str) -> Option<(File, u64)> {
        let mut file = File::open(self.folder.as_ref()?.join(name)).ok()?;
        let length = file.metadata().ok()?.len().checked_sub(blake3::OUT_LEN as u64)?;
        let actual = blake3::Hasher::new().update_reader((&file).take(length)).ok()?.finalize();
        let mut expected = [0; blake3::OUT_LEN];
        file.read_exact(&mut expected).ok()?;
        eviction::note_use(&file);
        (actual == expected).then_some((file, length))
    }

    fn keep(&self, name: &str, content: &[u8]) {
        let Some(folder) = &self.folder else { return };
        let write = || -> io::Result<()> {
            fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(content)?;
            file.write_all(blake3::hash(content).as_bytes())?;
            file.persist(folder.join(name))?;
            Ok(())
        };
        if let Err(error) = write() {
            let folder = folder.display();
            tracing::warn!("cannot write the cache {folder} ({error}), so every start compiles; set TERRET_CACHE");
        }
    }
}

fn path_note(path: &Path) -> String {
    format!("{}.path", blake3::hash(path.as_os_str().as_encoded_bytes()))
}
