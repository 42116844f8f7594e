//! An agent's documents, for a program or a person who searches them with no model.

use terret_documents::{DocumentsError, Found, IndexReport, Library};

use crate::{Agent, Error, ErrorKind};

impl Agent {
    /// Brings the index of its documents up to date, and those of the apps that it has as specialists.
    ///
    /// A search does this too, so call it only to have that work done beforehand. It is safe to drop at any point.
    pub async fn index(&self) -> Result<IndexReport, Error> {
        if self.libraries.is_empty() {
            return Err(no_documents());
        }
        let mut whole = IndexReport::default();
        for library in self.libraries.values() {
            let report = library.index().await.map_err(from_documents)?;
            whole.files += report.files;
            whole.passages += report.passages;
            whole.read += report.read;
            whole.removed += report.removed;
            whole.problems.extend(report.problems);
            whole.note = whole.note.or(report.note);
        }
        Ok(whole)
    }

    /// The passages of its own documents that best match a query, up to 1,000. No policy is asked.
    pub async fn search(&self, query: &str, limit: usize) -> Result<Found, Error> {
        let own: &Library = self.libraries.get("").ok_or_else(no_documents)?;
        own.search(query, None, limit).await.map_err(from_documents)
    }

    /// Whether it, or an app that it has as a specialist, has documents.
    #[doc(hidden)]
    pub fn has_documents(&self) -> bool {
        !self.libraries.is_empty()
    }
}

fn no_documents() -> Error {
    Error::app("the app has no documents\n  add to agent.toml:\n    [documents.manuals]\n    folder = \"manuals\"")
}

fn from_documents(error: DocumentsError) -> Error {
    let kind = if matches!(error, DocumentsError::Folder { .. }) { ErrorKind::App } else { ErrorKind::Store };
    Error::new(kind, error)
}
