//! What every route shares.

use std::sync::Arc;

use terret_core::ids::RunId;
use terret_core::store::RunSummary;
use terret_runtime::{History, Supervisor};

use crate::app::{Apps, Loader};
use crate::error::Refusal;
use crate::metrics::Metrics;

pub(crate) struct Server {
    pub(crate) apps: Arc<dyn Apps>,
    pub(crate) runs: Supervisor,
    pub(crate) metrics: Arc<Metrics>,
}

impl Server {
    pub(crate) fn new(apps: Arc<dyn Apps>, most_runs: usize) -> Arc<Self> {
        let metrics = Arc::new(Metrics::new());
        let observing = metrics.clone();
        let runs =
            Supervisor::new(Arc::new(Loader(apps.clone())), most_runs, Arc::new(move |event| observing.observe(event)));
        Arc::new(Self { apps, runs, metrics })
    }

    pub(crate) fn history(&self) -> &History {
        self.runs.history()
    }

    /// A run of this user's, by the id that a client gave.
    pub(crate) async fn find(&self, user: &str, run: &str) -> Result<RunSummary, Refusal> {
        Ok(self.runs.find(user, &RunId::new(run)).await?)
    }
}
