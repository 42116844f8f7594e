//! Writes a table as a list of objects, and says what in its rows would mislead a script.

use std::borrow::Cow;

use tables::grid::{Cell, Kind, Record};
use tables::layout::Layout;
use tables::signs::{is_figure, is_total};

use crate::notes;

pub const MOST_BYTES: usize = 16 << 20;
/// As in a spreadsheet.
pub const MOST_COLUMNS: usize = 16_384;

pub struct TooLarge;

pub fn too_large() -> String {
    format!("its data is over {} MiB as JSON. Split it, or attach only the part that matters", MOST_BYTES >> 20)
}

/// Adds the rows to `json`. `value` is given each cell that is not empty, after its place among the columns.
pub fn write<'a>(
    json: &mut String,
    layout: &Layout<'a>,
    value: impl Fn(usize, Cell<'a>) -> Cow<'a, str>,
) -> Result<(), TooLarge> {
    let keys: Vec<String> = layout.columns.iter().map(|column| string(&column.name) + ":").collect();
    json.push('[');
    for (index, record) in layout.body().enumerate() {
        json.push_str(if index == 0 { "{" } else { ",{" });
        for (place, column) in layout.columns.iter().enumerate() {
            json.push_str(if place == 0 { "" } else { "," });
            json.push_str(&keys[place]);
            let cell = record.cell(column.index).filter(|cell| !cell.text.trim().is_empty());
            json.push_str(&cell.map_or("null".into(), |cell| value(place, cell)));
        }
        json.push('}');
        // Room is left for what closes the list, and any dict around it.
        if json.len() + 2 > MOST_BYTES {
            return Err(TooLarge);
        }
    }
    json.push(']');
    Ok(())
}

/// A cell as JSON of its own kind.
pub fn value(cell: Cell<'_>) -> Cow<'_, str> {
    match cell.kind {
        Kind::Text => string(cell.text).into(),
        Kind::Number | Kind::Boolean => cell.text.into(),
    }
}

pub fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A row is named by its index in the list, since a script never sees the file's lines.
pub fn doubts(layout: &Layout) -> Vec<String> {
    let mut doubts = Vec::new();
    let header = layout.header();
    if let Some(indices) = indices_where(layout, is_total) {
        doubts.push(format!("A row seems to be a total (index {indices}). Leave it out of any sum."));
    }
    if header.filled().any(is_figure) {
        doubts.push(format!("Line {} was taken as the header, but holds figures and may be data.", header.line()));
    }
    if let Some(indices) = indices_where(layout, |record| record == header) {
        doubts.push(format!("A row repeats the header (index {indices})."));
    }
    if let Some(indices) = indices_where(layout, |record| layout.is_short(record)) {
        doubts.push(format!("A row has too few cells (index {indices}). The missing ones were taken to be the last."));
    }
    if layout.body().len() == 0 {
        let names: Vec<String> = layout.columns.iter().map(|column| notes::quote(&column.name)).collect();
        doubts.push(format!("There are no rows, only the header: {}.", notes::list(&names)));
    }
    doubts
}

fn indices_where(layout: &Layout, test: impl Fn(Record) -> bool) -> Option<String> {
    let found = layout.body().enumerate().filter(|(_, record)| test(*record));
    let indices: Vec<usize> = found.map(|(index, _)| index).collect();
    (!indices.is_empty()).then(|| notes::list(&indices))
}
