//! What every route shares.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use terret_core::ids::RunId;
use terret_core::people::Person;
use terret_core::store::RunSummary;
use terret_runtime::{History, RunLimits, Supervisor};

use crate::app::{Apps, Loader};
use crate::error::Refusal;
use crate::identity::Identities;
use crate::metrics::Metrics;
use crate::rate::Rate;

pub(crate) struct Server {
    pub(crate) apps: Arc<dyn Apps>,
    pub(crate) runs: Supervisor,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) identities: Identities,
    rate: Option<Rate>,
}

impl Server {
    pub(crate) fn new(apps: Arc<dyn Apps>, identities: Identities, limits: RunLimits, rate: Option<Rate>) -> Arc<Self> {
        let metrics = Arc::new(Metrics::new());
        let observing = metrics.clone();
        let runs =
            Supervisor::new(Arc::new(Loader(apps.clone())), limits, Arc::new(move |event| observing.observe(event)));
        Arc::new(Self { apps, runs, metrics, identities, rate })
    }

    pub(crate) fn history(&self) -> &History {
        self.runs.history()
    }

    /// A run of this user's, by the id that a client gave.
    pub(crate) async fn find(&self, user: &Person, run: &str) -> Result<RunSummary, Refusal> {
        Ok(self.runs.find(&user.name, &RunId::new(run)).await?)
    }

    /// The same, or anyone's for an admin.
    pub(crate) async fn find_to_read(&self, user: &Person, run: &str) -> Result<RunSummary, Refusal> {
        Ok(self.runs.find_to_read(user, &RunId::new(run)).await?)
    }
}

/// Whom a request is from. A handler that takes one cannot be reached without a valid token.
pub(crate) struct User(pub(crate) Person);

impl FromRequestParts<Arc<Server>> for User {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Server>) -> Result<Self, Refusal> {
        let person = server.identities.identify(&parts.headers, &server.apps.current().auth).await?;
        server.rate.iter().try_for_each(|rate| rate.count(&person.name))?;
        Ok(Self(person))
    }
}
