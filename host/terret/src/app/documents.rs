//! What the `[documents.NAME]` tables turn on.

use std::sync::Arc;

use terret_core::embed::Embedder;
use terret_core::file::DocumentReader;
use terret_documents::{Collection, Indexing, Library, Parts};

use super::config::DocumentsTable;
use super::definition::Definition;
use super::findings::Findings;
use crate::progress::OnProgress;
use crate::{Problem, Progress};

/// There is none for an app without documents.
pub(super) fn library(
    app: &Definition,
    reader: Arc<dyn DocumentReader>,
    embedder: Arc<dyn Embedder>,
    on_progress: OnProgress,
    findings: &mut Findings,
) -> Option<Arc<Library>> {
    let Definition { layout, config, .. } = app;
    let collection = |(name, table): (&String, &DocumentsTable)| Collection {
        name: name.clone(),
        folder: layout.root.join(&table.folder),
        description: table.description.clone(),
    };
    let collections = Vec::from_iter(config.documents.iter().map(collection));
    if collections.is_empty() {
        return None;
    }
    findings.fatal.extend(collections.iter().filter_map(|collection| collection.root().err()).map(Problem::error));
    // An app keeps its index when it gains a collection. Agents that are described in code all have one root.
    let key = match app.is_in_code {
        true => format!("{:?}", Vec::from_iter(collections.iter().map(|each| (&each.name, &each.folder)))),
        false => format!("{:?}", layout.root),
    };
    let on_indexing = Arc::new(move |step| {
        on_progress(match step {
            Indexing::Reading { done, total } => Progress::Reading { done, total },
            Indexing::Embedding { done, total } => Progress::Embedding { done, total },
            Indexing::Unreadable(problem) => Progress::Unreadable(problem),
        })
    });
    let cache = terret_sandbox::cache_folder();
    Some(Arc::new(Library::new(Parts { collections, cache, key, reader, embedder, on_indexing })))
}
