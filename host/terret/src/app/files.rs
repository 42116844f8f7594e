//! Reads the text files that people write, however they were saved.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use terret_core::limits::TEXT_FILE_BYTES;
use terret_core::text;

use crate::Error;

pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    let fault = |cause: &dyn std::fmt::Display| Error::app(format!("{}: {cause}", shown(path)));
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(TEXT_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| fault(&error))? > TEXT_FILE_BYTES {
        return Err(fault(&"it is larger than the limit of 1 MiB"));
    }
    text::decode_lines(&bytes).map_err(|error| fault(&error))
}

/// A folder's files with an extension, by name. Hidden ones, which editors and macOS leave, are passed over.
pub(crate) fn list(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| {
        path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension)) && !stem(path).starts_with('.')
    });
    paths.sort();
    Ok(paths)
}

pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// A path as the user would type it from where they are.
pub(crate) fn shown(path: &Path) -> String {
    let relative = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    relative.unwrap_or(path).display().to_string()
}
