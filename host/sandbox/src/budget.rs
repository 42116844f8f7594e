//! The memory that all of a process's instances may hold together, counted by what they have really grown to.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use bytesize::ByteSize;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};
use terret_core::envelope::{Failure, code};
use tokio::sync::Notify;

use crate::settings::size_from_env;

const LARGEST_DEFAULT: u64 = 2 << 30;
const SHORTAGE: &str = "It was stopped, since the host's memory for tools is spent";

/// One for the process, since an app that is reloaded has two sandboxes for a while.
pub(crate) static OF_PROCESS: LazyLock<Result<Arc<Budget>, String>> = LazyLock::new(|| {
    let bytes = size_from_env("TERRET_MEMORY")?.unwrap_or_else(|| (machine_memory() / 2).min(LARGEST_DEFAULT));
    Ok(Budget::new(bytes.try_into().unwrap_or(usize::MAX)))
});

fn machine_memory() -> u64 {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()));
    let bytes = system.cgroup_limits().map_or(system.total_memory(), |container| container.total_memory);
    // It is zero on a system that does not say.
    if bytes == 0 { u64::MAX } else { bytes }
}

/// Whether an instance failed for want of the budget, which others may have spent.
pub(crate) fn is_shortage(failure: &Failure) -> bool {
    failure.code == code::OUT_OF_MEMORY && failure.error.starts_with(SHORTAGE)
}

/// What an instance is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holder {
    Plugin,
    /// Scripts keep their memory while they wait for tools, so together they get only half.
    Script,
}

pub(crate) struct Budget {
    total: usize,
    held: Mutex<Held>,
    released: Notify,
}

#[derive(Default)]
struct Held {
    by_all: usize,
    by_scripts: usize,
}

impl Budget {
    fn new(total: usize) -> Arc<Self> {
        Arc::new(Self { total, held: Mutex::default(), released: Notify::new() })
    }

    /// Waits while the budget is nearly spent. The last quarter is left for those that have begun.
    pub(crate) async fn wait_for_room(&self, holder: Holder) {
        loop {
            let released = self.released.notified();
            if self.has_room(holder) {
                return;
            }
            released.await;
        }
    }

    /// It holds nothing yet.
    pub(crate) fn share(self: &Arc<Self>, holder: Holder) -> Share {
        Share { budget: self.clone(), holder, bytes: 0 }
    }

    fn has_room(&self, holder: Holder) -> bool {
        self.held().fits(0, holder, self.total / 4 * 3)
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Held {
    fn fits(&self, more: usize, holder: Holder, limit: usize) -> bool {
        let scripts_fit = holder == Holder::Plugin || self.by_scripts.saturating_add(more) <= limit / 2;
        scripts_fit && self.by_all.saturating_add(more) <= limit
    }
}

/// What one instance holds. It is given back when this is dropped.
pub(crate) struct Share {
    budget: Arc<Budget>,
    holder: Holder,
    bytes: usize,
}

impl Share {
    pub(crate) fn grow(&mut self, more: usize) -> Result<(), Failure> {
        let mut held = self.budget.held();
        if !held.fits(more, self.holder, self.budget.total) {
            let total = ByteSize(self.budget.total as u64);
            let error = format!("{SHORTAGE} (TERRET_MEMORY is {total}).");
            return Err(Failure::new(code::OUT_OF_MEMORY, error));
        }
        held.by_all += more;
        if self.holder == Holder::Script {
            held.by_scripts += more;
        }
        self.bytes += more;
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut held = self.budget.held();
        held.by_all -= self.bytes;
        if self.holder == Holder::Script {
            held.by_scripts -= self.bytes;
        }
        drop(held);
        self.budget.released.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_new_call_queues_while_the_budget_is_nearly_spent_and_growth_past_it_fails() {
        let budget = Budget::new(100);
        let mut first = budget.share(Holder::Plugin);
        first.grow(80).unwrap();
        let mut queued = Box::pin(budget.wait_for_room(Holder::Plugin));
        assert!(queued.as_mut().now_or_never().is_none());
        first.grow(20).unwrap();
        assert_eq!(first.grow(1).unwrap_err().code, "out_of_memory");
        drop(first);
        assert!(queued.now_or_never().is_some());
    }

    #[test]
    fn scripts_leave_half_so_that_their_tools_can_run() {
        let budget = Budget::new(100);
        let mut script = budget.share(Holder::Script);
        script.grow(50).unwrap();
        assert!(script.grow(1).is_err() && !budget.has_room(Holder::Script));
        assert!(budget.has_room(Holder::Plugin) && budget.share(Holder::Plugin).grow(50).is_ok());
    }
}
