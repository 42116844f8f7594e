//! Lists, reads, searches and writes files in the folders that the app grants.

mod doubts;
mod folders;
mod json;
mod sheet;
mod table;
mod text;

use std::fs;
use std::io::Write;
use std::path::Path;

use terret_sdk::{Failure, data, tool};

use crate::folders::File;
use crate::table::{Row, Table};

const MOST_FILES: usize = 500;
const MOST_MATCHES: usize = 100;
const PAGE_CHARACTERS: usize = 20_000;
const EXCERPT_CHARACTERS: usize = 240;

#[data]
struct Listing {
    files: Vec<File>,
    /// More than are listed, if there are too many.
    total: usize,
}

/// Lists the files in a folder and below it, with their paths and sizes.
#[tool(read_only)]
fn list_files(
    /// A folder. By default, every folder that you may use.
    path: Option<String>,
) -> Result<Listing, Failure> {
    let mut files = folders::files_under(path.as_deref())?;
    let total = files.len();
    files.truncate(MOST_FILES);
    Ok(Listing { files, total })
}

#[data]
struct Page {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

/// Reads a text file, 20,000 characters at a time. For CSV and JSON, use read_rows.
#[tool(read_only)]
fn read_file(
    /// As list_files gives it.
    path: String,
    /// The `next_offset` of the page before.
    offset: Option<usize>,
) -> Result<Page, Failure> {
    let file = text::read(&path)?;
    let offset = offset.unwrap_or(0);
    let mut rest = file.text.chars().skip(offset);
    let text = rest.by_ref().take(PAGE_CHARACTERS).collect();
    Ok(Page { notes: file.notes, text, next_offset: rest.next().map(|_| offset + PAGE_CHARACTERS) })
}

#[data]
struct Match {
    path: String,
    line: usize,
    text: String,
}

#[data]
#[derive(Default)]
struct Matches {
    matches: Vec<Match>,
    /// More than are listed, if there are too many.
    total: usize,
    /// Files that are not text, or are too large.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    not_searched: Vec<String>,
}

/// Finds the lines that hold some text, in any letter case.
#[tool(read_only)]
fn search_files(
    /// Plain text, not a pattern.
    query: String,
    /// A folder or a file. By default, every folder that you may use.
    path: Option<String>,
) -> Result<Matches, Failure> {
    let query = decoding::tidy(query).to_lowercase();
    if query.trim().is_empty() {
        return Err(Failure::new("bad_input", "Give some text to search for."));
    }
    let mut found = Matches::default();
    for File { path, .. } in folders::files_under(path.as_deref())? {
        let Ok(file) = text::read(&path) else {
            found.not_searched.push(path);
            continue;
        };
        for (line, text) in (1..).zip(decoding::tidy(file.text).lines()) {
            let folded = text.to_lowercase();
            let Some(at) = folded.find(&query) else { continue };
            found.total += 1;
            if found.matches.len() < MOST_MATCHES {
                let start = folded[..at].chars().count().saturating_sub(EXCERPT_CHARACTERS / 2);
                let text = text.chars().skip(start).take(EXCERPT_CHARACTERS).collect();
                found.matches.push(Match { path: path.clone(), line, text });
            }
        }
    }
    Ok(found)
}

#[data]
struct Written {
    path: String,
    bytes: usize,
}

/// Writes a text file, in place of any that has that path. Its folders are made if need be.
#[tool(destructive)]
fn write_file(
    /// Inside a folder that you may write, such as out/report.md.
    path: String,
    content: String,
    /// Adds to the end of the file instead.
    append: Option<bool>,
) -> Result<Written, Failure> {
    let path = folders::granted(&path)?;
    let append = append.unwrap_or(false);
    let write = || {
        if let Some(folder) = Path::new(&path).parent().filter(|folder| !folder.is_dir()) {
            fs::create_dir_all(folder)?;
        }
        let mut file = fs::File::options().create(true).write(true).append(append).truncate(!append).open(&path)?;
        file.write_all(content.as_bytes())
    };
    write().map_err(|error| folders::failure("written", &path, &error))?;
    Ok(Written { path, bytes: content.len() })
}

#[data]
struct Rows {
    /// What was left out, renamed or is in doubt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    columns: Vec<String>,
    rows: Vec<Row>,
    /// In the whole file.
    total: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

/// Reads a CSV, TSV, JSON or JSON Lines file as rows, each an object. A CSV cell is always text, as it was written:
/// convert numbers and dates yourself. Read any `notes` before you compute.
#[tool(read_only)]
fn read_rows(
    /// As list_files gives it.
    path: String,
    /// How many rows to pass over.
    offset: Option<usize>,
    /// How many rows, 1000 by default.
    limit: Option<usize>,
) -> Result<Rows, Failure> {
    let file = text::read(&path)?;
    let text = decoding::tidy(file.text);
    let extension = path.rsplit('.').next().unwrap_or_default().to_lowercase();
    let table = match extension.as_str() {
        _ if text.trim().is_empty() => Err("it is empty".into()),
        "json" | "jsonl" | "ndjson" => json::read(&text),
        _ => sheet::read(&text),
    };
    let Table { columns, rows, notes } =
        table.map_err(|cause| Failure::new("unreadable", format!("`{path}` cannot be read as rows: {cause}.")))?;

    let offset = offset.unwrap_or(0);
    let total = rows.len();
    let rows: Vec<Row> = rows.into_iter().skip(offset).take(limit.unwrap_or(1000).max(1)).collect();
    let next_offset = Some(offset + rows.len()).filter(|next| *next < total);
    let mut notes = [file.notes, notes].concat();
    if next_offset.is_some() {
        notes.push(format!("These are {} of {total} rows. Ask for the rest with `next_offset`.", rows.len()));
    }
    Ok(Rows { notes, columns, rows, total, next_offset })
}
