//! Reads a Python plugin that is to run from its source, with the files beside it that it may import.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use terret_core::limits::RESULT_BYTES;
use terret_sandbox::DropIn;

use super::files;
use crate::Error;

/// A source and its imports together. Every call copies them into its instance.
const MOST_BYTES: usize = RESULT_BYTES;
/// Bounds a package that links to itself.
const DEPTH: usize = 8;

pub(crate) fn read(source: &Path) -> Result<DropIn, Error> {
    let folder = source.parent().unwrap_or(source);
    let mut contents = BTreeMap::new();
    let mut bytes = 0;
    let mut pending = vec![source.to_owned()];
    while let Some(path) = pending.pop() {
        let name = relative_name(&path, folder);
        if contents.contains_key(&name) {
            continue;
        }
        let content = if name.ends_with(".py") {
            let text = files::read_text(&path)?;
            pending.extend(imported_names(&text).into_iter().flat_map(|name| files_of_module(folder, name)));
            text.into_bytes()
        } else {
            files::read_at_most(&path, MOST_BYTES)?
        };
        bytes += content.len();
        if bytes > MOST_BYTES {
            return Err(Error::app("with its imports it is larger than the limit of 16 MiB; run `terret build`"));
        }
        contents.insert(name, content);
    }
    Ok(DropIn::new(relative_name(source, folder), contents))
}

fn relative_name(path: &Path, folder: &Path) -> String {
    let parts = path.strip_prefix(folder).unwrap_or(path).iter().map(|part| part.to_string_lossy());
    parts.collect::<Vec<_>>().join("/")
}

/// Every word of a line that imports. That is more than its modules, and a word that names no file costs nothing.
fn imported_names(source: &str) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    let mut is_continued = false;
    for line in source.lines() {
        let code = line.split('#').next().unwrap_or_default();
        let words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        if is_continued || words.iter().any(|word| ["import", "import_module", "__import__"].contains(word)) {
            names.extend(words);
            is_continued = code.ends_with('\\');
        }
    }
    names
}

/// A module is one file, and a package comes whole, with its data.
fn files_of_module(folder: &Path, name: &str) -> Vec<PathBuf> {
    let mut found = files_under(&folder.join(name), DEPTH);
    let is_package = found.iter().any(|path| path.extension().is_some_and(|extension| extension == "py"));
    if !is_package {
        found.clear();
    }
    found.extend(Some(folder.join(format!("{name}.py"))).filter(|module| module.is_file()));
    found
}

fn files_under(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let is_bundled = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        !(name.starts_with('.') || ["__pycache__", "node_modules", "target"].contains(&&*name))
    };
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_bundled);
    let expand = |path: PathBuf| match depth {
        _ if path.is_file() => vec![path],
        0 => Vec::new(),
        _ => files_under(&path, depth - 1),
    };
    entries.flat_map(expand).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_is_named_however_it_is_imported() {
        let source = "import a, \\\n  b\nfrom c.d import e\ndef f():\n  import_module('g')\nh = 1  # import i";
        let names = imported_names(source);
        assert!(["a", "b", "c", "g"].iter().all(|name| names.contains(name)));
        assert!(!names.contains("h") && !names.contains("i"));
    }
}
