//! The time that a run is told.

use std::time::{Duration, Instant, SystemTime};

/// The system's time when it was made, and from then on a time that never goes back.
pub(crate) struct Clock {
    began: Duration,
    since: Instant,
}

impl Clock {
    pub(crate) fn new() -> Self {
        Self { began: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), since: Instant::now() }
    }

    /// Since 1970.
    pub(crate) fn now(&self) -> Duration {
        self.began + self.since.elapsed()
    }
}

/// Since 1970.
pub fn now_millis() -> i64 {
    Clock::new().now().as_millis() as i64
}
