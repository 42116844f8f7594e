//! Keeps the cache within its limit, by removing what has gone unused the longest.
//!
//! A file's time of modification stands for its last use. Failures are ignored, since other processes share the
//! folder and may have come first.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

/// A use is noted no more often than this, so that most starts write nothing.
const PRECISION: Duration = Duration::from_secs(3600);

pub(crate) fn note_use(file: &File) {
    let age = file.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
    if age.is_some_and(|age| age > PRECISION) {
        let _ = file.set_modified(SystemTime::now());
    }
}

/// Leaves at most `bytes` in the folders that `root` holds.
pub(crate) fn shrink(root: &Path, bytes: u64) {
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
    let mut files = Vec::new();
    for entry in entries(root).flat_map(|folder| entries(&folder.path())) {
        // A hidden one is still being written.
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if let (false, Ok(metadata)) = (is_hidden, entry.metadata()) {
            files.push((metadata.modified().ok(), metadata.len(), entry.path()));
        }
    }
    files.sort();
    let mut total: u64 = files.iter().map(|(_, size, _)| size).sum();
    for (_, size, path) in files {
        if total <= bytes {
            return;
        }
        // A process that has mapped it keeps its code.
        let _ = fs::remove_file(path);
        total -= size;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_has_gone_unused_the_longest_goes_first_in_any_versions_folder() {
        let root = tempfile::tempdir().unwrap();
        let names = ["new/used", "old/idle", "new/recent"];
        for (name, days) in names.into_iter().zip([3, 2, 1]) {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, [0; 10]).unwrap();
            File::open(path).unwrap().set_modified(SystemTime::now() - PRECISION * 24 * days).unwrap();
        }
        note_use(&File::open(root.path().join("new/used")).unwrap());
        shrink(root.path(), 25);
        assert_eq!(names.map(|name| root.path().join(name).exists()), [true, false, true]);
    }
}
