//! When a schedule is due. Nothing here reads a clock.

use std::fmt;
use std::time::Duration;

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Year};
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// A cron expression or an interval, in a time zone. Its times are in milliseconds since 1970.
#[derive(Clone, Debug, PartialEq)]
pub struct Timing {
    pub period: Period,
    pub zone: Zone,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Period {
    /// With its text as it was written.
    Cron(Box<Cron>, String),
    /// In milliseconds. It is counted from 1970, so that every host and every restart agree on the times.
    Every(i64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Zone(TimeZone);

impl Default for Zone {
    fn default() -> Self {
        Self(TimeZone::UTC)
    }
}

impl Zone {
    pub fn named(name: &str) -> Result<Self, String> {
        let unknown = || {
            // An abbreviation that is one letter away is hours away.
            let known = jiff::tz::db().available().map(|known| known.to_string());
            let known = Vec::from_iter(known.filter(|known| known.contains('/')));
            let guess = terret_core::text::did_you_mean(name, known.iter().map(String::as_str));
            format!("{name:?} is not a time zone{guess}\n  write it like \"Europe/Oslo\" or \"America/New_York\"")
        };
        // `localtime` is each host's own, and hosts must agree.
        let is_shared = |zone: &TimeZone| !zone.is_unknown() && !name.eq_ignore_ascii_case("localtime");
        TimeZone::get(name).ok().filter(is_shared).map(Self).ok_or_else(unknown)
    }

    pub(super) fn name(&self) -> &str {
        self.0.iana_name().unwrap_or("UTC")
    }

    /// In RFC 3339, with the offset that the zone has then.
    pub(super) fn show(&self, millis: i64) -> String {
        let time = Timestamp::from_millisecond(millis).unwrap_or(Timestamp::MAX);
        time.display_with_offset(self.0.to_offset(time)).to_string()
    }
}

impl Period {
    pub fn cron(text: &str) -> Result<Self, String> {
        let fault = |why: &dyn fmt::Display| {
            format!(
                "{text:?} is not a cron expression that can be used: {why}\n  \
                 write the minute (0-59), hour (0-23), day (1-31), month (1-12) and weekday (sun-sat), like \
                 \"0 8 * * mon-fri\"\n  for an interval, use the key `every` instead"
            )
        };
        let mut fields = text.split_whitespace().rev().zip([7, 12, 31, 24, 60, 60]);
        let steps_over = |(field, size): (&str, u32)| {
            field.rsplit_once('/').is_some_and(|(_, step)| step.parse().is_ok_and(|step: u32| step > size))
        };
        if fields.any(steps_over) {
            return Err(fault(&"a step is larger than its field"));
        }
        // With this rule, a time that the clocks skip or repeat fires once, whatever the expression.
        let parser = CronParser::builder().year(Year::Disallowed).fixed_time_rule(FixedTimeRule::All).build();
        let period = Self::Cron(parser.parse(text).map_err(|error| fault(&error))?.into(), text.into());
        let in_utc = Timing { period, zone: Zone::default() };
        in_utc.after(0).map(|_| in_utc.period).ok_or_else(|| fault(&"no date fits it"))
    }

    pub fn every(text: &str) -> Result<Self, String> {
        let is_usable = |time: &Duration| !time.is_zero() && time.subsec_nanos() == 0 && time.as_secs() < 1 << 32;
        let time = humantime::parse_duration(text).ok().filter(is_usable);
        let fault =
            || format!("{text:?} is not an interval of whole seconds\n  write it like \"30s\", \"5m\" or \"2h\"");
        time.map(|time| Self::Every(time.as_millis() as i64)).ok_or_else(fault)
    }
}

impl fmt::Display for Period {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cron(_, text) => formatter.write_str(text),
            Self::Every(millis) => {
                write!(formatter, "every {}", humantime::format_duration(Duration::from_millis(*millis as u64)))
            }
        }
    }
}

impl Timing {
    /// The first time that it is due after this one.
    pub(super) fn after(&self, time: i64) -> Option<i64> {
        match &self.period {
            Period::Every(millis) => Some((time.div_euclid(*millis) + 1) * millis),
            Period::Cron(cron, _) => {
                let start = Timestamp::from_second(time.div_euclid(1000)).ok()?.to_zoned_datetime(self.zone.0.clone());
                Some(cron.find_next_occurrence(&start, false).ok()?.timestamp().as_millisecond())
            }
        }
    }

    /// The last time that it is due after `since`, up to and including `until`.
    pub(super) fn latest_between(&self, since: i64, until: i64) -> Option<i64> {
        let is_due_after = |time: i64| self.after(time).filter(|due| *due <= until);
        let mut latest = is_due_after(since)?;
        // Halving finds it quickly after years of downtime, and by the same rule as every other firing.
        let mut none_after = until;
        while latest < none_after {
            let middle = latest + (none_after - latest) / 2;
            match is_due_after(middle) {
                Some(due) => latest = due,
                None => none_after = middle,
            }
        }
        Some(latest)
    }

    /// The times that it is due after this one, in RFC 3339.
    pub(super) fn upcoming(&self, after: i64) -> impl Iterator<Item = String> {
        std::iter::successors(self.after(after), |due| self.after(*due)).map(|due| self.zone.show(due))
    }
}

/// Such as `0 8 * * mon-fri in Europe/Oslo`.
impl fmt::Display for Timing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} in {}", self.period, self.zone.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(time: &str) -> i64 {
        time.parse::<Timestamp>().unwrap().as_millisecond()
    }

    fn cron(text: &str, zone: &str) -> Timing {
        Timing { period: Period::cron(text).unwrap(), zone: Zone::named(zone).unwrap() }
    }

    fn next<const N: usize>(timing: &Timing, after: &str) -> [String; N] {
        Vec::from_iter(timing.upcoming(at(after)).take(N)).try_into().unwrap()
    }

    #[test]
    fn a_time_that_the_clocks_skip_fires_once_when_the_gap_ends() {
        for expression in ["30 2 * * *", "15,45 2 * * *", "*/10 2 * * *"] {
            let [first, second] = next(&cron(expression, "Europe/Oslo"), "2027-03-27T12:00Z");
            assert_eq!(first, "2027-03-28T03:00:00+02:00", "{expression}");
            assert!(second.starts_with("2027-03-29T02:"), "{expression}: {second}");
        }
    }

    #[test]
    fn a_time_that_comes_twice_fires_the_first_time_only() {
        let daily = cron("30 2 * * *", "Europe/Oslo");
        assert_eq!(next(&daily, "2027-10-30T12:00Z"), ["2027-10-31T02:30:00+02:00", "2027-11-01T02:30:00+01:00"]);
        // A server that starts during the second pass does not take it for the first.
        assert_eq!(next(&daily, "2027-10-31T02:10+01:00"), ["2027-11-01T02:30:00+01:00"]);
        let hourly = cron("0 * * * *", "Europe/Oslo");
        assert_eq!(next(&hourly, "2027-10-31T01:30+02:00"), ["2027-10-31T02:00:00+02:00", "2027-10-31T03:00:00+01:00"]);
    }

    #[test]
    fn the_latest_missed_time_is_one_that_a_running_server_would_have_fired() {
        for (zone, start) in [
            ("Europe/Oslo", "2027-03-27T20:00Z"),
            ("Europe/Oslo", "2027-10-30T20:00Z"),
            ("Australia/Lord_Howe", "2027-04-03T10:00Z"),
            ("America/Santiago", "2027-09-04T22:00Z"),
        ] {
            for expression in ["30 2 * * *", "*/20 * * * *", "0 0 * * *", "45 1,2 * * *"] {
                let timing = cron(expression, zone);
                let since = at(start);
                let all = Vec::from_iter(std::iter::successors(timing.after(since), |due| timing.after(*due)).take(60));
                for until in (0..72).map(|step| since + step * 600_000) {
                    let expected = all.iter().copied().rfind(|due| *due <= until);
                    assert_eq!(timing.latest_between(since, until), expected, "{timing} at {until}");
                }
            }
        }
    }

    #[test]
    fn an_interval_falls_on_the_same_times_whenever_it_is_asked() {
        let timing = Timing { period: Period::every("5m").unwrap(), zone: Zone::default() };
        assert_eq!(next(&timing, "2027-01-01T08:03:20.5Z"), ["2027-01-01T08:05:00+00:00", "2027-01-01T08:10:00+00:00"]);
        assert_eq!(timing.latest_between(0, at("2027-01-01T08:09:59Z")), Some(at("2027-01-01T08:05Z")));
        assert_eq!(timing.latest_between(at("2027-01-01T08:05Z"), at("2027-01-01T08:09:59Z")), None);
    }

    #[test]
    fn what_could_never_fire_is_refused() {
        assert!(
            ["0 0 30 2 *", "61 * * * *", "*/90 * * * *", "every day", ""]
                .iter()
                .all(|text| Period::cron(text).is_err())
        );
        assert!(["0s", "500ms", "5", "-5m"].iter().all(|text| Period::every(text).is_err()));
        assert!(Zone::named("localtime").is_err() && !Zone::named("PST").unwrap_err().contains("EST"));
        assert!(Zone::named("Europe/Olso").unwrap_err().contains("did you mean `Europe/Oslo`"));
    }
}
