//! Finds the table in what a spreadsheet saved, and names its columns. Cells stay text.

use std::collections::HashSet;

use crate::cells::{self, Record};
use crate::doubts;
use crate::table::Table;

const MOST_LINES_ABOVE: usize = 20;

pub fn read(text: &str) -> Result<Table, String> {
    let mut notes = Vec::new();
    let records = cells::split(text, &mut notes)?;
    let (above, table) = records.split_at(header_position(&records));
    let (header, body) = table.split_first().ok_or("it is empty")?;
    for record in above {
        let text: String = record.filled().collect::<Vec<_>>().join(" ").chars().take(200).collect();
        notes.push(format!("Line {} was left out, as it seems to be above the header: `{text}`.", record.line));
    }
    let width = header.cells.len();
    if let Some(long) = body.iter().find(|record| record.cells.iter().skip(width).any(|cell| !cell.is_empty())) {
        return Err(format!(
            "line {} has {} cells, but the header on line {} has {width}. Quote any cell that holds the separator",
            long.line,
            long.cells.len(),
            header.line
        ));
    }

    let columns = name_columns(header, body, &mut notes);
    notes.extend(doubts::about(header, body, &columns));
    let row = |record: &Record| {
        let cell = |index: usize| record.cells.get(index).map_or("", String::as_str);
        columns.iter().map(|(index, name)| (name.clone(), cell(*index).into())).collect()
    };
    let rows = body.iter().map(row).collect();
    Ok(Table { columns: columns.into_iter().map(|(_, name)| name).collect(), rows, notes })
}

/// Titles and export details begin at the left, and fill at most half of the table's width.
fn header_position(records: &[Record]) -> usize {
    let Some((_, width)) = cells::usual_width(records) else { return 0 };
    let is_whole = |record: &&Record| record.cells.len() == width;
    let fullest = records.iter().filter(is_whole).map(|record| record.filled().count()).max().unwrap_or(0);
    let is_title = |record: &Record| {
        record.cells[0].starts_with("# ") || (!record.cells[0].is_empty() && record.filled().count() * 2 <= fullest)
    };
    // A header that merely has blanks, or lacks a name, must not give way to the data below it.
    let is_header = |record: &Record| is_whole(&record) && !record.filled().any(doubts::is_figure);
    let position = records.iter().take(MOST_LINES_ABOVE).position(|record| !is_title(record));
    position.filter(|position| is_header(&records[*position])).unwrap_or(0)
}

/// Each column's place and a name of its own. One with neither a name nor a value is no column.
fn name_columns(header: &Record, body: &[Record], notes: &mut Vec<String>) -> Vec<(usize, String)> {
    let written: HashSet<&str> = header.filled().collect();
    let mut columns: Vec<(usize, String)> = Vec::new();
    for (index, own) in header.cells.iter().map(|cell| cell.trim()).enumerate() {
        if own.is_empty() && body.iter().all(|record| record.cells.get(index).is_none_or(String::is_empty)) {
            continue;
        }
        let stem = if own.is_empty() { format!("column_{}", index + 1) } else { own.into() };
        let mut name = stem.clone();
        let mut copy = 1;
        while columns.iter().any(|(_, taken)| *taken == name) || (name != own && written.contains(name.as_str())) {
            copy += 1;
            name = format!("{stem}_{copy}");
        }
        if name != own {
            let cause = if own.is_empty() { "has no name" } else { "repeats a name" };
            notes.push(format!("Column {} {cause}, and is called `{name}` here.", index + 1));
        }
        columns.push((index, name));
    }
    columns
}
