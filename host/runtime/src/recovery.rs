//! Takes up the runs whose process has died: this server's own before a restart, or another host's.

use std::collections::HashSet;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use terret_core::ids::RunId;
use terret_core::store::{RunFilter, RunQuery, RunSummary};

use crate::error::RunError;
use crate::supervisor::Supervisor;

const PAUSE: Duration = Duration::from_secs(1);
/// What killed the process may have been too many runs at once, so only this many begin together.
const AT_ONCE: usize = 16;
/// A run makes way for the next when it ends or after this long, so that a slow one holds up no others.
const HEAD_START: Duration = Duration::from_millis(500);

impl Supervisor {
    /// Goes on until it is dropped.
    pub async fn recover_runs(&self) {
        self.sources.recovers_runs.store(true, Ordering::Relaxed);
        // Such as a damaged one, which would otherwise be tried every second.
        let mut resting = HashSet::new();
        for round in 0_u64.. {
            if round % 10 == 0 {
                resting.clear();
            }
            let mut orphans = self
                .history()
                .store()
                .runs(RunQuery::of_kind(RunFilter::Interrupted, 10_000))
                .await
                .unwrap_or_default();
            orphans.retain(|run| !resting.contains(&run.id()));
            // Every host sees the same ones. Each in its own order, they share them out instead of racing.
            fastrand::shuffle(&mut orphans);
            let attempts = stream::iter(orphans).map(|run| self.recover(run)).buffer_unordered(AT_ONCE);
            resting.extend(attempts.collect::<Vec<_>>().await.into_iter().flatten());
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// Gives the run's id if it cannot be taken up, through a fault of its own.
    async fn recover(&self, run: RunSummary) -> Option<RunId> {
        let store = self.history().store();
        store.run(&run.id()).await.ok()?.filter(|now| now.status == run.status)?;
        match self.take_up(&run).await {
            Ok(follower) => {
                let _ = tokio::time::timeout(HEAD_START, follower.last()).await;
                None
            }
            // Only a run that fails while the store works is at fault itself.
            Err(RunError::Store(_) | RunError::Unavailable(_)) => store.run(&run.id()).await.is_ok().then(|| run.id()),
            Err(_) => None,
        }
    }
}
