//! What a cell or a record seems to be.

use crate::grid::Record;

const TOTALS: [&str; 8] = ["total", "totals", "subtotal", "grand total", "sum", "summe", "gesamt", "totaal"];

/// A number, an amount or a date. Years are not, since they often head columns.
pub fn is_figure(cell: &str) -> bool {
    let is_year = cell.parse::<u16>().is_ok_and(|year| (1900..2200).contains(&year));
    !is_year && cell.chars().any(char::is_numeric) && !cell.chars().any(char::is_alphabetic)
}

pub fn is_total(record: Record) -> bool {
    record.filled().next().is_some_and(|label| TOTALS.contains(&label.trim_end_matches(':').to_lowercase().as_str()))
}

/// The first two numbers of a date whose year comes last, in the order written.
pub fn day_and_month(cell: &str) -> Option<(u8, u8)> {
    let mut parts = cell.split(' ').next()?.split(['/', '.', '-']);
    let day = |part: &str| part.parse().ok().filter(|day| part.len() <= 2 && (1..=31).contains(day));
    let one = day(parts.next()?)?;
    let other = day(parts.next()?)?;
    let year = parts.next()?;
    (matches!(year.len(), 2 | 4) && parts.next().is_none()).then_some((one, other))
}
