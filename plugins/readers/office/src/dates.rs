//! Writes a spreadsheet's dates, times and durations as text.

use calamine::ExcelDateTime;

const SECONDS_A_DAY: f64 = 86_400.0;
/// The first day of the year 10000, in Excel's count.
const END_OF_DATES: f64 = 2_958_466.0;

/// Gives nothing for a number that is formatted as a date, but cannot be one.
pub fn from_excel(moment: &ExcelDateTime, is_1904: bool) -> Option<String> {
    // Sums of times fall just short of the second that they stand for.
    let seconds = (moment.as_f64() * SECONDS_A_DAY).round();
    let days = (seconds / SECONDS_A_DAY).floor();
    if moment.is_duration() || days == 0.0 {
        return Some(clock(seconds));
    }
    if !(0.0..END_OF_DATES).contains(&days) {
        return None;
    }
    let midnight = ExcelDateTime::new(days, calamine::ExcelDateTimeType::DateTime, is_1904);
    let (year, month, day, ..) = midnight.to_ymd_hms_milli();
    let time = clock(seconds % SECONDS_A_DAY);
    Some(without_midnight(&format!("{year:04}-{month:02}-{day:02}T{time}")).into())
}

pub fn without_midnight(moment: &str) -> &str {
    moment.strip_suffix("T00:00:00").unwrap_or(moment)
}

/// From the likes of `PT09H30M00S`, which is how OpenDocument stores a time of day too.
pub fn from_iso_duration(duration: &str) -> Option<String> {
    let (sign, rest) = duration.split_once("PT")?;
    let (hours, rest) = rest.split_once('H')?;
    let (minutes, rest) = rest.split_once('M')?;
    let number = |text: &str| text.parse::<f64>().ok();
    let seconds = number(hours)? * 3600.0 + number(minutes)? * 60.0 + number(rest.strip_suffix('S')?)?;
    Some(format!("{sign}{}", clock(seconds.round())))
}

fn clock(seconds: f64) -> String {
    let sign = if seconds < 0.0 { "-" } else { "" };
    let seconds = seconds.abs() as u64;
    format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
