//! The cells of a sheet. They share one string, and empty ones take no room, so a large or sparse sheet stays small.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Text,
    /// Written as in JSON.
    Number,
    /// `true` or `false`.
    Boolean,
}

/// A cell that is not empty.
#[derive(Clone, Copy, PartialEq)]
pub struct Cell<'a> {
    pub column: usize,
    pub kind: Kind,
    pub text: &'a str,
}

struct StoredCell {
    column: u32,
    text_end: u32,
    kind: Kind,
}

struct StoredRecord {
    line: u32,
    width: u32,
    cells_end: u32,
}

#[derive(Default)]
pub struct Grid {
    text: String,
    cells: Vec<StoredCell>,
    records: Vec<StoredRecord>,
}

impl Grid {
    /// Adds to the record that has not ended yet, from left to right.
    pub fn add_cell(&mut self, column: usize, kind: Kind, text: &str) {
        if !text.is_empty() {
            self.text.push_str(text);
            self.cells.push(StoredCell { column: column as u32, text_end: self.text.len() as u32, kind });
        }
    }

    /// A blank record is dropped.
    pub fn end_record(&mut self, line: usize, width: usize) {
        let first_cell = self.first_cell(self.len());
        let text_start = self.text_start(first_cell);
        if self.text[text_start..].trim().is_empty() {
            self.text.truncate(text_start);
            self.cells.truncate(first_cell);
        } else {
            let cells_end = self.cells.len() as u32;
            self.records.push(StoredRecord { line: line as u32, width: width as u32, cells_end });
        }
    }

    /// Makes every record span the columns from the first that is used to the last, as saving a sheet as CSV does.
    pub fn square(&mut self) {
        let first = self.cells.iter().map(|cell| cell.column).min().unwrap_or(0);
        let last = self.cells.iter().map(|cell| cell.column).max().unwrap_or(0);
        self.cells.iter_mut().for_each(|cell| cell.column -= first);
        self.records.iter_mut().for_each(|record| record.width = last - first + 1);
    }

    /// The number of records.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn record(&self, index: usize) -> Record<'_> {
        Record { grid: self, index }
    }

    pub(crate) fn records_from(&self, first: usize) -> impl ExactSizeIterator<Item = Record<'_>> + Clone {
        (first..self.len()).map(|index| self.record(index))
    }

    /// The commonest width above one, after the number of records that have it.
    pub(crate) fn usual_width(&self) -> Option<(usize, usize)> {
        let mut counts = BTreeMap::new();
        for record in self.records.iter().filter(|record| record.width > 1) {
            *counts.entry(record.width as usize).or_insert(0) += 1;
        }
        counts.into_iter().map(|(width, count)| (count, width)).max()
    }

    fn first_cell(&self, record: usize) -> usize {
        record.checked_sub(1).map_or(0, |before| self.records[before].cells_end as usize)
    }

    fn text_start(&self, cell: usize) -> usize {
        cell.checked_sub(1).map_or(0, |before| self.cells[before].text_end as usize)
    }

    fn cell(&self, index: usize) -> Cell<'_> {
        let StoredCell { column, text_end, kind } = self.cells[index];
        Cell { column: column as usize, kind, text: &self.text[self.text_start(index)..text_end as usize] }
    }
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    grid: &'a Grid,
    index: usize,
}

impl<'a> Record<'a> {
    /// Its line in a text, or its row in a sheet, from 1.
    pub fn line(self) -> usize {
        self.grid.records[self.index].line as usize
    }

    /// Empty cells count too.
    pub fn width(self) -> usize {
        self.grid.records[self.index].width as usize
    }

    pub fn cells(self) -> impl Iterator<Item = Cell<'a>> {
        let indices = self.grid.first_cell(self.index)..self.grid.first_cell(self.index + 1);
        indices.map(|index| self.grid.cell(index))
    }

    pub fn cell(self, column: usize) -> Option<Cell<'a>> {
        let first = self.grid.first_cell(self.index);
        let cells = &self.grid.cells[first..self.grid.first_cell(self.index + 1)];
        let offset = cells.binary_search_by_key(&column, |cell| cell.column as usize).ok()?;
        Some(self.grid.cell(first + offset))
    }

    pub fn text(self, column: usize) -> &'a str {
        self.cell(column).map_or("", |cell| cell.text)
    }

    pub fn filled(self) -> impl Iterator<Item = &'a str> {
        self.cells().map(|cell| cell.text.trim()).filter(|text| !text.is_empty())
    }
}

impl PartialEq for Record<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.width() == other.width() && self.cells().eq(other.cells())
    }
}
