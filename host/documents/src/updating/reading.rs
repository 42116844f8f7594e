//! Compares the folders with the index, and reads the files that have changed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use terret_core::file::{Attachment, Document, DocumentReader, Unreadable};

use super::report::{FileProblem, IndexReport, Indexing, OnIndexing};
use crate::contents::{self, Format, Page};
use crate::error::DocumentsError;
use crate::folder::{Collection, Source};
use crate::index::Database;
use crate::index::files::{self, Change, FileKey, KnownFile};
use crate::passages::{self, Piece};

/// A commit for each small file would take longer than reading it.
const COMMIT_EVERY: Duration = Duration::from_millis(250);

pub(crate) struct Reading {
    pub(crate) collections: Arc<[Collection]>,
    pub(crate) database: Arc<Database>,
    pub(crate) reader: Arc<dyn DocumentReader>,
    pub(crate) on_indexing: OnIndexing,
}

/// Whether to read again the unchanged files that gave no text for a cause that may pass, such as a busy machine.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failures {
    Retry,
    Leave,
}

struct Listed {
    /// Its collection's place among the collections.
    collection: usize,
    source: Result<Source, String>,
}

struct Parsed {
    pages: Vec<Page>,
    pieces: Vec<Piece>,
    /// What the reader left out or is in doubt about.
    note: Option<String>,
}

impl Reading {
    /// The report has no count of passages, and no note.
    pub(crate) async fn update(&self, failures: Failures) -> Result<IndexReport, DocumentsError> {
        let collections = self.collections.clone();
        let (listed, known) = tokio::join!(blocking(move || list(&collections)), self.database.read(files::all));
        let mut known = known?;
        let mut report = IndexReport::default();
        let mut due = Vec::new();
        for (key, Listed { collection, source }) in listed? {
            let source = match source {
                Ok(source) => source,
                Err(why) => {
                    report.problems.push(problem(&key, why, false));
                    continue;
                }
            };
            match known.remove(&key).filter(|file| file.digest.is_some() || failures == Failures::Leave) {
                Some(file) if file.stamp.is_some() && file.stamp == source.stamp => count(&mut report, &key, &file),
                file => due.push((key, collection, source, file)),
            }
        }

        report.removed = known.len();
        let mut changes = Vec::from_iter(known.into_keys().map(|key| (key, Change::Remove)));
        let mut committed = Instant::now();
        let total = due.len();
        for (done, (key, collection, source, file)) in (1..).zip(due) {
            let change = self.examine(&key, collection, source, file.as_ref()).await;
            match (&change, &file) {
                (Change::Replace(new, ..), _) => {
                    report.read += 1;
                    count(&mut report, &key, new);
                    self.tell(&key, new, done, total);
                }
                (_, Some(old)) => count(&mut report, &key, old),
                (_, None) => {}
            }
            changes.push((key, change));
            if committed.elapsed() > COMMIT_EVERY {
                self.commit(std::mem::take(&mut changes)).await?;
                committed = Instant::now();
            }
        }
        self.commit(changes).await?;
        report.problems.sort();
        Ok(report)
    }

    async fn examine(&self, key: &FileKey, collection: usize, source: Source, known: Option<&KnownFile>) -> Change {
        let stamp = source.stamp.clone();
        let format = source.format;
        let collections = self.collections.clone();
        let content = blocking(move || collections[collection].read(&source)).await;
        let digest = content.as_ref().ok().map(|content| *blake3::hash(content).as_bytes());
        if digest.is_some() && known.is_some_and(|known| known.digest == digest) {
            return Change::Restamp(stamp);
        }
        // Or version 1.10 would be found and cited as 1.1.
        let media_type = (format == Format::Rows).then(|| "text/csv; cells=text".into());
        let parsed = match content {
            Ok(content) => self.parse(Attachment { name: key.path.clone(), media_type, content }, format).await,
            Err(why) => Err(Unreadable { why, may_pass: true }),
        };
        match parsed {
            Ok(Parsed { pages, pieces, note }) => {
                Change::Replace(KnownFile { stamp, digest, is_read: true, problem: note }, pages, pieces)
            }
            Err(Unreadable { why, may_pass }) => {
                let digest = digest.filter(|_| !may_pass);
                let file = KnownFile { stamp, digest, is_read: false, problem: Some(for_a_folder(&why)) };
                Change::Replace(file, Vec::new(), Vec::new())
            }
        }
    }

    async fn parse(&self, file: Attachment, format: Format) -> Result<Parsed, Unreadable> {
        let document = self.reader.read(file).await?;
        blocking(move || cut(document, format)).await.map_err(|why| Unreadable { why, may_pass: false })
    }

    fn tell(&self, key: &FileKey, file: &KnownFile, done: usize, total: usize) {
        if let Some(why) = file.problem.clone().filter(|_| !file.is_read) {
            (self.on_indexing)(Indexing::Unreadable(problem(key, why, false)));
        }
        (self.on_indexing)(Indexing::Reading { done, total });
    }

    async fn commit(&self, changes: Vec<(FileKey, Change)>) -> Result<(), DocumentsError> {
        if changes.is_empty() {
            return Ok(());
        }
        self.database.write(move |connection| files::apply(connection, changes)).await
    }
}

fn cut(Document { value, notes }: Document, format: Format) -> Result<Parsed, String> {
    let mut pages = contents::pages(&value, format).map_err(|error| error.to_string())?;
    let mut note = (!notes.is_empty()).then(|| notes.join(" "));
    // What a reader says of a table, such as the title above its header, may be sought like any other text.
    if let Some(text) = note.take_if(|_| format == Format::Rows) {
        pages.push(Page { number: None, text, has_headings: false });
    }
    let pieces: Vec<_> = pages.iter().flat_map(|page| passages::cut(page, format == Format::Rows)).collect();
    if pieces.is_empty() { Err("it has no words".into()) } else { Ok(Parsed { pages, pieces, note }) }
}

fn list(collections: &[Collection]) -> Result<BTreeMap<FileKey, Listed>, DocumentsError> {
    let mut listed = Vec::new();
    for (place, collection) in collections.iter().enumerate() {
        for entry in collection.list()? {
            let key = FileKey { collection: collection.name.clone(), path: entry.path };
            listed.push((key, Listed { collection: place, source: entry.source }));
        }
    }
    Ok(listed.into_iter().collect())
}

fn count(report: &mut IndexReport, key: &FileKey, file: &KnownFile) {
    report.files += usize::from(file.is_read);
    report.problems.extend(file.problem.clone().map(|why| problem(key, why, file.is_read)));
}

fn problem(key: &FileKey, problem: String, is_indexed: bool) -> FileProblem {
    FileProblem { collection: key.collection.clone(), file: key.path.clone(), problem, is_indexed }
}

/// The readers word their remedies for an attachment.
fn for_a_folder(remedy: &str) -> String {
    remedy.replace(", or attach the pages as images", "").replace("attach", "add").replace("Attach", "Save")
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down.
        Err(_) => std::future::pending().await,
    }
}
