//! Performs the loop's actions, and appends what came of them.

mod ending;
mod planner;

use std::time::Instant;

use serde_json::Value;
use terret_core::event::{Outcome, Status};
use terret_core::model::ChatModel;
use terret_core::store::{Append, StoreError};
use tokio_util::sync::CancellationToken;

pub(crate) use ending::finish;

use crate::decide::{self, Action};
use crate::harness::Harness;
use crate::journal::Journal;
use crate::journal::record::{Ending, Record};
use crate::values::{Kept, Room};

/// One run, while this process drives it.
pub(crate) struct Run<'a> {
    pub(crate) harness: &'a Harness,
    pub(crate) model: &'a dyn ChatModel,
    pub(crate) journal: Journal,
}

/// Why an action could not be carried through.
pub(crate) enum Halt {
    /// The run ends so.
    End(Ending),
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
}

impl Run<'_> {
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
            Halt::End(ending) => finish(&self.journal, ending, Some(start)).await?,
            Halt::Store(error) => return Err(error),
        };
        self.journal.outcome().await
    }

    async fn act_until_halted(&self) -> Halt {
        loop {
            let action = decide::next(&*self.journal.state().await, &self.harness.settings);
            if let Err(halt) = self.perform(action).await {
                return halt;
            }
        }
    }

    async fn perform(&self, action: Action) -> Result<(), Halt> {
        match action {
            Action::Step => self.ask_planner().await,
            Action::Call(calls) => self.pass_all(calls).await,
            Action::Nudge(text) => Ok(self.journal.append(Record::Nudged { text: text.trim().into() }).await?),
            Action::Answer(text) => {
                let answer = Kept { shown: Value::String(text), preview_of: None, stored: None };
                Err(Halt::End(Ending { answer: Some(answer), ..Ending::of(Status::Answered) }))
            }
            Action::Finish(ending) => Err(Halt::End(ending)),
        }
    }
}

/// Keeps a value that no prompt will show, with what must be committed beside its record.
pub(crate) fn keep(value: Value) -> (Kept, Append) {
    let mut with = Append::default();
    (Kept::new(value, Room::RECORD, &mut with.blobs), with)
}
