//! Points out what would mislead whoever computes with a sheet. Nothing is changed on the strength of it.

use tables::grid::Record;
use tables::layout::{Column, Layout};
use tables::signs::{day_and_month, is_figure, is_total};

pub fn about(layout: &Layout) -> Vec<String> {
    let mut notes = Vec::new();
    let header = layout.header();
    if header.filled().any(is_figure) {
        notes.push(format!("Line {} was taken as the header, but holds figures and may be data.", header.line()));
    }
    if let Some(lines) = lines_where(layout, |record| layout.is_short(record)) {
        notes.push(format!("There are too few cells on {lines}. The missing ones were taken to be the last."));
    }
    if let Some(lines) = lines_where(layout, is_total) {
        notes.push(format!("The rows include what seems to be a total, on {lines}. Leave it out of any sum."));
    }
    if let Some(lines) = lines_where(layout, |record| record == header) {
        notes.push(format!("The rows include the header again, on {lines}."));
    }
    let mut body = layout.body();
    if let (Some(first), Some(second)) = (body.next(), body.next())
        && !first.filled().any(is_figure)
        && second.filled().any(is_figure)
    {
        notes.push(format!("The first row, on line {}, has no figures. It may be units or headings.", first.line()));
    }
    for Column { index, name } in &layout.columns {
        let mut cells = layout.body().map(|record| record.text(*index));
        if let Some((cell, doubt)) = cells.find_map(|cell| Some((cell, doubt(cell)?))) {
            notes.push(format!("`{name}` has values like `{cell}`: {doubt}."));
        }
    }
    notes
}

fn doubt(cell: &str) -> Option<&'static str> {
    if day_and_month(cell).is_some() {
        return Some("check whether the day or the month comes first");
    }
    (cell.contains(',') && is_figure(cell)).then_some("check whether the comma marks decimals or thousands")
}

fn lines_where(layout: &Layout, test: impl Fn(Record) -> bool) -> Option<String> {
    let mut found = layout.body().filter(|record| test(*record));
    let first = found.next()?.line();
    Some(match found.count() {
        0 => format!("line {first}"),
        others => format!("line {first} and {others} more"),
    })
}
