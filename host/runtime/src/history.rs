//! Reads runs back from the store, and ends those that nobody is driving. It needs no tools and no model.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use terret_agent::{CheckpointReader, Given, Journal, Requests};
use terret_core::event::{Event, Outcome, Status};
use terret_core::file::File;
use terret_core::ids::{BlobHash, RunId};
use terret_core::memory::Fact;
use terret_core::model::SentRequest;
use terret_core::store::{Claim, RunSummary, Store, StoreError, ThreadKey};

use crate::clock::Clock;
use crate::driver::commit_all;
use crate::error::RunError;
use crate::files;
use crate::tail::Tail;
use crate::values::{load, resolve};

/// How often, and how many times, `cancel` looks whether a run's own process has ended it.
const CANCEL_PAUSE: Duration = Duration::from_millis(50);
const CANCEL_CHECKS: u32 = 200;

/// The statuses of a run that has not ended.
pub(crate) const UNFINISHED: [Status; 3] = [Status::Running, Status::Waiting, Status::Interrupted];

/// An app's past and present runs.
#[derive(Clone)]
pub struct History {
    store: Arc<dyn Store>,
}

impl History {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self { store }
    }

    pub fn store(&self) -> &Arc<dyn Store> {
        &self.store
    }

    pub async fn facts(&self, user: &str) -> Result<Vec<Fact>, StoreError> {
        Ok(self.store().facts(user, None).await?.into_iter().map(|stored| stored.fact).collect())
    }

    pub async fn summary(&self, run: &RunId) -> Result<RunSummary, RunError> {
        self.store.run(run).await?.ok_or_else(|| RunError::NoSuchRun(run.clone()))
    }

    /// Another user's run is not found, just as if there were none.
    pub(crate) async fn own_summary(&self, user: &str, run: &RunId) -> Result<RunSummary, RunError> {
        self.summary_if(run, |summary| summary.user == user).await
    }

    pub(crate) async fn summary_if(
        &self,
        run: &RunId,
        is_allowed: impl Fn(&RunSummary) -> bool,
    ) -> Result<RunSummary, RunError> {
        self.store.run(run).await?.filter(is_allowed).ok_or_else(|| RunError::NoSuchRun(run.clone()))
    }

    /// The stored events of a run, as they were shown while it ran.
    pub async fn events(&self, run: &RunId) -> Result<Vec<Event>, RunError> {
        Ok(self.tail(&self.summary(run).await?).await?.advance().await?)
    }

    /// The whole of a value that an event of this run gave as a `ref`.
    pub async fn value(&self, run: &RunSummary, reference: &BlobHash) -> Result<Option<Value>, StoreError> {
        if !self.journal(run).await?.may_show(reference) {
            return Ok(None);
        }
        load(reference, &*self.store).await.map(Some)
    }

    /// A file that an event of this run gave a `ref` for, with its content.
    pub async fn file(&self, run: &RunSummary, reference: &str) -> Result<Option<(File, Vec<u8>)>, StoreError> {
        let Some(file) = self.journal(run).await?.file(reference) else { return Ok(None) };
        let content = files::content(&file, &*self.store).await?;
        Ok(Some((file, content)))
    }

    /// What a run's models were sent, in the order of their replies.
    pub async fn requests(&self, run: &RunSummary) -> Result<Vec<SentRequest>, StoreError> {
        let (journal, records) = self.read(run).await?;
        let mut reader = Requests::new(journal);
        let mut requests = Vec::new();
        for record in records {
            if let Some(request) = reader.read(&record)? {
                requests.push(resolve(request, &*self.store).await?);
            }
        }
        Ok(requests)
    }

    /// All that a run was given by whoever asked for it.
    pub async fn given(&self, run: &RunSummary) -> Result<Given<Value>, StoreError> {
        let Given { task, mode, metadata, output_schema, variables, attachments, answers } =
            self.journal(run).await?.given();
        let mut whole =
            Given { task, mode, metadata, output_schema, variables: BTreeMap::new(), attachments: Vec::new(), answers };
        for (name, value) in variables {
            whole.variables.insert(name, resolve(value, &*self.store).await?);
        }
        for (name, media_type, content) in attachments {
            whole.attachments.push((name, media_type, resolve(content, &*self.store).await?));
        }
        Ok(whole)
    }

    /// Ends a run, whichever process drives it. One that has ended already is left as it is.
    pub async fn cancel(&self, run: &RunId) -> Result<Outcome, RunError> {
        if let Some((mut journal, claim)) = self.take_to_cancel(run).await? {
            journal.cancel(Clock::new().now());
            commit_all(journal.take_commits(), &claim, &*self.store, &drop).await?;
        }
        self.outcome(run).await
    }

    /// From before a run's first record.
    pub(crate) async fn tail(&self, run: &RunSummary) -> Result<Tail, StoreError> {
        let (journal, records) = self.read(run).await?;
        Ok(Tail::new(self.store.clone(), journal, records))
    }

    /// From after its newest.
    pub async fn tail_from_now(&self, run: &RunSummary) -> Result<Tail, StoreError> {
        Ok(Tail::new(self.store.clone(), self.journal(run).await?, Vec::new()))
    }

    /// A run's request and its answer, as their policies left them.
    pub async fn exchange(&self, run: &RunId) -> Result<(String, Option<Value>), StoreError> {
        let (request, answer) = terret_agent::exchange(&self.store.records(run, 0).await?)?;
        let Some(answer) = answer else { return Ok((request, None)) };
        Ok((request, Some(resolve(answer, &*self.store).await?)))
    }

    /// Removes a thread and all that is stored of it, unless a run is going on in it.
    pub async fn delete(&self, thread: &ThreadKey) -> Result<(), StoreError> {
        self.store.delete(&self.store.claim(thread).await?).await
    }

    /// Where a run stands now.
    pub async fn outcome(&self, run: &RunId) -> Result<Outcome, RunError> {
        Ok(self.outcome_of(&self.summary(run).await?).await?)
    }

    /// The same, for a run that has been found already.
    pub async fn outcome_of(&self, run: &RunSummary) -> Result<Outcome, StoreError> {
        self.tail_from_now(run).await?.outcome().await
    }

    /// Where it stood after this many of its records.
    pub(crate) async fn outcome_after(&self, run: &RunSummary, records: usize) -> Result<Outcome, StoreError> {
        let (mut journal, all) = self.read(run).await?;
        for record in all.iter().take(records) {
            journal.replay(record)?;
        }
        resolve(journal.outcome(), &*self.store).await
    }

    /// Has whichever process drives a run end it. If none does, gives the run to the caller to end.
    pub(crate) async fn take_to_cancel(&self, run: &RunId) -> Result<Option<(Journal, Claim)>, RunError> {
        let is_idle = |summary: &RunSummary| {
            summary.id() == *run && matches!(summary.status, Status::Waiting | Status::Interrupted)
        };
        for _ in 0..CANCEL_CHECKS {
            let summary = self.summary(run).await?;
            match summary.status {
                Status::Running => self.store.request_cancel(run).await?,
                _ if is_idle(&summary) => match self.store.claim(&summary.thread_key()).await {
                    Ok(claim) if claim.latest.as_ref().is_some_and(is_idle) => {
                        return Ok(Some((self.journal(&summary).await?, claim)));
                    }
                    // It may have been resumed, or even ended, before the claim was won.
                    Ok(_) | Err(StoreError::Busy) => {}
                    Err(error) => return Err(error.into()),
                },
                _ => return Ok(None),
            }
            tokio::time::sleep(CANCEL_PAUSE).await;
        }
        let why = format!("the process that drives run {run} does not respond; it will end the run when it does");
        Err(RunError::Refused(why))
    }

    /// With all of a run's records folded.
    pub(crate) async fn journal(&self, run: &RunSummary) -> Result<Journal, StoreError> {
        let (mut journal, records) = self.read(run).await?;
        for record in records {
            journal.replay(&record)?;
        }
        Ok(journal)
    }

    pub(crate) async fn empty_journal(
        &self,
        run: RunId,
        thread: ThreadKey,
        base: Option<BlobHash>,
    ) -> Result<Journal, StoreError> {
        let mut checkpoint = CheckpointReader::new(base);
        while let Some(hash) = checkpoint.wanted() {
            checkpoint.add(&self.store.blob(hash).await?)?;
        }
        Ok(Journal::new(run, thread, checkpoint))
    }

    /// A run's journal as it was before its first record, and its records.
    async fn read(&self, run: &RunSummary) -> Result<(Journal, Vec<String>), StoreError> {
        let records = self.store.records(&run.id(), 0).await?;
        let base = terret_agent::base_of(&run.id(), &records)?;
        Ok((self.empty_journal(run.id(), run.thread_key(), base).await?, records))
    }
}
