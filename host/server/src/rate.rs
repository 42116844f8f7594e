//! Limits how many requests each user makes in a minute.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use crate::error::Refusal;

/// After this many requests, the users who have gone quiet are forgotten.
const TIDY_EVERY: usize = 1024;

pub(crate) struct Rate {
    per_minute: NonZeroU32,
    limiter: DefaultKeyedRateLimiter<String>,
    requests: AtomicUsize,
}

impl Rate {
    pub(crate) fn new(per_minute: NonZeroU32) -> Self {
        Self { per_minute, limiter: RateLimiter::keyed(Quota::per_minute(per_minute)), requests: AtomicUsize::new(0) }
    }

    pub(crate) fn count(&self, user: &String) -> Result<(), Refusal> {
        if self.requests.fetch_add(1, Ordering::Relaxed).is_multiple_of(TIDY_EVERY) {
            self.limiter.retain_recent();
        }
        self.limiter.check_key(user).map_err(|too_soon| {
            let seconds = too_soon.wait_time_from(self.limiter.clock().now()).as_secs() + 1;
            let why = format!("one user may make {} requests a minute; try again in {seconds} s", self.per_minute);
            Refusal { retry_after: Some(seconds), ..Refusal::new(StatusCode::TOO_MANY_REQUESTS, why) }
        })
    }
}
