//! Whether an app's files have changed. Looking, unlike being told, also works on shared and mounted folders.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::layout::CONTROLLING;

/// What Terret itself writes under `.terret/`.
const GENERATED: [&str; 3] = ["state", "sdk", "wit"];
const DEPTH: usize = 8;

/// The names, sizes and times of all that an app is loaded from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Snapshot(u64);

impl Snapshot {
    /// `named` are the files that `agent.toml` points to.
    pub(crate) fn of(root: &Path, named: &[PathBuf]) -> Self {
        Self(usual_files(root).chain(named.iter().cloned()).map(|path| sum(&path, DEPTH)).fold(0, u64::wrapping_add))
    }
}

pub(super) fn usual_files(root: &Path) -> impl Iterator<Item = PathBuf> {
    CONTROLLING.iter().chain(&[".env"]).map(move |name| root.join(name))
}

/// A sum, since a folder lists its entries in any order.
fn sum(path: &Path, depth: usize) -> u64 {
    let Ok(metadata) = path.metadata() else { return 0 };
    if metadata.is_dir() {
        let entries = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let loaded = entries.filter(|entry| depth > 0 && is_loaded(path, entry));
        return loaded.map(|entry| sum(&entry, depth - 1)).fold(0, u64::wrapping_add);
    }
    let mut hasher = DefaultHasher::new();
    (path, terret_core::file::fingerprint(&metadata)).hash(&mut hasher);
    hasher.finish()
}

fn is_loaded(folder: &Path, entry: &Path) -> bool {
    let name = entry.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if folder.ends_with("plugins") {
        // A folder may be a package that a Python source imports, unless it is a crate's.
        let is_package = entry.is_dir() && !entry.join("Cargo.toml").exists();
        if !(name.ends_with(".wasm") || name.ends_with(".py") || is_package) {
            return false;
        }
    }
    let is_generated = folder.ends_with(".terret") && GENERATED.contains(&&*name);
    !(is_generated || name.starts_with('.') || name == "node_modules" || name == "__pycache__")
}
