//! Performs the loop's actions, and appends what came of them.

mod ending;
mod planner;
mod reflection;

use std::time::Instant;

use serde_json::Value;
use terret_core::event::{Outcome, Status};
use terret_core::model::ChatModel;
use terret_core::store::{Append, StoreError};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

pub(crate) use ending::{close_open_calls, finish};
pub(crate) use reflection::read_opinion;

use crate::decide::{self, Action};
use crate::harness::Harness;
use crate::journal::Journal;
use crate::journal::record::{Ending, Record};
use crate::settings::Limits;
use crate::spans;
use crate::tools::Offer;
use crate::values::{Kept, Room};

/// One run, while this process drives it.
pub(crate) struct Run<'a> {
    pub(crate) harness: &'a Harness,
    pub(crate) model: &'a dyn ChatModel,
    pub(crate) journal: Journal,
    /// The agent that has delegated to this one.
    pub(crate) parent: Option<&'a Run<'a>>,
    /// Fixed for the run, as prompt caches need.
    pub(crate) offer: &'a Offer,
}

/// Why an action could not be carried through.
pub(crate) enum Halt {
    /// The run ends so.
    End(Ending),
    /// A person must decide something first.
    Waiting,
    /// A script that is being replayed has made a call other than the one in the journal.
    Diverged,
    /// Nothing more can be recorded, so the run is left as after a crash.
    Store(StoreError),
}

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

impl Halt {
    pub(crate) fn fail(error: impl Into<String>) -> Self {
        Self::End(Ending::failed(error))
    }

    /// A policy refuses, in these words.
    pub(crate) fn block(refusal: impl Into<String>) -> Self {
        Self::End(Ending { answer: Some(Kept::whole(Value::String(refusal.into()))), ..Ending::of(Status::Blocked) })
    }

    /// Adds a cause, which is for whoever runs the app and no part of the answer.
    pub(crate) fn because(mut self, cause: &str) -> Self {
        if let Self::End(ending) = &mut self {
            ending.error = Some(cause.to_owned());
        }
        self
    }
}

impl<'a> Run<'a> {
    pub(crate) async fn new(harness: &'a Harness, model: &'a dyn ChatModel, journal: Journal) -> Self {
        let offer = {
            let state = journal.state().await;
            harness.toolbox.offer(state.mode, state.began_with_variables)
        };
        Self { harness, model, journal, parent: None, offer }
    }

    /// The specialist that works for a call.
    pub(crate) async fn child<'b>(&'b self, id: &str, harness: &'b Harness) -> Run<'b> {
        Run { parent: Some(self), ..Run::new(harness, self.model, self.journal.within(id).await).await }
    }

    /// Itself, and those above it.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Run<'a>> {
        std::iter::successors(Some(self), |run| run.parent)
    }

    /// The limits that the whole tree shares.
    pub(crate) fn shared_limits(&self) -> &'a Limits {
        &self.lineage().last().unwrap_or(self).harness.settings.limits
    }

    /// Goes on until the run ends, pauses or is cancelled.
    pub(crate) async fn drive(self, cancel: &CancellationToken) -> Result<Outcome, StoreError> {
        let (start, id) = (Instant::now(), self.journal.state().await.run.clone());
        let cancelled = Halt::End(Ending::of(Status::Cancelled));
        let halt = tokio::select! {
            biased;
            () = cancel.cancelled() => cancelled,
            () = self.journal.store.cancel_requested(&id) => cancelled,
            halt = self.act_until_halted() => halt,
        };
        match halt {
            Halt::End(ending) => self.end(ending, Some(start)).await?,
            Halt::Waiting => finish(&self.journal, Ending::of(Status::Waiting), Some(start)).await?,
            Halt::Diverged => unreachable!("a script ends itself when it diverges"),
            Halt::Store(error) => return Err(error),
        };
        self.journal.outcome().await
    }

    /// `since` is when this process began to drive the run, if it did. Gives the new checkpoint.
    pub(crate) async fn end(&self, ending: Ending, since: Option<Instant>) -> Result<Option<String>, StoreError> {
        self.end_delegations(since).await?;
        if let Err(Halt::Store(error)) = self.report_open_calls().await {
            return Err(error);
        }
        finish(&self.journal, ending, since).await
    }

    pub(crate) async fn act_until_halted(&self) -> Halt {
        let span = spans::agent(&self.harness.settings.name, &*self.journal.state().await);
        let halt = self.act().instrument(span.clone()).await;
        spans::record_status(
            &span,
            match &halt {
                Halt::End(ending) => ending.status,
                Halt::Waiting => Status::Waiting,
                Halt::Diverged | Halt::Store(_) => Status::Interrupted,
            },
        );
        halt
    }

    async fn act(&self) -> Halt {
        let fixed_prompt = self.harness.system.len() + self.offer.bytes;
        let limits = Limits { context_window: self.harness.settings.limits.context_window, ..*self.shared_limits() };
        loop {
            let spent = self.journal.root().await.usage;
            let action = decide::next(&*self.journal.state().await, &limits, spent, fixed_prompt);
            if let Err(halt) = self.perform(action).await {
                return halt;
            }
        }
    }

    async fn perform(&self, action: Action) -> Result<(), Halt> {
        match action {
            Action::Admit => self.admit_request().await,
            Action::Step => self.ask_planner().await,
            Action::Consult(purpose) => self.consult(purpose).await,
            Action::Compact(dropped) => self.compact(dropped).await,
            Action::Call(calls) => self.pass_all(&calls).await,
            Action::Nudge(text) => Ok(self.journal.append(Record::Nudged { text: text.trim().into() }).await?),
            Action::Answer(answer) => Err(Halt::End(self.release(answer).await?)),
            Action::Finish(ending) => Err(Halt::End(ending)),
        }
    }
}

/// Keeps a value that no prompt will show, with what must be committed beside its record.
pub(crate) fn keep(value: Value) -> (Kept, Append) {
    let mut with = Append::default();
    (Kept::new(value, Room::RECORD, &mut with.blobs), with)
}
