//! Warnings about work that is tried again twice a second.

use std::fmt::Arguments;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const SILENCE: Duration = Duration::from_secs(600);

/// Gives the first, and then one now and then, so that a long fault neither fills the log nor goes unseen.
#[derive(Default)]
pub(super) struct Warnings {
    last: Mutex<Option<Instant>>,
}

impl Warnings {
    pub(super) fn warn(&self, message: Arguments<'_>) {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if last.is_none_or(|last| last.elapsed() > SILENCE) {
            *last = Some(Instant::now());
            tracing::warn!("{message}\n  it is tried again meanwhile");
        }
    }
}
