//! Folds records, whether they are new or read back from the store.

use terret_core::event::Event;
use terret_core::ids::{BlobHash, CallId, RunId};
use terret_core::store::{Append, StoreError, ThreadKey};

use super::checkpoint::{CheckpointReader, Lineage};
use super::events;
use crate::record::Record;
use crate::settings::Listeners;
use crate::state::{Delegation, RunState};
use crate::values::Deferred;

pub struct Journal {
    state: RunState,
    pub(super) lineage: Lineage,
    /// The checkpoint that it has left, if it has ended in this process.
    pub(super) checkpoint: Option<BlobHash>,
    /// Those of the agent that drives it. Its records alone do not say who they are.
    pub(crate) listeners: Listeners,
    events: u64,
    unstored: Vec<Commit>,
}

/// A record to store, and the events to show once it is stored.
pub struct Commit {
    pub append: Append,
    pub events: Vec<Deferred<Event>>,
}

/// The checkpoint that a run began from, which its first record names.
pub fn base_of(run: &RunId, records: &[String]) -> Result<Option<BlobHash>, StoreError> {
    match records.first().map(|text| Record::decode(text)).transpose()? {
        Some(Record::Started { base, .. }) => Ok(base),
        _ => Err(StoreError::Failed(format!("run {run} is damaged: its first record is missing"))),
    }
}

impl Journal {
    /// With no records yet. `base` is the thread's checkpoint, once it has been read.
    pub fn new(run: RunId, thread: ThreadKey, base: CheckpointReader) -> Self {
        let (conversation, lineage) = base.finish();
        Self {
            state: RunState::new(run, thread, conversation),
            lineage,
            checkpoint: None,
            listeners: Listeners::default(),
            events: 0,
            unstored: Vec::new(),
        }
    }

    /// Folds a record that the store holds, and gives its events.
    pub fn replay(&mut self, record: &str) -> Result<Vec<Deferred<Event>>, StoreError> {
        Ok(self.fold(&Record::decode(record)?))
    }

    /// How many events its records have given.
    pub fn events(&self) -> u64 {
        self.events
    }

    /// What has been appended since this was last called.
    pub fn take_commits(&mut self) -> Vec<Commit> {
        std::mem::take(&mut self.unstored)
    }

    /// The checkpoint that the thread's next run begins from, once this run has been ended.
    pub fn checkpoint(&self) -> Option<&BlobHash> {
        self.checkpoint.as_ref()
    }

    pub(crate) fn base(&self) -> Option<&BlobHash> {
        self.lineage.base.as_ref()
    }

    pub(crate) fn state(&self) -> &RunState {
        &self.state
    }

    /// Appends a record of the agent at the end of `path`.
    pub(crate) fn append(&mut self, path: &[CallId], record: Record, with: Append) {
        let record = path.iter().rfold(record, |record, id| Record::Within { id: id.clone(), record: record.into() });
        let mut append =
            Append { run: self.state.run.clone(), seq: self.state.seq + 1, record: record.encode(), ..with };
        let events = self.fold(&record);
        append.approvals = self.rows_changed_by(&record);
        self.unstored.push(Commit { append, events });
    }

    fn fold(&mut self, mut record: &Record) -> Vec<Deferred<Event>> {
        self.state.apply(record);
        let mut state = &self.state;
        while let Record::Within { id, record: inner } = record
            && let Some(child) = state.children.get(id)
        {
            record = inner;
            state = child;
        }
        let mut numbered = Vec::new();
        for kind in events::of_record(record, state) {
            self.events += 1;
            let seq = self.events;
            let delegation = state.delegation.clone();
            numbered.push(kind.map(move |kind| {
                let mut event = Delegation::event(delegation.as_ref(), kind);
                event.seq = Some(seq);
                event
            }));
        }
        numbered
    }
}
