//! A Python, JavaScript or TypeScript file. Each SDK has a driver that builds one and says which files it read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use terret_core::text::shown_path;

use super::compilers::output_of;
use super::{Builder, Source, place};
use crate::{Error, Manifest, Result, disk, kit};

/// What a component was made from, and the component itself, by hash. A file that was absent has none.
#[derive(PartialEq, Serialize, Deserialize)]
struct Stamp {
    sdk: String,
    files: BTreeMap<PathBuf, Option<String>>,
}

impl Stamp {
    fn of(source: &Source, files: impl IntoIterator<Item = PathBuf>) -> Self {
        let hash = |path: &Path| std::fs::read(path).ok().map(|bytes| blake3::hash(&bytes).to_string());
        Self {
            sdk: kit::digest(source.language.sdk()),
            files: files.into_iter().map(|path| (path.clone(), hash(&path))).collect(),
        }
    }
}

#[derive(Deserialize)]
struct Report {
    inputs: Vec<PathBuf>,
}

impl Builder<'_> {
    pub(super) fn build_script(&self, source: &Source) -> Result<bool> {
        let output = source.component();
        let key = blake3::hash(source.path.as_os_str().as_encoded_bytes());
        let stamp_file = self.cache.join("builds").join(format!("{key}.json"));
        let last: Option<Stamp> = std::fs::read(&stamp_file).ok().and_then(|json| serde_json::from_slice(&json).ok());
        if last.is_some_and(|last| last == Stamp::of(source, last.files.keys().cloned())) {
            return Ok(false);
        }
        let mut driver = self.driver(source.language)?;
        (self.announce)(&format!("building {}…", shown_path(&source.path)));
        // Taken first, so that an edit made during the build is built the next time.
        let known = Stamp::of(source, [source.path.clone(), Manifest::file_beside(&output)]);
        let scratch = tempfile::tempdir().map_err(|error| disk::fault(&std::env::temp_dir(), error))?;
        let built = scratch.path().join("built.wasm");
        let printed = output_of(driver.arg(&source.path).arg(&built)).map_err(Error::Failed)?;
        let report: Report = serde_json::from_str(printed.lines().next_back().unwrap_or_default())
            .map_err(|error| Error::Failed(format!("the SDK's driver gave no report ({error})")))?;
        place(&built, &output)?;
        let mut stamp = Stamp::of(
            source,
            report.inputs.into_iter().chain([output, source.path.with_file_name("requirements.txt")]),
        );
        stamp.files.extend(known.files);
        disk::write(&stamp_file, serde_json::to_vec(&stamp).unwrap_or_default()).map(|()| true)
    }
}
