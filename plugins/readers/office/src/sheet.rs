//! Gathers the cells of one sheet, in whatever format they were stored.

use calamine::{DataRef, Dimensions};
use document::notes::quote;
use document::rows;
use tables::grid::{Grid, Kind};

use crate::dates;
use crate::xml::DAMAGED;

/// Above this, a float no longer holds every whole number.
const EXACT_WHOLES: f64 = (1_u64 << 53) as f64;
/// What a cell takes in JSON at the least, beside its value: `"a":,`.
const LEAST_KEY: usize = 5;

/// A row and a column, from 0.
pub type Position = (usize, usize);

#[derive(Default)]
pub struct Sheet {
    grid: Grid,
    last: Option<Position>,
    least_json: usize,
    errors: Occurrences,
    uncomputed: Occurrences,
    merged: Occurrences,
    pub has_only_zero_results: bool,
}

impl Sheet {
    /// Cells come row by row, from left to right.
    pub fn add(&mut self, position: Position, kind: Kind, text: &str) -> Result<(), String> {
        if text.trim().is_empty() {
            return Ok(());
        }
        if self.last.is_some_and(|last| last >= position) {
            return Err(DAMAGED.into());
        }
        self.least_json += text.len() + LEAST_KEY;
        if self.least_json > rows::MOST_BYTES {
            return Err(rows::too_large());
        }
        if self.last.is_some_and(|(row, _)| row < position.0) {
            self.end_row();
        }
        self.last = Some(position);
        self.grid.add_cell(position.1, kind, text);
        Ok(())
    }

    pub fn add_number(&mut self, position: Position, number: f64) -> Result<(), String> {
        match number {
            _ if !number.is_finite() => self.add_error(position, "#NUM!"),
            _ if number.fract() == 0.0 && number.abs() <= EXACT_WHOLES => {
                self.add(position, Kind::Number, &(number as i64).to_string())
            }
            _ => self.add(position, Kind::Number, &format!("{number:?}")),
        }
    }

    pub fn add_error(&mut self, position: Position, text: &str) -> Result<(), String> {
        self.errors.add(|| format!("{} in {}", quote(text), address(position)));
        self.add(position, Kind::Text, text)
    }

    pub fn add_uncomputed_formula(&mut self, position: Position) {
        self.uncomputed.add(|| address(position));
    }

    /// A cell that covers those below it.
    pub fn add_merged(&mut self, position: Position) {
        self.merged.add(|| address(position));
    }

    pub fn add_merged_in_excel(&mut self, areas: Vec<Dimensions>) {
        for Dimensions { start: (row, column), .. } in areas.into_iter().filter(|area| area.end.0 > area.start.0) {
            self.add_merged((row as usize, column as usize));
        }
    }

    pub fn add_excel(&mut self, position: Position, value: &DataRef, is_1904: bool) -> Result<(), String> {
        match value {
            DataRef::Empty => Ok(()),
            DataRef::Int(number) => self.add(position, Kind::Number, &number.to_string()),
            DataRef::Float(number) => self.add_number(position, *number),
            DataRef::Bool(truth) => self.add(position, Kind::Boolean, &truth.to_string()),
            DataRef::SharedString(text) => self.add(position, Kind::Text, text),
            DataRef::String(text) | DataRef::DurationIso(text) => self.add(position, Kind::Text, text),
            DataRef::DateTimeIso(text) => self.add(position, Kind::Text, dates::without_midnight(text)),
            DataRef::DateTime(moment) => match dates::from_excel(moment, is_1904) {
                Some(text) => self.add(position, Kind::Text, &text),
                None => self.add_number(position, moment.as_f64()),
            },
            DataRef::Error(error) => self.add_error(position, &error.to_string()),
        }
    }

    /// Its cells, and notes on those that hold no true value.
    pub fn finish(mut self) -> (Grid, Vec<String>) {
        self.end_row();
        self.grid.square();
        let uncomputed = self.uncomputed.describe().map(|cells| {
            format!("Formulas with no saved result are null: {cells}. Saving the file in a spreadsheet computes them.")
        });
        let errors = self.errors.describe().map(|cells| format!("Errors are given as text: {cells}."));
        let merged = self.merged.describe().map(|cells| {
            format!("Cells are merged down from {cells}. Only the first row has the value, and the rest have null.")
        });
        let zeros = "Every formula's saved result is 0, so they may never have been computed.";
        let zeros = self.has_only_zero_results.then(|| zeros.into());
        (self.grid, [uncomputed, zeros, merged, errors].into_iter().flatten().collect())
    }

    fn end_row(&mut self) {
        if let Some((row, column)) = self.last {
            self.grid.end_record(row + 1, column + 1);
        }
    }
}

#[derive(Default)]
struct Occurrences {
    first: Option<String>,
    count: usize,
}

impl Occurrences {
    fn add(&mut self, describe: impl FnOnce() -> String) {
        self.first.get_or_insert_with(describe);
        self.count += 1;
    }

    fn describe(self) -> Option<String> {
        let first = self.first?;
        Some(if self.count == 1 { first } else { format!("{first} and {} more", self.count - 1) })
    }
}

/// Such as `B7`.
fn address((row, column): Position) -> String {
    let mut address = (row + 1).to_string();
    let mut rest = Some(column);
    while let Some(column) = rest {
        address.insert(0, char::from(b'A' + (column % 26) as u8));
        rest = (column / 26).checked_sub(1);
    }
    address
}
