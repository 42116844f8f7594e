//! Reads runs back from the store, and ends those that nobody is driving. It needs no tools and no model.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use terret_core::event::{Event, Outcome, Status};
use terret_core::store::{Claim, RunSummary, Store, StoreError};

use super::record::{Ending, Record};
use super::{Journal, Projection, projection};
use crate::conversation::Conversation;
use crate::harness::{Observer, RunError};
use crate::state::RunState;
use crate::{driver, values};

/// How often, and how many times, `cancel` looks whether a run's own process has ended it.
const CANCEL_CHECKS: (Duration, u32) = (Duration::from_millis(50), 200);

/// An app's past and present runs.
#[derive(Clone)]
pub struct History(pub Arc<dyn Store>);

impl History {
    pub async fn summary(&self, run: &str) -> Result<RunSummary, RunError> {
        self.0.run(run).await?.ok_or_else(|| RunError::NoSuchRun(run.to_owned()))
    }

    /// The stored events of a run, as they were shown while it ran.
    pub async fn events(&self, run: &str) -> Result<Vec<Event>, RunError> {
        let mut events = Vec::new();
        self.replay(&self.summary(run).await?, |event| events.push(event)).await?;
        Ok(events)
    }

    /// The whole of a value that an event of this run gave as a `ref`.
    pub async fn value(&self, run: &str, reference: &str) -> Result<Value, RunError> {
        let state = self.replay(&self.summary(run).await?, drop).await?.state;
        let mut results = state.calls.values().filter_map(|call| call.result()?.as_ref().ok()?.stored.as_ref());
        if !results.any(|stored| stored.hash == reference) {
            return Err(RunError::Refused(format!("run {run} has no value `{reference}`")));
        }
        Ok(values::load(&*self.0, reference).await?)
    }

    /// Ends a run, whichever process drives it. One that has ended already is left as it is.
    pub async fn cancel(&self, run: &str) -> Result<Outcome, RunError> {
        self.cancel_by(
            run,
            |journal| async move { driver::finish(&journal, Ending::of(Status::Cancelled), None).await },
        )
        .await
    }

    /// `end` is for a run that nobody is driving.
    pub(crate) async fn cancel_by<F>(&self, run: &str, end: impl Fn(Journal) -> F) -> Result<Outcome, RunError>
    where
        F: Future<Output = Result<Option<String>, StoreError>>,
    {
        let is_idle = |summary: &RunSummary| {
            summary.run == run && matches!(summary.status, Status::Waiting | Status::Interrupted)
        };
        for _ in 0..CANCEL_CHECKS.1 {
            let summary = self.summary(run).await?;
            match summary.status {
                Status::Running => self.0.request_cancel(run).await?,
                _ if is_idle(&summary) => match self.0.claim(&summary.thread_key()).await {
                    Err(StoreError::Busy) => {}
                    claim => {
                        // It may have been resumed and ended before the claim was won.
                        let claim = Arc::new(claim?);
                        if claim.latest.as_ref().is_some_and(is_idle) {
                            end(self.reopen(claim, &summary, Arc::new(drop)).await?).await?;
                        }
                        continue;
                    }
                },
                _ => return Ok(projection::outcome(&self.replay(&summary, drop).await?.state, &*self.0).await?),
            }
            tokio::time::sleep(CANCEL_CHECKS.0).await;
        }
        Err(RunError::Refused(format!(
            "the process that drives run {run} does not respond; it will end the run when it does"
        )))
    }

    pub(crate) async fn reopen(
        &self,
        claim: Arc<Claim>,
        run: &RunSummary,
        observer: Observer,
    ) -> Result<Journal, RunError> {
        Ok(Journal::new(self.0.clone(), claim, self.replay(run, drop).await?, observer))
    }

    pub(crate) async fn conversation(&self, checkpoint: Option<&str>) -> Result<Conversation, StoreError> {
        match checkpoint {
            Some(hash) => values::load(&*self.0, hash).await,
            None => Ok(Conversation::default()),
        }
    }

    /// Folds a run's records, and shows each of its events to `each`.
    async fn replay(&self, run: &RunSummary, mut each: impl FnMut(Event)) -> Result<Projection, StoreError> {
        let records = self.0.records(&run.run).await?;
        let records = records.iter().map(|text| Record::decode(text)).collect::<Result<Vec<_>, _>>()?;
        let Some(Record::Started { base, .. }) = records.first() else {
            return Err(StoreError::Failed(format!("run {} is damaged: its first record is missing", run.run)));
        };
        let conversation = self.conversation(base.as_deref()).await?;
        let mut projection = Projection::new(RunState::new(run.run.clone(), run.thread_key(), conversation));
        for record in &records {
            projection.apply(record, &*self.0).await?.into_iter().for_each(&mut each);
        }
        Ok(projection)
    }
}
