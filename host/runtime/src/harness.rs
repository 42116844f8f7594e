//! An agent with its store: where runs start and resume.

use std::sync::Arc;

use terret_agent::{Agent, Decision, Decisions, Input, Journal, Request};
use terret_core::event::{Outcome, Status};
use terret_core::file::DocumentReader;
use terret_core::ids::{BlobHash, RunId};
use terret_core::reminder::ReminderFilter;
use terret_core::store::{Claim, RunSummary, Store, StoreError, ThreadKey};
use terret_core::trigger::{Trigger, TriggerKind};

use crate::attachments;
use crate::clock::Clock;
use crate::driver::{Controls, drive};
use crate::error::RunError;
use crate::history::History;
use crate::values::resolve;

/// An agent that is ready to run.
pub struct Harness {
    agent: Agent,
    history: History,
    reader: Arc<dyn DocumentReader>,
}

impl Harness {
    pub fn new(agent: Agent, store: Arc<dyn Store>, reader: Arc<dyn DocumentReader>) -> Self {
        Self { agent, history: History::new(store), reader }
    }

    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    /// Where one question is all that the thread's run waits for, the request is its answer, and that run goes on.
    pub async fn start(&self, mut request: Request, controls: Controls) -> Result<Outcome, RunError> {
        let run = request.run.clone().unwrap_or_else(|| RunId::new(new_id("run")));
        let thread_id = request.thread.clone().unwrap_or_else(|| new_id("thread"));
        let thread = ThreadKey { owner: request.user.name.clone(), id: thread_id };
        let message = request.message.take();
        let trigger = request.trigger.clone();
        let files = attachments::read_all(std::mem::take(&mut request.attachments), &*self.reader).await?;
        let accepted = self.agent.accept(request, files)?;
        let claim = self.claim(&thread).await?;
        if let Some(trigger) = &trigger {
            self.check_firing(trigger, &run, &claim).await?;
        }
        if let Some(waiting) = claim.latest.as_ref().filter(|latest| latest.status == Status::Waiting) {
            let journal = self.history.journal(waiting).await?;
            let answer = Decisions::of_request(accepted, message, &journal).ok_or_else(|| waits(waiting))?;
            return self.run_to_rest(journal, Input::Resume(answer), &claim, &controls).await;
        }
        let base = self.clear_thread(&claim, &controls).await?;
        let journal = self.history.empty_journal(run, thread, base).await?;
        self.run_to_rest(journal, Input::Start(accepted), &claim, &controls).await
    }

    /// Continues a run that is waiting, interrupted or has failed.
    pub async fn resume(&self, run: &RunId, decisions: &[Decision], controls: Controls) -> Result<Outcome, RunError> {
        let claim = self.claim(&self.history.summary(run).await?.thread_key()).await?;
        let Some(summary) = claim.latest.as_ref().filter(|latest| latest.id() == *run) else {
            let why = format!("run {run} cannot be resumed, since its thread has gone on without it");
            return Err(RunError::Refused(why));
        };
        if !matches!(summary.status, Status::Interrupted | Status::Waiting | Status::Failed) {
            let status = summary.status.as_str();
            return Err(RunError::Refused(format!("run {run} has ended ({status}), so there is nothing to resume")));
        }
        let journal = self.history.journal(summary).await?;
        let decisions = Decisions::check(decisions, &self.agent, &journal, Clock::new().now())?;
        self.run_to_rest(journal, Input::Resume(decisions), &claim, &controls).await
    }

    /// Ends a run, whichever process drives it. Its policies see the calls that this cuts short.
    pub async fn cancel(&self, run: &RunId, controls: Controls) -> Result<Outcome, RunError> {
        if let Some((journal, claim)) = self.history.take_to_cancel(run).await? {
            drive(&self.agent, journal, Input::Cancel, &claim, self.store(), &controls).await?;
        }
        self.history.outcome(run).await
    }

    /// A firing neither answers a question nor ends an interrupted run, as a person's request would. Only under the
    /// claim is it certain that no other host has started it, and that its reminder still stands.
    async fn check_firing(&self, trigger: &Trigger, run: &RunId, claim: &Claim) -> Result<(), RunError> {
        let reminder = ReminderFilter::WithId(trigger.name.clone());
        let is_withdrawn = trigger.kind == TriggerKind::Reminder && self.store().reminders(reminder).await?.is_empty();
        if is_withdrawn || self.store().run(run).await?.is_some() {
            return Err(RunError::Conflict(format!("{trigger} has fired already, or has been cancelled")));
        }
        match &claim.latest {
            Some(latest) if latest.status == Status::Waiting => Err(waits(latest)),
            Some(RunSummary { run, thread, status: Status::Interrupted, .. }) => Err(RunError::Busy(format!(
                "thread `{thread}` is busy: run {run} was interrupted\n  \
                 settle it with `terret resume {run}` or `terret cancel {run}`"
            ))),
            _ => Ok(()),
        }
    }

    /// Makes way for a new run in a thread, and gives the checkpoint that it begins from.
    async fn clear_thread(&self, claim: &Claim, controls: &Controls) -> Result<Option<BlobHash>, RunError> {
        match &claim.latest {
            Some(latest) if latest.status == Status::Interrupted => {
                let journal = self.history.journal(latest).await?;
                let controls = Controls::unattended(controls.model.clone());
                let ended = drive(&self.agent, journal, Input::Cancel, claim, self.store(), &controls).await?;
                Ok(ended.checkpoint().cloned())
            }
            _ => Ok(claim.checkpoint.clone()),
        }
    }

    async fn run_to_rest(
        &self,
        journal: Journal,
        first: Input,
        claim: &Claim,
        controls: &Controls,
    ) -> Result<Outcome, RunError> {
        let journal = drive(&self.agent, journal, first, claim, self.store(), controls).await?;
        Ok(resolve(journal.outcome(), &**self.store()).await?)
    }

    async fn claim(&self, thread: &ThreadKey) -> Result<Claim, RunError> {
        match self.store().claim(thread).await {
            Err(StoreError::Busy) => Err(RunError::Busy(format!(
                "thread `{}` is busy with a run\n  wait for it, or find it with `terret runs` and cancel it",
                thread.id
            ))),
            claim => Ok(claim?),
        }
    }

    fn store(&self) -> &Arc<dyn Store> {
        self.history.store()
    }
}

fn waits(RunSummary { run, thread, .. }: &RunSummary) -> RunError {
    RunError::Busy(format!(
        "thread `{thread}` is busy: run {run} waits for approval, or for answers\n  \
         settle it with `terret resume {run}` or `terret cancel {run}`"
    ))
}

fn new_id(kind: &str) -> String {
    format!("{kind}_{:016x}", fastrand::u64(..))
}
