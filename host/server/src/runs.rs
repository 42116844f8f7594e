//! The runs that this process drives. Each has a task of its own, so no client can stop or slow one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::http::StatusCode;
use terret_agent::{Controls, Decision, History, RunError, Start, Task};
use terret_core::event::{Event, EventKind, Outcome, Status};
use terret_core::store::RunSummary;
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use crate::error::Refusal;
use crate::feed::{Feed, Follower};
use crate::metrics::Metrics;
use crate::{App, Apps};

pub(crate) struct Runs {
    pub(crate) apps: Arc<dyn Apps>,
    pub(crate) history: History,
    pub(crate) metrics: Metrics,
    feeds: Mutex<HashMap<String, Arc<Feed>>>,
    slots: Arc<Semaphore>,
    tasks: TaskTracker,
}

impl Runs {
    pub(crate) fn new(apps: Arc<dyn Apps>, most: usize) -> Arc<Self> {
        let (history, slots) =
            (apps.current().harness.history().clone(), Semaphore::new(most.min(Semaphore::MAX_PERMITS)));
        Arc::new(Self {
            apps,
            history,
            metrics: Metrics::new(),
            feeds: Mutex::default(),
            slots: slots.into(),
            tasks: TaskTracker::new(),
        })
    }

    /// The only way from a run's id to the run, so that no route can reach another user's.
    pub(crate) async fn find(&self, user: &str, run: &str) -> Result<RunSummary, Refusal> {
        self.history.0.run(run).await?.filter(|summary| summary.user == user).ok_or(Refusal::not_found("run"))
    }

    /// Returns once the run's first record is stored.
    pub(crate) async fn start(self: &Arc<Self>, start: Start) -> Result<Follower, Refusal> {
        let (app, user) = (self.app_for(matches!(start.task, Task::Call { .. })).await?, start.user.clone());
        let harness = app.harness.clone();
        let feed = self.drive(&app, |controls| async move { harness.start(start, controls).await })?;
        Follower::of_feed(self.clone(), user, feed, 1).await
    }

    /// Returns once the decisions are stored.
    pub(crate) async fn resume(
        self: &Arc<Self>,
        run: &RunSummary,
        decisions: Vec<Decision>,
    ) -> Result<Follower, Refusal> {
        let (app, id, stored) = (self.app_for(run.direct).await?, run.run.clone(), 1 + decisions.len());
        let harness = app.harness.clone();
        let feed = self.drive(&app, |controls| async move { harness.resume(&id, &decisions, controls).await })?;
        Follower::of_feed(self.clone(), run.user.clone(), feed, stored).await.map_err(|refusal| match refusal.status {
            StatusCode::BAD_REQUEST => Refusal::conflict(refusal.message),
            _ => refusal,
        })
    }

    /// While the run acts on another approval, this one waits its turn. Of two for one approval, one wins.
    pub(crate) async fn decide(
        self: &Arc<Self>,
        run: &RunSummary,
        id: &str,
        decision: Decision,
    ) -> Result<Follower, Refusal> {
        let mut tail = self.history.tail(run).await?.0;
        loop {
            if !tail.awaits(id).ok_or(Refusal::not_found("approval"))? {
                return Err(Refusal::conflict(format!("approval {id} has been decided, or its run has ended")));
            }
            if tail.is_at_rest() {
                match self.resume(run, vec![decision.clone().only(id)]).await {
                    Err(refusal) if refusal.status == StatusCode::CONFLICT && self.is_unfinished(run).await? => {}
                    decided => return decided,
                }
            }
            // A thread can be busy for a moment with nothing being written.
            let _ = tokio::time::timeout(Duration::from_millis(50), tail.grown()).await;
            tail.advance().await?;
        }
    }

    async fn is_unfinished(&self, run: &RunSummary) -> Result<bool, Refusal> {
        let status = self.find(&run.user, &run.run).await?.status;
        Ok(matches!(status, Status::Running | Status::Waiting | Status::Interrupted))
    }

    pub(crate) async fn cancel(&self, run: &RunSummary) -> Result<Outcome, Refusal> {
        if let Some(feed) = self.feed(&run.run) {
            feed.cancel.cancel();
            feed.ended().await;
        }
        // It may have paused just then, or be another process's.
        let app = self.apps.current();
        Ok(app.harness.cancel(&run.run, &*app.model).await?)
    }

    pub(crate) fn feed(&self, run: &str) -> Option<Arc<Feed>> {
        self.feeds().get(run).cloned()
    }

    pub(crate) fn in_progress(&self) -> usize {
        self.tasks.len()
    }

    pub(crate) fn is_draining(&self) -> bool {
        self.tasks.is_closed()
    }

    /// Takes no more runs, and waits for those in progress.
    pub(crate) async fn drain(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    async fn app_for(&self, is_direct: bool) -> Result<App, Refusal> {
        let app = self.apps.latest().await;
        app.lacks_model.clone().filter(|_| !is_direct).map_or(Ok(app), |why| Err(Refusal::unavailable(why)))
    }

    fn feeds(&self) -> MutexGuard<'_, HashMap<String, Arc<Feed>>> {
        self.feeds.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn drive<F>(self: &Arc<Self>, app: &App, work: impl FnOnce(Controls) -> F) -> Result<Arc<Feed>, Refusal>
    where
        F: Future<Output = Result<Outcome, RunError>> + Send + 'static,
    {
        if self.is_draining() {
            return Err(Refusal::unavailable("the server is shutting down; try again"));
        }
        let full = |_| {
            Refusal::new(StatusCode::TOO_MANY_REQUESTS, "the server has as many runs as --max-runs allows; try again")
        };
        let (slot, feed) = (self.slots.clone().try_acquire_owned().map_err(full)?, Arc::new(Feed::default()));
        let (runs, observed) = (self.clone(), feed.clone());
        let observer = Arc::new(move |event: Event| {
            // Only now is it known that this drive, and no rival, holds the thread.
            if let EventKind::RunStarted { run, .. } | EventKind::RunResumed { run, .. } = &event.kind {
                runs.feeds().insert(run.clone(), observed.clone());
            }
            if let EventKind::RunFinished(Outcome { run, thread, status, usage, .. }) = &event.kind {
                tracing::info!(
                    run,
                    thread,
                    status = status.as_str(),
                    usage.steps,
                    usage.tool_calls,
                    usage.duration_ms,
                    "a run stopped"
                );
            }
            runs.metrics.observe(&event);
            observed.push(event);
        });
        let work = work(Controls { model: app.model.clone(), observer, cancel: feed.cancel.clone() }).in_current_span();
        let (runs, ending) = (self.clone(), feed.clone());
        self.tasks.spawn(async move {
            let panicked = |_| Err(Refusal::unavailable("the run was interrupted"));
            let result =
                tokio::spawn(work).await.map_or_else(panicked, |result| result.map(drop).map_err(Refusal::from));
            if let Some((run, _)) = ending.identity() {
                let mut feeds = runs.feeds();
                if feeds.get(&run).is_some_and(|feed| Arc::ptr_eq(feed, &ending)) {
                    feeds.remove(&run);
                }
            }
            drop(slot);
            ending.end(result);
        });
        Ok(feed)
    }
}
