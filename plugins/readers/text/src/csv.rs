//! Reads delimited text as rows.

use decoding::Decoded;
use document::rows::{self, MOST_COLUMNS, TooLarge};
use document::{Document, notes, text};
use tables::cells::{Delimited, SEPARATORS};
use tables::layout::Layout;

use crate::columns::Reading;

/// Room for the row that passes the limit.
const SLACK: usize = 1 << 20;

/// With `as_written`, no column is read as numbers.
pub fn read(file: Decoded, as_written: bool) -> Result<Document, String> {
    let Decoded { text, mut notes } = file;
    let text = decoding::tidy(text);
    if text.lines().any(is_too_wide) {
        notes.push("It is too wide for rows, and is given as text. Read it with Python's csv module.".into());
        return text::document(&text, notes);
    }
    let delimited = if is_one_column_of_decimals(&text) {
        notes.push("It was read as one column, whose commas mark decimals.".into());
        Delimited::separated_by(&text, ';')
    } else {
        Delimited::new(&text, &mut notes)
    };
    let separator = delimited.separator();
    if !is_clearly_too_large(delimited.clone())
        && let Ok(value) = as_rows(delimited, as_written, &mut notes)?
    {
        return Ok(Document { value, notes: notes::fewer(notes) });
    }
    let call = format!("csv.DictReader(io.StringIO(text), delimiter={separator:?})");
    notes.push(format!("It is too large for rows, and is given as text. Read it with Python's csv module: `{call}`."));
    text::document(&text, notes)
}

/// A spreadsheet that separates by semicolons writes none for a single column, and does not quote `1,50`.
fn is_one_column_of_decimals(text: &str) -> bool {
    let is_in_number = |letter: char| letter.is_ascii_digit() || "-., ".contains(letter);
    let is_number = |line: &str| line.chars().all(is_in_number) && line.matches(',').count() < 2;
    let (header, body) = text.split_once('\n').unwrap_or_default();
    !header.contains(SEPARATORS) && body.contains(',') && body.lines().all(is_number)
}

fn is_too_wide(line: &str) -> bool {
    line.len() > MOST_COLUMNS && SEPARATORS.iter().any(|separator| line.matches(*separator).count() >= MOST_COLUMNS)
}

/// Adds up about the least that the rows could take, without keeping any.
fn is_clearly_too_large(mut delimited: Delimited) -> bool {
    let sample = delimited.clone().sample();
    let Ok(layout) = Layout::find(&sample) else { return false };
    let keys: usize = layout.columns.iter().map(|column| column.name.len() + r#""":,"#.len()).sum();
    let mut total = 0;
    while !delimited.is_finished() && total <= rows::MOST_BYTES {
        let mut values = 0;
        if delimited.next_record(|_, cell| values += least_length(cell)).is_err() {
            return false;
        }
        if values > 0 {
            total += keys + values + "{}".len();
        }
    }
    total > rows::MOST_BYTES
}

fn least_length(cell: &str) -> usize {
    let is_surely_text = cell.starts_with(char::is_alphabetic);
    cell.len() + if is_surely_text { r#""""#.len() } else { 0 }
}

fn as_rows(
    delimited: Delimited,
    as_written: bool,
    notes: &mut Vec<String>,
) -> Result<Result<String, TooLarge>, String> {
    let grid = delimited.split()?;
    if grid.is_empty() {
        return Err("all of its cells are empty. Check that it was saved, and attach it again".into());
    }
    let layout = Layout::find(&grid)?;
    let mut doubts = rows::doubts(&layout);
    let reading = |column| if as_written { Reading::Text } else { Reading::of(&layout, column, &mut doubts) };
    let readings: Vec<_> = layout.columns.iter().map(reading).collect();
    // Pages that are never written cost nothing, and a buffer that never moves leaves no copies behind.
    let mut json = String::with_capacity(rows::MOST_BYTES + SLACK);
    if let Err(too_large) = rows::write(&mut json, &layout, |place, cell| readings[place].json(cell.text).into()) {
        return Ok(Err(too_large));
    }
    notes.extend(doubts);
    notes.extend(layout.notes);
    Ok(Ok(json))
}
