//! A document's text, by its name. It comes from the index, so no name can reach a file that is not a document.

use terret_core::text::{clip, counted, did_you_mean};

use crate::error::DocumentsError;
use crate::index::files::{self, FileKey};
use crate::library::{Library, rebuilding};
use crate::updating::FileProblem;
use crate::updating::reading::Failures;

impl Library {
    pub(crate) async fn text(
        &self,
        file: &str,
        collection: Option<&str>,
        page: Option<u64>,
    ) -> Result<String, DocumentsError> {
        let file = file.trim_start_matches("./");
        let report = rebuilding(|| self.read_files(Failures::Leave)).await?;
        let known = self.database.read(files::all).await?;
        let keys = known.keys().filter(|key| collection.is_none_or(|name| key.collection == name));
        let named = named(file, keys.collect());
        let path = named.as_ref().map_or(file, |key| &key.path);
        let is_meant = |problem: &&FileProblem| {
            problem.file == path && named.as_ref().ok().is_none_or(|key| key.collection == problem.collection)
        };
        if let Some(unread) = report.problems.iter().filter(|problem| !problem.is_indexed).find(is_meant) {
            return Err(DocumentsError::NotFound(format!("`{path}` gave no text: {}", unread.problem)));
        }
        let key = named.map_err(DocumentsError::NotFound)?.clone();
        let pages = self.database.read(move |connection| files::pages(connection, &key)).await?;
        chosen(pages, page).map_err(DocumentsError::NotFound)
    }
}

/// A model may put the collection's name before the path, or give only the path's end.
fn named<'a>(file: &str, mut keys: Vec<&'a FileKey>) -> Result<&'a FileKey, String> {
    keys.sort();
    let full_name = |key: &FileKey| format!("{}/{}", key.collection, key.path);
    let ending = format!("/{file}");
    let exact = Vec::from_iter(keys.iter().copied().filter(|key| key.path == file));
    let loose = keys.iter().copied().filter(|key| format!("/{}", full_name(key)).ends_with(&ending));
    let matching = if exact.is_empty() { loose.collect() } else { exact };
    match matching[..] {
        [key] => Ok(key),
        [] => {
            let guess = did_you_mean(file, keys.iter().map(|key| key.path.as_str()));
            Err(format!("Give the `file` of a passage. There is no document `{}`{guess}", clip(file, 200)))
        }
        _ => {
            let names = Vec::from_iter(matching.into_iter().take(10).map(full_name));
            Err(format!("Several documents have that name. Give one of these: {}", names.join(", ")))
        }
    }
}

fn chosen(pages: Vec<(Option<u32>, String)>, wanted: Option<u64>) -> Result<String, String> {
    let count = pages.iter().filter(|(number, _)| number.is_some()).count();
    match wanted {
        Some(wanted) if count > 0 => {
            let page = pages.into_iter().find(|(number, _)| number.map(u64::from) == Some(wanted));
            let (_, text) = page.ok_or_else(|| format!("It has only {}.", counted(count, "page")))?;
            if text.is_empty() { Err("That page has no text. It may be a picture.".into()) } else { Ok(text) }
        }
        Some(2..) => Err("It has no pages. Leave `page` out.".into()),
        _ => {
            let marked = pages.into_iter().map(|(number, text)| match number {
                Some(number) if count > 1 => format!("[page {number}]\n{text}"),
                _ => text,
            });
            Ok(Vec::from_iter(marked).join("\n\n"))
        }
    }
}
