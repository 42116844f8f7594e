//! The runs that a server drives. Each has a task of its own, so no client can stop or slow one.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use terret_agent::{Decision, Journal, Request, Task};
use terret_core::approvals::Ruling;
use terret_core::event::{Event, EventKind, Outcome};
use terret_core::ids::{ApprovalId, RunId};
use terret_core::model::ChatModel;
use terret_core::people::Person;
use terret_core::store::RunSummary;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use crate::clock::Clock;
use crate::driver::{Controls, Observer};
use crate::error::RunError;
use crate::feed::{Feed, Feeds};
use crate::follower::{EventSources, Follower};
use crate::harness::Harness;
use crate::history::{History, UNFINISHED};
use crate::notifications::Notifier;
use crate::places::{Places, RunLimits, Starter};
use crate::replay::Replays;
use crate::triggers::Triggers;

/// An agent with its model.
#[derive(Clone)]
pub struct LoadedAgent {
    pub harness: Arc<Harness>,
    pub model: Arc<dyn ChatModel>,
    /// What to set so that it has a model, if it has none.
    pub lacks_model: Option<String>,
    pub triggers: Arc<Triggers>,
    pub notifier: Arc<Notifier>,
}

/// The seam to whatever loads an agent, and loads it again.
#[async_trait]
pub trait AgentLoader: Send + Sync {
    /// As it was last loaded.
    fn current_agent(&self) -> LoadedAgent;

    /// With any change that has been made to its files.
    async fn latest_agent(&self) -> LoadedAgent;
}

/// Sees the events of every run. It must not block.
pub type Monitor = Arc<dyn Fn(&Event) + Send + Sync>;

pub struct Supervisor {
    loader: Arc<dyn AgentLoader>,
    pub(crate) sources: Arc<EventSources>,
    monitor: Monitor,
    places: Arc<Places>,
    tasks: TaskTracker,
}

impl Supervisor {
    pub fn new(loader: Arc<dyn AgentLoader>, limits: RunLimits, monitor: Monitor) -> Self {
        let history = loader.current_agent().harness.history().clone();
        Self {
            loader,
            sources: Arc::new(EventSources {
                history,
                feeds: Feeds::default(),
                replays: Replays::default(),
                recovers_runs: false.into(),
            }),
            monitor,
            places: Places::new(limits),
            tasks: TaskTracker::new(),
        }
    }

    pub fn history(&self) -> &History {
        &self.sources.history
    }

    /// The way from a run's id to the run, so that no route can reach another user's.
    pub async fn find(&self, user: &str, run: &RunId) -> Result<RunSummary, RunError> {
        self.history().own_summary(user, run).await
    }

    /// The same, for a route that only reads.
    pub async fn find_to_read(&self, reader: &Person, run: &RunId) -> Result<RunSummary, RunError> {
        self.history().summary_if(run, |summary| reader.may_read(summary)).await
    }

    /// The same, for a route that answers, resumes or cancels.
    pub async fn find_to_steer(&self, person: &Person, run: &RunId) -> Result<RunSummary, RunError> {
        self.history().summary_if(run, |summary| person.may_steer(summary)).await
    }

    /// From the event after `seen`.
    pub fn follow(&self, run: &RunSummary, seen: u64) -> Follower {
        Follower::new(self.sources.clone(), run.user.clone(), run.id(), run.thread.clone(), seen)
    }

    /// Returns once the run's first record is stored.
    pub async fn start(&self, request: Request) -> Result<Follower, RunError> {
        let LoadedAgent { harness, model, .. } = self.agent_for(matches!(request.task, Task::Call { .. })).await?;
        let user = request.user.name.clone();
        let feed =
            self.spawn(&user, Starter::Owner, model, |controls| async move { harness.start(request, controls).await })?;
        Follower::of_feed(self.sources.clone(), user, feed, 1).await
    }

    /// Returns once the decisions are stored.
    pub async fn resume(&self, run: &RunSummary, by: &Person, decisions: Vec<Decision>) -> Result<Follower, RunError> {
        let starter = if by.name == run.user { Starter::Owner } else { Starter::Other };
        self.go_on(run, starter, decisions.into_iter().map(|decision| decision.by_person(by.clone())).collect()).await
    }

    /// The server's own resumption, with no decision.
    pub(crate) async fn take_up(&self, run: &RunSummary) -> Result<Follower, RunError> {
        self.go_on(run, Starter::Other, Vec::new()).await
    }

    async fn go_on(&self, run: &RunSummary, starter: Starter, decisions: Vec<Decision>) -> Result<Follower, RunError> {
        let LoadedAgent { harness, model, .. } = self.agent_for(run.direct).await?;
        let id = run.id();
        decisions.iter().try_for_each(Decision::check)?;
        // Several may be about one approval, and so give one record.
        let stored = 1 + decisions.len().min(1);
        let feed = self.spawn(&run.user, starter, model, |controls| async move {
            harness.resume(&id, &decisions, controls).await
        })?;
        match Follower::of_feed(self.sources.clone(), run.user.clone(), feed, stored).await {
            Err(RunError::Refused(why)) => Err(RunError::Conflict(why)),
            follower => follower,
        }
    }

    /// `run` may be anyone's. To a person who is neither its user nor named by the approval, there is no such run.
    pub async fn decide(
        &self,
        run: &RunSummary,
        id: &ApprovalId,
        by: &Person,
        decision: Decision,
    ) -> Result<Follower, RunError> {
        let check = |journal: &Journal| {
            let approval = journal.approval(id);
            let mut roles = approval.iter().flat_map(|approval| approval.approvers.iter().flatten());
            if !by.may_read(run) && !roles.any(|role| by.has_role(role)) {
                return Err(RunError::NoSuchRun(run.id()));
            }
            journal.check_authority(by, approval.ok_or(RunError::NoSuchApproval)?)?;
            match journal.awaits(id) {
                Some(true) => Ok(()),
                _ => Err(RunError::Conflict(format!("approval {id} {}", what_became_of(journal.ruling(id))))),
            }
        };
        self.reply(run, by, decision.only(id.as_str()).made_at(Clock::new().now()), check).await
    }

    pub async fn answer(
        &self,
        run: &RunSummary,
        id: &str,
        by: &Person,
        answer: Decision,
    ) -> Result<Follower, RunError> {
        let check = |journal: &Journal| match journal.awaits_answer(id).ok_or(RunError::NoSuchQuestion)? {
            true => Ok(()),
            false => Err(RunError::Conflict(format!("question {id} has been answered, or its run has ended"))),
        };
        self.reply(run, by, answer.only(id), check).await
    }

    /// While the run acts on another reply, this one waits its turn. Of two replies to one thing, one wins.
    async fn reply(
        &self,
        run: &RunSummary,
        by: &Person,
        decision: Decision,
        check_awaited: impl Fn(&Journal) -> Result<(), RunError>,
    ) -> Result<Follower, RunError> {
        let mut tail = self.history().tail_from_now(run).await?;
        loop {
            check_awaited(tail.journal())?;
            if tail.journal().is_at_rest() {
                match self.resume(run, by, vec![decision.clone()]).await {
                    Err(RunError::Busy(_) | RunError::Conflict(_)) if self.is_unfinished(run).await? => {}
                    decided => return decided,
                }
            }
            // A thread can be busy for a moment with nothing being written.
            let _ = tokio::time::timeout(Duration::from_millis(50), tail.grown()).await;
            tail.advance().await?;
        }
    }

    pub async fn cancel(&self, run: &RunSummary) -> Result<Outcome, RunError> {
        if let Some(feed) = self.sources.feeds.get(&run.id()) {
            feed.cancel.cancel();
            feed.ended().await;
        }
        // It may have paused just then, or be another process's.
        let LoadedAgent { harness, model, .. } = self.loader.current_agent();
        let monitor = self.monitor.clone();
        let observer = Arc::new(move |event| monitor(&event));
        harness.cancel(&run.id(), Controls { observer, ..Controls::unattended(model) }).await
    }

    /// Whether this process has yet to let go of a run's thread.
    pub fn is_driving(&self, run: &RunId) -> bool {
        self.sources.feeds.get(run).is_some()
    }

    pub(crate) fn current_agent(&self) -> LoadedAgent {
        self.loader.current_agent()
    }

    pub(crate) fn may_ask(&self) -> bool {
        self.loader.current_agent().harness.agent().may_ask()
    }

    pub fn in_progress(&self) -> usize {
        self.tasks.len()
    }

    pub fn is_draining(&self) -> bool {
        self.tasks.is_closed()
    }

    /// Takes no more runs, and waits for those in progress.
    pub async fn drain(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    async fn is_unfinished(&self, run: &RunSummary) -> Result<bool, RunError> {
        let status = self.find(&run.user, &run.id()).await?.status;
        Ok(UNFINISHED.contains(&status))
    }

    async fn agent_for(&self, is_direct: bool) -> Result<LoadedAgent, RunError> {
        let agent = self.loader.latest_agent().await;
        match &agent.lacks_model {
            Some(why) if !is_direct => Err(RunError::Unavailable(why.clone())),
            _ => Ok(agent),
        }
    }

    fn spawn<F>(
        &self,
        user: &str,
        starter: Starter,
        model: Arc<dyn ChatModel>,
        work: impl FnOnce(Controls) -> F,
    ) -> Result<Arc<Feed>, RunError>
    where
        F: Future<Output = Result<Outcome, RunError>> + Send + 'static,
    {
        if self.is_draining() {
            return Err(RunError::Unavailable("the server is shutting down; try again".into()));
        }
        let place = self.places.take(user, starter)?;
        let feed = Arc::new(Feed::default());
        let controls = Controls { model, observer: self.observer_for(feed.clone()), cancel: feed.cancel.clone() };
        let work = work(controls).in_current_span();
        let sources = self.sources.clone();
        let own_feed = feed.clone();
        self.tasks.spawn(async move {
            // In a further task, so that a panic ends this run alone.
            let result = tokio::spawn(work).await.unwrap_or_else(|_| Err(RunError::interrupted()));
            if let (Err(error), Some((run, _))) = (&result, own_feed.identity()) {
                tracing::error!(run = run.as_str(), "{error}");
            }
            sources.feeds.remove(&own_feed);
            drop(place);
            own_feed.end(result.map(drop));
        });
        Ok(feed)
    }

    fn observer_for(&self, feed: Arc<Feed>) -> Observer {
        let sources = self.sources.clone();
        let monitor = self.monitor.clone();
        Arc::new(move |event: Event| {
            match &event.kind {
                // Only now is it known that this task, and no rival, holds the thread.
                EventKind::RunStarted { run, .. } | EventKind::RunResumed { run, .. } => {
                    sources.feeds.insert(RunId::new(run), feed.clone());
                }
                EventKind::RunFinished(Outcome { run, thread, status, usage, .. }) => {
                    let status = status.as_str();
                    tracing::info!(
                        run,
                        thread,
                        status,
                        usage.steps,
                        usage.tool_calls,
                        usage.duration_ms,
                        "a run stopped"
                    );
                }
                _ => {}
            }
            monitor(&event);
            feed.push(event);
        })
    }
}

fn what_became_of(ruling: Option<&Ruling>) -> String {
    match ruling {
        None => "no longer waits, since its run has ended or gone on without it".into(),
        Some(ruling) if ruling.expired => "has expired, and is denied".into(),
        Some(Ruling { approved, by, .. }) => {
            let by = by.as_ref().map(|name| format!(" by {name}")).unwrap_or_default();
            format!("was already {}{by}", if *approved { "approved" } else { "denied" })
        }
    }
}
