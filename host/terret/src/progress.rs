//! What loading tells of itself.

use std::sync::Arc;

pub(crate) type OnProgress = Arc<dyn Fn(Progress) + Send + Sync>;

/// Tells a listener of an embedding model's download.
pub(crate) fn of_downloads(on_progress: OnProgress) -> terret_search::OnDownload {
    Arc::new(move |name: &str, received, total| {
        on_progress(Progress::Downloading { name: name.to_owned(), received, total })
    })
}

/// Slow work that a user should hear about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// The named component is being compiled, which happens once.
    Compiling(String),
    /// An embedding model is being downloaded, which happens once.
    #[non_exhaustive]
    Downloading {
        /// The model's name.
        name: String,
        /// Bytes so far.
        received: u64,
        /// Bytes in all, if the server said.
        total: Option<u64>,
    },
    /// Documents that are new or have changed are being read.
    #[non_exhaustive]
    Reading {
        /// Files so far.
        done: usize,
        /// Files in all.
        total: usize,
    },
    /// Their passages are being embedded.
    #[non_exhaustive]
    Embedding {
        /// Passages so far.
        done: usize,
        /// Passages in all.
        total: usize,
    },
    /// A document gave no text, and is passed over.
    Unreadable(terret_documents::FileProblem),
}
