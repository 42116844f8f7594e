//! A point in the past, as people write one.

use jiff::Timestamp;

use crate::clock::Clock;

/// In milliseconds since 1970. It is a time ago, a date in UTC, or a time with its offset.
pub fn parse_moment(text: &str) -> Result<i64, String> {
    if let Ok(ago) = humantime::parse_duration(text) {
        return Ok(Clock::new().now().saturating_sub(ago).as_millis() as i64);
    }
    let moment = text.parse::<Timestamp>().or_else(|_| format!("{text}T00:00Z").parse());
    let example = "write it like 2h, 7d, 2026-11-30 or 2026-11-30T08:00:00+01:00";
    moment.map(Timestamp::as_millisecond).map_err(|_| format!("{text:?} is not a time; {example}"))
}
