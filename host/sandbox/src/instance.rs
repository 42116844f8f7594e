//! One short life of a component: a new store, a deadline, and the failure if it dies.

use std::sync::Arc;
use std::time::{Duration, Instant};

use terret_core::envelope::{Failure, code};
use terret_core::limits::RESULT_BYTES;
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;
use wasmtime::{Store, UpdateDeadline};

use crate::capabilities::Guest;
use crate::{Sandbox, crash};

pub(crate) struct Instance {
    pub(crate) store: Store<Guest>,
    timeout: Duration,
    spent: Duration,
    _clock: Option<Arc<()>>,
}

impl Instance {
    pub(crate) fn new(sandbox: &Sandbox, guest: Guest, timeout: Duration) -> Self {
        let mut store = Store::new(&sandbox.engine, guest);
        store.limiter(|guest| &mut guest.memory);
        // Stops an oversized value before the host copies it.
        store.set_hostcall_fuel(2 * RESULT_BYTES);
        store.set_epoch_deadline(1);
        // Tokio's own yield, unlike a bare wake-up, lets its timers and sockets run first.
        store.epoch_deadline_callback(|_| Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))));
        Self { store, timeout, spent: Duration::ZERO, _clock: sandbox.ticker.wind() }
    }

    /// Enters the guest for at most the time that it has left.
    pub(crate) async fn enter<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut Store<Guest>) -> wasmtime::Result<T>,
    ) -> Result<T, Failure> {
        let start = Instant::now();
        let result = tokio::time::timeout(self.timeout.saturating_sub(self.spent), work(&mut self.store)).await;
        self.spent += start.elapsed();
        match result {
            Ok(result) => result.map_err(|error| crash::explain(&error, self.store.data())),
            Err(_) => {
                let limit = humantime::format_duration(self.timeout);
                Err(Failure::new(code::TIMEOUT, format!("It was stopped at its time limit of {limit}.")))
            }
        }
    }
}

/// What guest work came to, and the instance if it is done with.
pub(crate) type Worked<T> = (T, Option<Instance>);

/// Gives guest work a task of its own, which lets calls compute on several cores and contains a
/// panic in the host. Dropping the future stops the work.
pub(crate) async fn apart<T: Send + 'static>(
    work: impl Future<Output = Result<Worked<T>, Failure>> + Send + 'static,
) -> Result<T, Failure> {
    let (sender, result) = oneshot::channel();
    let task = AbortOnDropHandle::new(tokio::spawn(async move {
        let mut spent = None;
        let _ = sender.send(work.await.map(|(value, instance)| {
            spent = instance;
            value
        }));
        // Unmapping its memory takes a third of a short call, and the run need not wait for that.
        tokio::task::yield_now().await;
        drop(spent);
    }));
    let result = result.await;
    drop(task.detach());
    result.unwrap_or_else(|_| Err(Failure::new(code::CRASHED, "It crashed.")))
}
