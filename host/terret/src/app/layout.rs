//! Where an app keeps things.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use terret_package::Lock;

use super::environment::Environment;
use super::location::Location;
use crate::Error;

/// What decides an app's behaviour, beside its `.env` and the folders that it loads.
pub(super) const CONTROLLING: &[&str] =
    &["agent.toml", "terret.lock", "plugins", ".terret", ".cuga", ".agents", "skills"];

pub(crate) struct Layout {
    pub(crate) root: PathBuf,
    pub(crate) plugin_folders: Vec<PathBuf>,
    pub(crate) policy_folders: Vec<PathBuf>,
    pub(crate) skill_folders: Vec<PathBuf>,
    /// The digest that each added plugin must have.
    pub(crate) lock: BTreeMap<String, String>,
}

/// A place that no grant may open for writing.
#[derive(Clone)]
pub(crate) struct Guarded {
    /// With every link followed.
    pub(crate) path: PathBuf,
    /// No grant may open it for reading either.
    pub(crate) secret: bool,
}

impl Guarded {
    pub(crate) fn unwritable(path: &Path) -> Self {
        Self { path: resolve(path), secret: false }
    }
}

impl Layout {
    pub(crate) fn in_code() -> Self {
        Self {
            root: resolve(Path::new(".")),
            plugin_folders: Vec::new(),
            policy_folders: Vec::new(),
            skill_folders: Vec::new(),
            lock: BTreeMap::new(),
        }
    }

    pub(crate) fn of_app(folder: &Path) -> Result<Self, Error> {
        let mut layout = Self { root: resolve(folder), ..Self::in_code() };
        if !layout.config_file().exists() {
            return Err(Error::app(format!(
                "there is no agent.toml in {}\n  \
                 name the app's folder with --app, make one with `terret new`, or create the file with this line:\n    \
                 instructions = \"You help with …\"",
                layout.root.display()
            )));
        }
        layout.plugin_folders.extend(Some(layout.root.join("plugins")).filter(|folder| folder.exists()));
        // A link that leads nowhere must be reported, not taken for an app with no policies.
        let policy_folders = [".terret", ".cuga"].map(|name| layout.root.join(name));
        layout.policy_folders.extend(policy_folders.into_iter().filter(|folder| folder.symlink_metadata().is_ok()));
        let skill_folders =
            ["skills", ".terret/skills", ".cuga/skills", ".agents/skills"].map(|name| layout.root.join(name));
        layout.skill_folders.extend(skill_folders.into_iter().filter(|folder| folder.is_dir()));
        let lock = Lock::read(&layout.root).map_err(Error::app)?;
        layout.lock.extend(lock.digests().map(|(name, digest)| (name.to_owned(), digest.to_owned())));
        Ok(layout)
    }

    pub(crate) fn config_file(&self) -> PathBuf {
        self.root.join("agent.toml")
    }

    pub(crate) fn env_file(&self) -> PathBuf {
        self.root.join(".env")
    }

    pub(super) fn state_folder(&self) -> PathBuf {
        self.root.join(".terret").join("state")
    }

    /// A relative path is taken from where it was written: the shell's folder, or the app's.
    pub(crate) fn store(&self, environment: &Environment) -> Result<Location, Error> {
        let Some(text) = environment.get("TERRET_STORE") else {
            return Ok(Location::File(self.state_folder().join("store.db")));
        };
        let is_from_shell = std::env::var("TERRET_STORE").as_ref() == Ok(&text);
        Location::parse(text.as_ref(), &if is_from_shell { resolve(Path::new(".")) } else { self.root.clone() })
    }

    /// Keeps the app's own store out of git. If that fails, opening the store reports why.
    pub(crate) fn prepare_store(&self, store: &Location) {
        let folder = self.state_folder();
        if store.file().is_some_and(|file| file.starts_with(&folder)) && !folder.join(".gitignore").exists() {
            let _ = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(folder.join(".gitignore"), "*\n"));
        }
    }
}

/// An absolute path with every link followed, whether or not its end exists yet.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let mut resolved = PathBuf::new();
        for part in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
            if part == Component::ParentDir {
                resolved.pop();
            } else {
                resolved.push(part);
                resolved = resolved.canonicalize().unwrap_or(resolved);
            }
        }
        resolved
    })
}
