//! The events of the runs that this process drives, for any number of readers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use terret_core::event::{Event, EventKind};
use terret_core::ids::RunId;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::error::RunError;

/// The events of one stretch of a run, from a start or a resumption until it ends or pauses.
#[derive(Default)]
pub(crate) struct Feed {
    log: watch::Sender<Log>,
    pub(crate) cancel: CancellationToken,
}

#[derive(Default)]
struct Log {
    events: Vec<Arc<Event>>,
    end: Option<Result<(), RunError>>,
}

impl Log {
    /// The last event is kept back until the thread is free, so that a reader can act on it at once.
    fn visible(&self) -> &[Arc<Event>] {
        let is_early = self.end.is_none()
            && self.events.last().is_some_and(|event| matches!(event.kind, EventKind::RunFinished(_)));
        &self.events[..self.events.len() - usize::from(is_early)]
    }
}

impl Feed {
    pub(crate) fn push(&self, event: Event) {
        self.log.send_modify(|log| log.events.push(event.into()));
    }

    pub(crate) fn end(&self, result: Result<(), RunError>) {
        self.log.send_modify(|log| log.end = Some(result));
    }

    pub(crate) async fn ended(&self) {
        self.beyond(usize::MAX).await;
    }

    /// The ids of its run and its thread.
    pub(crate) fn identity(&self) -> Option<(RunId, String)> {
        match &self.log.borrow().events.first()?.kind {
            EventKind::RunStarted { run, thread, .. } | EventKind::RunResumed { run, thread } => {
                Some((RunId::new(run), thread.clone()))
            }
            _ => None,
        }
    }

    /// How many stored events its run had before this stretch.
    pub(crate) fn offset(&self) -> u64 {
        self.log.borrow().events.first().and_then(|event| event.seq).map_or(0, |seq| seq - 1)
    }

    /// Waits for more than `count` events or for the end, and gives what there is.
    pub(crate) async fn beyond(&self, count: usize) -> (Vec<Arc<Event>>, Option<Result<(), RunError>>) {
        let mut changes = self.log.subscribe();
        let _ = changes.wait_for(|log| log.visible().len() > count || log.end.is_some()).await;
        let log = changes.borrow();
        (log.visible().get(count..).unwrap_or_default().into(), log.end.clone())
    }
}

/// The feeds of the runs in progress.
#[derive(Default)]
pub(crate) struct Feeds(Mutex<HashMap<RunId, Arc<Feed>>>);

impl Feeds {
    pub(crate) fn get(&self, run: &RunId) -> Option<Arc<Feed>> {
        self.all().get(run).cloned()
    }

    pub(crate) fn insert(&self, run: RunId, feed: Arc<Feed>) {
        self.all().insert(run, feed);
    }

    /// A later stretch of the same run may have taken its place already.
    pub(crate) fn remove(&self, feed: &Arc<Feed>) {
        let Some((run, _)) = feed.identity() else { return };
        let mut all = self.all();
        if all.get(&run).is_some_and(|known| Arc::ptr_eq(known, feed)) {
            all.remove(&run);
        }
    }

    fn all(&self) -> MutexGuard<'_, HashMap<RunId, Arc<Feed>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
