//! Starts the one run of a firing.

use std::time::{Duration, Instant};

use serde_json::json;
use terret_agent::{Request, Task};
use terret_core::event::Status;
use terret_core::ids::RunId;
use terret_core::people::Person;
use terret_core::store::ThreadKey;
use terret_core::trigger::Trigger;

use crate::error::RunError;
use crate::supervisor::Supervisor;

/// How long another host may hold the thread without beginning a run in it.
const RIVAL_PATIENCE: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(25);

/// What a schedule or a webhook asks for.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub prompt: String,
    pub user: Person,
    /// Without one, each firing has a thread of its own.
    pub thread: Option<String>,
    pub notify: Vec<String>,
}

impl Job {
    pub(super) fn request(&self) -> Request {
        let request = Request::new(Task::Answer(self.prompt.clone()), self.user.clone());
        Request { thread: self.thread.clone(), notify: self.notify.clone(), ..request }
    }
}

/// The run of a firing, whichever host has started it.
pub struct Fired {
    pub run: RunId,
    pub thread: String,
}

/// The ids of a firing's run and of its own thread. `occasion` tells it from the trigger's other firings.
pub(super) fn ids_of(app: &str, trigger: &Trigger, occasion: &str) -> Fired {
    let hash = blake3::hash(json!([app, trigger.to_string(), occasion]).to_string().as_bytes()).to_hex();
    Fired { run: RunId::new(format!("run_{}", &hash[..32])), thread: format!("thread_{}", &hash[32..]) }
}

/// Makes a request that of one firing. Where there is no `occasion`, it is like no other.
pub(super) fn as_firing(request: Request, app: &str, trigger: Trigger, occasion: Option<&str>) -> Request {
    let occasion = occasion.map_or_else(|| format!("{:x}", fastrand::u128(..)), str::to_owned);
    let Fired { run, thread } = ids_of(app, &trigger, &occasion);
    Request { run: Some(run), thread: request.thread.or(Some(thread)), trigger: Some(trigger), ..request }
}

pub(super) fn thread_of(firing: &Request) -> ThreadKey {
    ThreadKey { owner: firing.user.name.clone(), id: firing.thread.clone().unwrap_or_default() }
}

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
        Ok(latest
            .is_some_and(|latest| matches!(latest.status, Status::Running | Status::Waiting | Status::Interrupted)))
    }
}
