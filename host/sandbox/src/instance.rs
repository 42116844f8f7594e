//! One short life of a component: a new store, a deadline, and the failure if it dies.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use terret_core::envelope::{Failure, code};
use terret_core::limits::RESULT_BYTES;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio_util::task::AbortOnDropHandle;
use wasmtime::{Store, UpdateDeadline};

use crate::budget::Holder;
use crate::capabilities::Guest;
use crate::{Grants, Sandbox, crash};

pub(crate) struct Instance {
    pub(crate) store: Store<Guest>,
    limit: TimeLimit,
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
        Self { store, limit: TimeLimit::new(timeout), _clock: sandbox.ticker.wind() }
    }

    /// For a plugin or a reader, once the host has memory to spare. It has the limits of these grants.
    pub(crate) async fn when_there_is_room(sandbox: &Sandbox, grants: &Grants) -> Self {
        sandbox.budget.wait_for_room(Holder::Plugin).await;
        Self::new(sandbox, Guest::new(grants, sandbox.budget.share(Holder::Plugin)), grants.timeout)
    }

    /// Enters the guest for at most the time that it has left.
    pub(crate) async fn enter<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut Store<Guest>) -> wasmtime::Result<T>,
    ) -> Result<T, Failure> {
        let result = self.limit.spend(work(&mut self.store)).await?;
        result.map_err(|error| crash::explain(&error, self.store.data()))
    }

    /// For a caller that keeps the time itself.
    pub(crate) async fn enter_untimed<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut Store<Guest>) -> wasmtime::Result<T>,
    ) -> Result<T, Failure> {
        let result = work(&mut self.store).await;
        result.map_err(|error| crash::explain(&error, self.store.data()))
    }

    /// Unmapping its memory takes a third of a short call, so that waits until the thread has nothing else to do.
    pub(crate) fn retire(self) {
        tokio::spawn(async move {
            tokio::task::yield_now().await;
            drop(self);
        });
    }
}

/// Time that is spent in parts.
pub(crate) struct TimeLimit {
    whole: Duration,
    spent: Duration,
}

impl TimeLimit {
    pub(crate) fn new(whole: Duration) -> Self {
        Self { whole, spent: Duration::ZERO }
    }

    pub(crate) async fn spend<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Failure> {
        let start = Instant::now();
        let result = tokio::time::timeout(self.whole.saturating_sub(self.spent), work).await;
        self.spent += start.elapsed();
        result.map_err(|_| {
            let limit = humantime::format_duration(self.whole);
            Failure::new(code::TIMEOUT, format!("It was stopped at its time limit of {limit}."))
        })
    }
}

/// Contains a panic in the host. Work that outlasts one time slice gets a task of its own, which lets calls compute
/// on several cores. Dropping the future stops the work.
pub(crate) async fn apart<T: Send + 'static>(
    work: impl Future<Output = Result<T, Failure>> + Send + 'static,
) -> Result<T, Failure> {
    let mut work = Box::pin(AssertUnwindSafe(work).catch_unwind().map(Result::ok));
    let ended = match work.as_mut().now_or_never() {
        Some(ended) => ended,
        None => AbortOnDropHandle::new(tokio::spawn(on_any_core(work))).await.ok().flatten(),
    };
    ended.unwrap_or_else(|| Err(Failure::new(code::CRASHED, "It crashed.")))
}

/// A runtime with one worker would take calls in turns. So each time slice leaves the worker's thread free.
async fn on_any_core<T>(mut work: impl Future<Output = T> + Unpin) -> T {
    let runtime = Handle::current();
    if runtime.runtime_flavor() != RuntimeFlavor::MultiThread || runtime.metrics().num_workers() > 1 {
        return work.await;
    }
    std::future::poll_fn(|context| tokio::task::block_in_place(|| work.poll_unpin(context))).await
}
