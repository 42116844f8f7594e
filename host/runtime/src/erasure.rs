//! Removes all that is stored of a user.

use std::time::Duration;

use terret_core::event::Outcome;
use terret_core::store::{RunQuery, RunSummary, StoreError};

use crate::error::RunError;
use crate::history::{History, UNFINISHED};

/// A thread stays held for a moment after its run has ended, and the user may begin another meanwhile.
const TRIES: u32 = 40;
const PAUSE: Duration = Duration::from_millis(100);

impl History {
    /// Their unfinished runs are first ended with `cancel`. Gives the number of their runs.
    pub async fn erase<F>(&self, user: &str, cancel: impl Fn(RunSummary) -> F) -> Result<u64, RunError>
    where
        F: Future<Output = Result<Outcome, RunError>>,
    {
        for _ in 0..TRIES {
            for status in UNFINISHED {
                let mut query = RunQuery::newest(usize::MAX);
                query.user = Some(user.into());
                query.status = Some(status);
                for run in self.store().runs(query).await? {
                    // A run that is too damaged to cancel must still be erased.
                    if let Err(error) = cancel(run).await {
                        tracing::debug!("{error}");
                    }
                }
            }
            match self.store().erase(user).await {
                Err(StoreError::Busy) => tokio::time::sleep(PAUSE).await,
                erased => return Ok(erased?),
            }
        }
        Err(RunError::Conflict("the user still has a run in progress, so nothing was erased; try again".into()))
    }
}
