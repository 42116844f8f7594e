//! From a component's bytes to code that is ready to instantiate, no sooner than it is needed.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};
use terret_core::envelope::{Failure, code};
use terret_core::limits::COMPONENT_BYTES;
use terret_core::text::clip;
use tokio::sync::OnceCell;
use wasmtime::component::{Component, InstancePre};

use crate::Sandbox;
use crate::capabilities::Guest;
use crate::load_error::LoadError;

/// One exact component.
pub(crate) struct Code {
    pub(crate) sandbox: Arc<Sandbox>,
    name: String,
    pub(crate) digest: String,
    origin: Origin,
    linked: OnceCell<InstancePre<Guest>>,
}

enum Origin {
    File(PathBuf),
    Embedded(&'static [u8]),
}

impl Code {
    /// Identifies a file, without reading it where the cache knows it.
    pub(crate) fn from_file(sandbox: &Arc<Sandbox>, name: &str, path: &Path) -> Result<Arc<Self>, LoadError> {
        let metadata = path.metadata()?;
        let digest = match sandbox.cache.digest_of(path, &metadata) {
            Some(digest) => digest,
            None => {
                let digest = blake3::hash(&read_component(path)?).to_string();
                sandbox.cache.keep_digest(path, &metadata, &digest);
                digest
            }
        };
        Ok(Self::new(sandbox, name, digest, Origin::File(path.to_owned())))
    }

    pub(crate) fn embedded(sandbox: &Arc<Sandbox>, name: &str, bytes: &'static [u8], digest: &str) -> Arc<Self> {
        Self::new(sandbox, name, digest.to_owned(), Origin::Embedded(bytes))
    }

    fn new(sandbox: &Arc<Sandbox>, name: &str, digest: String, origin: Origin) -> Arc<Self> {
        Arc::new(Self { sandbox: sandbox.clone(), name: name.to_owned(), digest, origin, linked: OnceCell::new() })
    }

    pub(crate) async fn linked(self: &Arc<Self>) -> Result<&InstancePre<Guest>, LoadError> {
        let link = || async {
            let code = self.clone();
            tokio::task::spawn_blocking(move || code.link()).await.map_err(LoadError::engine)?
        };
        self.linked.get_or_try_init(link).await
    }

    /// The failure of a call whose code could not be loaded.
    pub(crate) fn unavailable(&self, error: &LoadError) -> Failure {
        Failure::new(code::UNAVAILABLE, format!("`{}` cannot be loaded: {error}.", self.name))
    }

    fn link(&self) -> Result<InstancePre<Guest>, LoadError> {
        let Sandbox { engine, linker, cache, .. } = &*self.sandbox;
        let component = cache.code(engine, &self.digest).map_or_else(|| self.compile(), Ok)?;
        linker.instantiate_pre(&component).map_err(|error| LoadError::UnknownImport(brief(&error)))
    }

    /// The digest by which registries and the lock know it. It is slower to work out, so it is remembered.
    pub(crate) fn sha256(&self) -> Result<String, LoadError> {
        let cache = &self.sandbox.cache;
        let note = format!("{}.sha256", self.digest);
        cache.note(&note).map_or_else(
            || self.bytes().map(|bytes| sha256(&bytes)).inspect(|digest| cache.keep_note(&note, digest)),
            Ok,
        )
    }

    pub(crate) fn bytes(&self) -> Result<Cow<'static, [u8]>, LoadError> {
        let bytes = match &self.origin {
            Origin::File(path) => Cow::Owned(read_component(path)?),
            Origin::Embedded(bytes) => Cow::Borrowed(*bytes),
        };
        if blake3::hash(&bytes).to_string() != self.digest {
            return Err(LoadError::Changed);
        }
        Ok(bytes)
    }

    fn compile(&self) -> Result<Component, LoadError> {
        let bytes = self.bytes()?;
        (self.sandbox.on_compile)(&self.name);
        let component = Component::new(&self.sandbox.engine, &bytes);
        let component = component.map_err(|error| LoadError::Damaged(brief(error.root_cause())))?;
        self.sandbox.cache.keep_code(&self.digest, &component);
        Ok(component)
    }
}

/// As OCI writes it.
pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".into(), |text, byte| format!("{text}{byte:02x}"))
}

fn brief(error: impl std::fmt::Display) -> String {
    clip(error.to_string().lines().next().unwrap_or_default(), 300).into_owned()
}

/// A file's bytes, if they can be those of a component.
pub fn read_component(path: &Path) -> Result<Vec<u8>, LoadError> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(LoadError::NotWasm);
    }
    if metadata.len() > COMPONENT_BYTES as u64 {
        return Err(LoadError::TooLarge);
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path)?.take(COMPONENT_BYTES as u64).read_to_end(&mut bytes)?;
    // After the magic number come a version and a layer, which is 0 for modules.
    match bytes.as_slice() {
        [] => Err(LoadError::Damaged("the file is empty".into())),
        [0, b'a', b's', b'm', _, _, 0, 0, ..] => Err(LoadError::CoreModule),
        [0, b'a', b's', b'm', ..] => Ok(bytes),
        _ => Err(LoadError::NotWasm),
    }
}
