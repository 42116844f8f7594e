//! Starts the one run of a firing.

use std::time::{Duration, Instant};

use terret_agent::Request;
use terret_core::event::Status;
use terret_core::ids::RunId;
use terret_core::store::ThreadKey;

use super::job::{Fired, thread_of};
use crate::error::RunError;
use crate::history::UNFINISHED;
use crate::supervisor::Supervisor;

/// How long another host may hold the thread without beginning a run in it.
const RIVAL_PATIENCE: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(25);

impl Supervisor {
    /// Returns once the run's first record is stored. It is `Busy` only where another run has the thread.
    pub async fn fire(&self, request: Request) -> Result<Fired, RunError> {
        let run = request.run.clone().unwrap_or_default();
        let thread = thread_of(&request);
        let deadline = Instant::now() + RIVAL_PATIENCE;
        let store = self.history().store();
        let mut refusal = None;
        loop {
            if let Some(earlier) = store.run(&run).await? {
                return Ok(Fired { run, thread: earlier.thread });
            }
            match refusal {
                None => {}
                Some(busy @ RunError::Busy(_)) if self.has_other_run(&thread, &run).await? => return Err(busy),
                // A rival holds the thread for this same firing, and may yet die before it has stored anything.
                Some(RunError::Busy(_)) if Instant::now() < deadline => {}
                Some(RunError::Busy(_)) => return Err(RunError::Unavailable("its thread is held; try again".into())),
                Some(error) => return Err(error),
            }
            match self.start(request.clone()).await {
                Ok(_) => return Ok(Fired { run, thread: thread.id }),
                Err(error) => refusal = Some(error),
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    pub(super) async fn has_waiting_run(&self, thread: &ThreadKey) -> bool {
        let runs = self.history().store().runs_of(thread).await.unwrap_or_default();
        runs.last().is_some_and(|latest| latest.status == Status::Waiting)
    }

    async fn has_other_run(&self, thread: &ThreadKey, own: &RunId) -> Result<bool, RunError> {
        let latest = self.history().store().runs_of(thread).await?.pop().filter(|latest| latest.id() != *own);
        Ok(latest.is_some_and(|latest| UNFINISHED.contains(&latest.status)))
    }
}
