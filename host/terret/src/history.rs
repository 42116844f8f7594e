//! An app's stored runs.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use terret_store::SqliteStore;

use crate::app::environment::Environment;
use crate::app::layout::Layout;
use crate::error::{from_run, from_store};
use crate::{Error, Event, Outcome, RunFilter, RunSummary};

/// Lists, reads and cancels runs.
#[derive(Clone)]
pub struct History {
    pub(crate) runs: terret_agent::History,
    _temporary: Option<Arc<tempfile::TempDir>>,
}

impl History {
    /// Opens the store of the app in a folder, without loading the app.
    pub fn open(app: impl AsRef<Path>) -> Result<Self, Error> {
        let layout = Layout::of_app(app.as_ref())?;
        let store = layout.store(&Environment::load(&layout.env_file())?)?;
        // Looking is no reason to create a store.
        if store.exists() { Self::at(&store) } else { Self::temporary() }
    }

    pub(crate) fn at(path: &Path) -> Result<Self, Error> {
        let store = SqliteStore::open(path).map_err(from_store)?;
        Ok(Self { runs: terret_agent::History(Arc::new(store)), _temporary: None })
    }

    pub(crate) fn temporary() -> Result<Self, Error> {
        let folder =
            tempfile::tempdir().map_err(|error| Error::app(format!("cannot make a temporary store: {error}")))?;
        Ok(Self { runs: Self::at(&folder.path().join("store.db"))?.runs, _temporary: Some(Arc::new(folder)) })
    }

    /// The newest runs first.
    pub async fn runs(&self, filter: RunFilter, limit: usize) -> Result<Vec<RunSummary>, Error> {
        self.runs.0.runs(filter, limit).await.map_err(from_store)
    }

    /// Where one run stands.
    pub async fn run(&self, run: &str) -> Result<RunSummary, Error> {
        self.runs.summary(run).await.map_err(from_run)
    }

    /// A run's events so far, without the live ones.
    pub async fn events(&self, run: &str) -> Result<Vec<Event>, Error> {
        self.runs.events(run).await.map_err(from_run)
    }

    /// The whole of a value that an event gave only as a preview and a `ref`.
    pub async fn value(&self, run: &str, reference: &str) -> Result<Value, Error> {
        self.runs.value(run, reference).await.map_err(from_run)
    }

    /// Ends a run, whichever process drives it. One that has ended already is left as it is.
    pub async fn cancel(&self, run: &str) -> Result<Outcome, Error> {
        self.runs.cancel(run).await.map_err(from_run)
    }
}
