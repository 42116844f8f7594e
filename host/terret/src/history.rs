//! An app's stored runs.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::Value;
use terret_core::approvals::{ApprovalFilter, ApprovalQuery, ListedApproval};
use terret_core::ids::{BlobHash, RunId};
use terret_core::people::Person;
use terret_core::store::{LOCAL_USER, Store};
use terret_store::SqliteStore;

use crate::app::config::Config;
use crate::app::environment::Environment;
use crate::app::layout::Layout;
use crate::app::location::Location;
use crate::app::postgres;
use crate::error::{from_run, from_store};
use crate::{Error, ErrorKind, Event, Fact, Notification, Outcome, Reminder, RunFilter, RunQuery, RunSummary};

/// Lists, reads and cancels runs.
#[derive(Clone)]
pub struct History {
    pub(crate) runs: terret_runtime::History,
    _temporary: Option<Arc<tempfile::TempDir>>,
}

impl History {
    /// Opens the store of the app in a folder, without loading the app.
    pub async fn open(app: impl AsRef<Path>) -> Result<Self, Error> {
        let layout = Layout::of_app(app.as_ref())?;
        match layout.store(&Environment::load(&layout.env_file())?)? {
            // Looking is no reason to create a store.
            Location::File(path) if !path.exists() => Self::temporary(),
            file @ Location::File(_) => file.open(None).await.map(Self::of),
            shared => shared.open(Config::load(&layout)?.name.as_deref()).await.map(Self::of),
        }
    }

    /// Copies an app's whole history from a SQLite file to a `postgres://` URL, or else nothing.
    /// Gives the number of runs.
    pub async fn copy(app: impl AsRef<Path>, from: impl AsRef<Path>, to: &str) -> Result<u64, Error> {
        let name = Config::load(&Layout::of_app(app.as_ref())?)?.name;
        let from = from.as_ref();
        let (true, Location::Postgres(url)) = (from.is_file(), Location::parse(to.as_ref(), from)?) else {
            let usage = "a store is copied from a SQLite file that exists, such as .terret/state/store.db, to a \
                postgres:// URL";
            return Err(Error::new(ErrorKind::Usage, usage));
        };
        let from = SqliteStore::open(from).map_err(from_store)?;
        postgres::copy(&from, &url, name.as_deref()).await
    }

    pub(crate) fn of(store: Arc<dyn Store>) -> Self {
        Self { runs: terret_runtime::History::new(store), _temporary: None }
    }

    pub(crate) fn temporary() -> Result<Self, Error> {
        let folder =
            tempfile::tempdir().map_err(|error| Error::app(format!("cannot make a temporary store: {error}")))?;
        let store = SqliteStore::open(&folder.path().join("store.db")).map_err(from_store)?;
        Ok(Self { _temporary: Some(Arc::new(folder)), ..Self::of(Arc::new(store)) })
    }

    /// Deletes every thread whose newest run began longer ago than this and has ended, unless it has a reminder.
    /// Gives their number.
    pub async fn prune(&self, older_than: Duration) -> Result<u64, Error> {
        let before = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(older_than);
        self.runs.store().prune(before.as_millis() as i64).await.map_err(from_store)
    }

    /// Removes all that is stored of a user, after ending any run of theirs. Gives the number of their runs.
    pub async fn erase(&self, user: &str) -> Result<u64, Error> {
        self.runs.erase(user, |run| async move { self.runs.cancel(&run.id()).await }).await.map_err(from_run)
    }

    /// What is remembered of a user, the oldest first.
    pub async fn facts(&self, user: &str) -> Result<Vec<Fact>, Error> {
        self.runs.facts(user).await.map_err(from_store)
    }

    /// Removes a fact from a user's memory, and says whether it was there.
    pub async fn forget(&self, user: &str, id: &str) -> Result<bool, Error> {
        self.runs.store().forget(user, id).await.map_err(from_store)
    }

    /// A user's reminders that have yet to fire, the soonest first. The user `local` also has those that the runs of
    /// schedules and webhooks have set.
    pub async fn reminders(&self, user: &str) -> Result<Vec<Reminder>, Error> {
        self.runs.reminders(&at_this_store(user)).await.map_err(from_store)
    }

    /// Cancels one of those, and says whether it was there.
    pub async fn cancel_reminder(&self, user: &str, id: &str) -> Result<bool, Error> {
        self.runs.cancel_reminder(&at_this_store(user), id).await.map_err(from_store)
    }

    /// The notifications that wait to be delivered or have failed for good, the oldest first.
    #[doc(hidden)]
    pub async fn notifications(&self) -> Result<Vec<Notification>, Error> {
        self.runs.store().notifications(usize::MAX).await.map_err(from_store)
    }

    /// Queues again those that have failed for good, and gives their number.
    #[doc(hidden)]
    pub async fn retry_notifications(&self) -> Result<u64, Error> {
        self.runs.store().requeue_failed(terret_runtime::now_millis()).await.map_err(from_store)
    }

    /// Removes those that have failed for good, and gives their number.
    #[doc(hidden)]
    pub async fn clear_notifications(&self) -> Result<u64, Error> {
        self.runs.store().remove_failed().await.map_err(from_store)
    }

    /// Every user's, the oldest first.
    pub async fn waiting_approvals(&self) -> Result<Vec<ListedApproval>, Error> {
        self.approvals(ApprovalFilter::Waiting).await
    }

    /// Those that were decided since a time, in milliseconds since 1970, in the order of their decisions.
    pub async fn decided_approvals(&self, since: i64) -> Result<Vec<ListedApproval>, Error> {
        let mut decided = self.approvals(ApprovalFilter::Decided(since)).await?;
        decided.sort_by_key(|listed| listed.ruling.as_ref().map(|ruling| ruling.at));
        Ok(decided)
    }

    async fn approvals(&self, filter: ApprovalFilter) -> Result<Vec<ListedApproval>, Error> {
        let all =
            self.runs.approvals(ApprovalQuery { filter, after: 0, limit: usize::MAX }).await.map_err(from_store)?;
        Ok(all.into_iter().map(|(_, listed)| listed).collect())
    }

    /// The newest runs first.
    pub async fn runs(&self, filter: RunFilter, limit: usize) -> Result<Vec<RunSummary>, Error> {
        self.find(RunQuery::of_kind(filter, limit)).await
    }

    /// The same, chosen by status, user or time too.
    #[doc(hidden)]
    pub async fn find(&self, query: RunQuery) -> Result<Vec<RunSummary>, Error> {
        self.runs.store().runs(query).await.map_err(from_store)
    }

    /// Where one run stands.
    pub async fn run(&self, run: &str) -> Result<RunSummary, Error> {
        self.runs.summary(&RunId::new(run)).await.map_err(from_run)
    }

    /// A run's events so far, without the live ones.
    pub async fn events(&self, run: &str) -> Result<Vec<Event>, Error> {
        self.runs.events(&RunId::new(run)).await.map_err(from_run)
    }

    /// The whole of a value that an event gave only as a preview and a `ref`.
    pub async fn value(&self, run: &str, reference: &str) -> Result<Value, Error> {
        let value = self.runs.value(&self.run(run).await?, &BlobHash::new(reference)).await.map_err(from_store)?;
        value.ok_or_else(|| Error::new(ErrorKind::Usage, format!("run {run} has no value `{reference}`")))
    }

    /// The content of a file that a tool returned, or of an attached image, by its `ref`.
    pub async fn file(&self, run: &str, reference: &str) -> Result<Vec<u8>, Error> {
        let file = self.runs.file(&self.run(run).await?, reference).await.map_err(from_store)?;
        let (_, content) =
            file.ok_or_else(|| Error::new(ErrorKind::Usage, format!("run {run} has no file `{reference}`")))?;
        Ok(content)
    }

    /// Each request that a run made of a model, with its `purpose`, `system`, `tools` and `messages`.
    #[doc(hidden)]
    pub async fn requests(&self, run: &str) -> Result<Vec<Value>, Error> {
        let requests = self.runs.requests(&self.run(run).await?).await.map_err(from_store)?;
        Ok(requests.into_iter().map(terret_models::as_sent).collect())
    }

    /// Ends a run, whichever process drives it. One that has ended already is left as it is.
    pub async fn cancel(&self, run: &str) -> Result<Outcome, Error> {
        self.runs.cancel(&RunId::new(run)).await.map_err(from_run)
    }
}

fn at_this_store(user: &str) -> Person {
    Person { is_sole_user: user == LOCAL_USER, ..Person::named(user) }
}
