//! How long a server asks to be left alone.

use std::time::{Duration, SystemTime};

/// Reads a `Retry-After` header, which is a number of seconds or a date. A date that has passed asks for nothing.
pub fn retry_after(header: &str) -> Option<Duration> {
    match header.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).ok(),
    }
}
