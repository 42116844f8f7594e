//! Finds a collection's files, and never leaves its folder.

use std::fs::{File, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use terret_core::file::fingerprint;
use terret_core::limits::INDEXED_FILE_BYTES;
use terret_core::text::shown_path;
use walkdir::{DirEntry, WalkDir};

use crate::contents::Format;
use crate::error::DocumentsError;

/// Some file systems keep times this coarsely, so a newer file can change again and keep its stamp.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);
const LEADS_OUT: &str = "it is a link that leads out of the folder. Put a copy in the folder";
const LEADS_TO_FOLDER: &str = "it is a link to a folder, which is not followed. Make that folder a collection";
const UNKNOWN_KIND: &str = "it is not a kind that is indexed. Save it as PDF, DOCX, PPTX, XLSX, CSV, HTML, MD or TXT";

/// A folder of documents.
#[derive(Clone)]
pub struct Collection {
    pub name: String,
    pub folder: PathBuf,
    pub description: String,
}

pub(crate) struct Entry {
    /// Within the folder, with `/` between its parts.
    pub(crate) path: String,
    /// The document, or why it is passed over.
    pub(crate) source: Result<Source, String>,
}

pub(crate) struct Source {
    pub(crate) format: Format,
    /// Changes whenever the file does. A file that is too new for that to be sure has none.
    pub(crate) stamp: Option<String>,
    location: PathBuf,
}

impl Collection {
    /// The folder, with every link on the way to it followed.
    pub fn root(&self) -> Result<PathBuf, DocumentsError> {
        let root = self.folder.canonicalize().and_then(|root| root.read_dir().map(|_| root));
        root.map_err(|cause| DocumentsError::Folder {
            name: self.name.clone(),
            folder: shown_path(&self.folder),
            cause,
        })
    }

    pub(crate) fn list(&self) -> Result<Vec<Entry>, DocumentsError> {
        let root = self.root()?;
        let walk = WalkDir::new(&root)
            .min_depth(1)
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path()));
        let entries = walk.filter_map(|entry| match entry {
            Ok(entry) => {
                let source = source_of(&entry, &root).transpose()?;
                Some(Entry { path: path_within(entry.path(), &root), source })
            }
            Err(error) => {
                let path = path_within(error.path()?, &root);
                Some(Entry { path, source: Err(unopened(error.io_error()?)) })
            }
        });
        Ok(entries.collect())
    }

    pub(crate) fn read(&self, source: &Source) -> Result<Vec<u8>, String> {
        // A link may have taken the file's place since it was listed.
        let root = self.root().map_err(|error| error.to_string())?;
        let location = target_within(&source.location, &root)?;
        let mut content = Vec::new();
        let read = File::open(location).and_then(|file| file.take(INDEXED_FILE_BYTES as u64).read_to_end(&mut content));
        read.map(|_| content).map_err(|error| unopened(&error))
    }
}

/// Office keeps a file that begins with `~$` beside one that is open.
fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') || name.starts_with("~$")
}

/// A folder gives nothing.
fn source_of(entry: &DirEntry, root: &Path) -> Result<Option<Source>, String> {
    let location = if entry.path_is_symlink() { target_within(entry.path(), root)? } else { entry.path().to_owned() };
    let metadata = location.metadata().map_err(|error| unopened(&error))?;
    if metadata.is_dir() {
        return if entry.path_is_symlink() { Err(LEADS_TO_FOLDER.into()) } else { Ok(None) };
    }
    // By the target's name, so that a link cannot make a document of a file such as `.env`.
    let format = Format::of(&location).filter(|_| metadata.is_file() && !is_hidden(&location)).ok_or(UNKNOWN_KIND)?;
    if metadata.len() > INDEXED_FILE_BYTES as u64 {
        return Err(format!("it is larger than the limit of {} MiB. Split it", INDEXED_FILE_BYTES >> 20));
    }
    Ok(Some(Source { format, stamp: stamp(&metadata), location }))
}

fn target_within(path: &Path, root: &Path) -> Result<PathBuf, String> {
    let target = path.canonicalize().map_err(|error| unopened(&error))?;
    if target.starts_with(root) { Ok(target) } else { Err(LEADS_OUT.into()) }
}

fn stamp(metadata: &Metadata) -> Option<String> {
    let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
    age.is_none_or(|age| age > CLOCK_GRAIN).then(|| fingerprint(metadata))
}

fn path_within(path: &Path, root: &Path) -> String {
    let relative = path.strip_prefix(root).unwrap_or(path);
    // Two names that are not UTF-8 must not become one.
    let chunks = relative.as_os_str().as_encoded_bytes().utf8_chunks();
    let name = String::from_iter(chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())));
    name.replace(std::path::MAIN_SEPARATOR, "/")
}

fn unopened(error: &std::io::Error) -> String {
    format!("it cannot be opened: {error}")
}
