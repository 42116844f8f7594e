//! A run's stored events. All its readers share one copy, so that one who stops reading holds little of its own.

use std::ops::Range;
use std::sync::Arc;

use terret_core::event::Event;
use terret_core::ids::RunId;
use terret_core::in_use::InUse;
use terret_core::store::{RunSummary, StoreError};

use crate::history::History;
use crate::tail::Tail;

/// By a run's id and the time that it began, since a run can be deleted and its id used again.
#[derive(Default)]
pub(crate) struct Replays(InUse<(RunId, i64), Replay>);

impl Replays {
    pub(crate) fn of(&self, run: &RunSummary, history: &History) -> Arc<Replay> {
        let make = || Replay { run: run.clone(), history: history.clone(), read: tokio::sync::Mutex::default() };
        self.0.get_or_make((run.id(), run.started_at), make)
    }
}

pub(crate) struct Replay {
    run: RunSummary,
    history: History,
    read: tokio::sync::Mutex<Option<(Tail, Vec<Arc<Event>>)>>,
}

/// Some of a run's events, and how the run stood when they were read.
pub(crate) struct Excerpt {
    pub(crate) events: Vec<Arc<Event>>,
    pub(crate) records: u64,
    pub(crate) is_at_rest: bool,
}

impl Replay {
    /// Catches up with the store, and gives the events that there are in a range, counted from 0.
    pub(crate) async fn excerpt(self: Arc<Self>, wanted: Range<u64>) -> Result<Excerpt, StoreError> {
        // In a task of its own, since a reader that stalls or leaves must not keep the lock from the others.
        let task = tokio::spawn(async move { self.catch_up(wanted).await });
        task.await.map_err(|error| StoreError::Failed(error.to_string()))?
    }

    async fn catch_up(&self, wanted: Range<u64>) -> Result<Excerpt, StoreError> {
        let mut read = self.read.lock().await;
        // Taken out, so that after an error the next reader begins afresh.
        let (mut tail, mut events) = match read.take() {
            Some(so_far) => so_far,
            None => (self.history.tail(&self.run).await?, Vec::new()),
        };
        events.extend(tail.advance().await?.into_iter().map(Arc::new));
        let in_range = events.iter().take(wanted.end.try_into().unwrap_or(usize::MAX)).skip(wanted.start as usize);
        let excerpt = Excerpt {
            events: in_range.cloned().collect(),
            records: tail.journal().records(),
            is_at_rest: tail.journal().is_at_rest(),
        };
        *read = Some((tail, events));
        Ok(excerpt)
    }
}
