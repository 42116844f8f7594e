//! Finds the header in what a spreadsheet saved, and names the columns.

use std::collections::{HashMap, HashSet};

use crate::grid::{Grid, Record};
use crate::signs::is_figure;

const MOST_LINES_ABOVE: usize = 20;

pub struct Column {
    pub index: usize,
    pub name: String,
}

pub struct Layout<'a> {
    grid: &'a Grid,
    header_position: usize,
    pub columns: Vec<Column>,
    /// What was left out or renamed.
    pub notes: Vec<String>,
}

impl<'a> Layout<'a> {
    pub fn find(grid: &'a Grid) -> Result<Self, String> {
        if grid.is_empty() {
            return Err("it is empty".into());
        }
        let header_position = header_position(grid);
        let notes = grid.records_from(0).take(header_position).map(left_out).collect();
        let mut layout = Self { grid, header_position, columns: Vec::new(), notes };
        let header = layout.header();
        let width = header.width();
        if let Some(long) = layout.body().find(|record| record.cells().any(|cell| cell.column >= width)) {
            return Err(format!(
                "line {} has {} cells, but the header on line {} has {width}. Quote any cell that holds the separator",
                long.line(),
                long.width(),
                header.line()
            ));
        }
        layout.name_columns();
        Ok(layout)
    }

    pub fn header(&self) -> Record<'a> {
        self.grid.record(self.header_position)
    }

    pub fn body(&self) -> impl ExactSizeIterator<Item = Record<'a>> + Clone + use<'a> {
        self.grid.records_from(self.header_position + 1)
    }

    /// Whether a record ends before the last column.
    pub fn is_short(&self, record: Record) -> bool {
        self.columns.last().is_some_and(|last| record.width() <= last.index)
    }

    /// Gives each column a name of its own. One with neither a name nor a value is no column.
    fn name_columns(&mut self) {
        let header = self.header();
        let written: HashSet<&str> = header.filled().collect();
        let mut has_values = vec![false; header.width()];
        self.body().flat_map(Record::cells).for_each(|cell| has_values[cell.column] = true);
        let mut taken = HashSet::new();
        let mut copies = HashMap::new();
        for (index, has_values) in has_values.into_iter().enumerate() {
            let own = header.text(index).trim();
            if own.is_empty() && !has_values {
                continue;
            }
            let stem = if own.is_empty() { format!("column_{}", index + 1) } else { own.into() };
            let mut name = stem.clone();
            while taken.contains(&name) || (name != own && written.contains(name.as_str())) {
                let copy = copies.entry(stem.clone()).or_insert(1);
                *copy += 1;
                name = format!("{stem}_{copy}");
            }
            if name != own {
                let cause = if own.is_empty() { "has no name" } else { "repeats a name" };
                self.notes.push(format!("Column {} {cause}, and is called `{name}` here.", index + 1));
            }
            taken.insert(name.clone());
            self.columns.push(Column { index, name });
        }
    }
}

/// Titles and export details begin at the left, and fill at most half of the table's width.
fn header_position(grid: &Grid) -> usize {
    let Some((_, width)) = grid.usual_width() else { return 0 };
    let is_whole = |record: &Record| record.width() == width;
    let fullest = grid.records_from(0).filter(is_whole).map(|record| record.filled().count()).max().unwrap_or(0);
    let is_title = |record: Record| {
        record.text(0).starts_with("# ") || (!record.text(0).is_empty() && record.filled().count() * 2 <= fullest)
    };
    // A header that merely has blanks, or lacks a name, must not give way to the data below it.
    let is_header = |record: Record| is_whole(&record) && !record.filled().any(is_figure);
    let position = grid.records_from(0).take(MOST_LINES_ABOVE).position(|record| !is_title(record));
    position.filter(|position| is_header(grid.record(*position))).unwrap_or(0)
}

fn left_out(record: Record) -> String {
    let text: String = record.filled().collect::<Vec<_>>().join(" ").chars().take(200).collect();
    format!("Line {} was left out, as it seems to be above the header: `{text}`.", record.line())
}
