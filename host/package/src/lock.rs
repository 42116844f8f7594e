//! `terret.lock`: where each added plugin came from, its digest, and what was consented to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::manifest::{Asked, check_name};
use crate::{Component, Result, disk};

const VERSION: i64 = 1;
const HEADING: &str = "# Written by `terret plugin add`. Commit it; `terret plugin install` restores what it lists.\n";

#[derive(Serialize, Deserialize)]
pub struct Lock {
    version: i64,
    #[serde(default)]
    pub(crate) plugins: BTreeMap<String, Locked>,
    /// Where each removed package was from. Its state stays in the store, under its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) removed: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Locked {
    pub(crate) source: String,
    pub(crate) version: Option<String>,
    pub(crate) digest: String,
    #[serde(default)]
    pub(crate) stages: Vec<String>,
    #[serde(default)]
    pub(crate) grants: Asked,
}

impl Locked {
    pub(crate) fn of(component: &Component, source: String, stages: &[String]) -> Self {
        let manifest = component.manifest.as_ref();
        Self {
            source,
            version: manifest.map(|manifest| manifest.package.version.clone()),
            digest: component.digest(),
            stages: stages.to_vec(),
            grants: manifest.map(|manifest| manifest.grants.clone()).unwrap_or_default(),
        }
    }
}

impl Lock {
    pub(crate) fn file(app: &Path) -> PathBuf {
        app.join("terret.lock")
    }

    /// An app without the file has an empty one.
    pub fn read(app: &Path) -> Result<Self> {
        let file = Self::file(app);
        let Some(text) = disk::read_text(&file)? else {
            return Ok(Self { version: VERSION, plugins: BTreeMap::new(), removed: BTreeMap::new() });
        };
        let damaged = |why: &str| {
            disk::fault(
                &file,
                format!("{why}\n  restore it from version control, or delete it and add its plugins again"),
            )
        };
        let table: toml::Table = toml::from_str(&text).map_err(|error| damaged(error.message()))?;
        if table.get("version").and_then(toml::Value::as_integer).is_some_and(|version| version > VERSION) {
            return Err(disk::fault(&file, "a newer Terret wrote it; upgrade Terret"));
        }
        let lock: Self = table.try_into().map_err(|error: toml::de::Error| damaged(error.message()))?;
        lock.plugins.keys().try_for_each(|name| check_name(name)).map_err(|why| damaged(&why))?;
        Ok(lock)
    }

    /// Each plugin's name and digest.
    pub fn digests(&self) -> impl Iterator<Item = (&str, &str)> {
        self.plugins.iter().map(|(name, locked)| (name.as_str(), locked.digest.as_str()))
    }

    pub(crate) fn write(&self, app: &Path) -> Result<()> {
        let file = Self::file(app);
        disk::write(&file, format!("{HEADING}{}", toml::to_string(self).map_err(|error| disk::fault(&file, error))?))
    }
}
