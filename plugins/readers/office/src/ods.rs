//! Reads an OpenDocument spreadsheet. The format says how often a row or cell repeats, and calamine lays out every
//! repeat and the gaps between them, so a tiny file could fill the memory. Here only filled cells take room.

use std::collections::HashSet;

use document::{Document, LOCKED, rows};
use tables::grid::Kind;

use crate::dates;
use crate::package::{Package, SWOLLEN};
use crate::sheet::{Position, Sheet};
use crate::workbook::Workbook;
use crate::xml::{Attributes, DAMAGED, Next, Node};

const MANIFEST: &str = "META-INF/manifest.xml";
const ROWS: usize = 1 << 24;
/// Of filled cells that are only repeats, in a workbook.
const MOST_REPEATS: usize = 1 << 20;
const MOST_SPACES: usize = 100;

pub fn read(package: &mut Package) -> Result<Document, String> {
    if package.has(MANIFEST) {
        package.walk(MANIFEST, &mut |node| match node {
            Node::Open("encryption-data", _) => Err(LOCKED.into()),
            _ => Ok(Next::Continue),
        })?;
    }
    let mut reader = Reader::default();
    package.walk("content.xml", &mut |node| match node {
        Node::Open(name, attributes) => Ok(reader.open(name, &attributes)),
        Node::Close(name) => reader.close(name).map(|()| Next::Continue),
        Node::Text(text) => reader.words(text).map(|()| Next::Continue),
    })?;
    reader.workbook.finish()
}

#[derive(Default)]
enum Value {
    /// Whatever the cell shows.
    #[default]
    Shown,
    Error,
    Number(f64),
    Other(Kind, String),
}

#[derive(Default)]
struct Cell {
    column: usize,
    repeats: usize,
    value: Value,
    shown: String,
    is_uncomputed: bool,
}

#[derive(Default)]
struct Reader {
    workbook: Workbook,
    style: String,
    hiding_styles: HashSet<String>,
    name: String,
    sheet: Sheet,
    row: usize,
    row_repeats: usize,
    /// The cells of the row so far that hold something.
    filled: Vec<Cell>,
    cell: Cell,
    in_paragraph: bool,
    repeats: usize,
}

impl Reader {
    fn open(&mut self, name: &str, attributes: &Attributes) -> Next {
        match name {
            // Comments and drawings have paragraphs of their own.
            "annotation" | "shapes" | "frame" | "custom-shape" | "tracked-changes" | "dde-links" => return Next::Skip,
            "style" => self.style = attributes.get("name").unwrap_or_default(),
            "table-properties" if attributes.get("display").as_deref() == Some("false") => {
                self.hiding_styles.insert(self.style.clone());
            }
            "table" => {
                self.name = attributes.get("name").unwrap_or_default();
                self.row = 0;
                if attributes.get("style-name").is_some_and(|style| self.hiding_styles.contains(&style)) {
                    self.workbook.leave_out_hidden(&self.name);
                    return Next::Skip;
                }
            }
            "table-row" => {
                self.row_repeats = repeats(attributes, "number-rows-repeated");
                self.cell = Cell::default();
            }
            "table-cell" | "covered-table-cell" => {
                self.cell.repeats = repeats(attributes, "number-columns-repeated");
                if repeats(attributes, "number-rows-spanned") > 1 {
                    self.sheet.add_merged((self.row.min(ROWS), self.cell.column));
                }
                self.cell.value = value(attributes).unwrap_or_default();
                self.cell.is_uncomputed = attributes.get("formula").is_some() && attributes.get("value-type").is_none();
            }
            "p" => {
                self.in_paragraph = true;
                self.cell.is_uncomputed = false;
                self.cell.shown.extend((!self.cell.shown.is_empty()).then_some('\n'));
            }
            "s" => self.cell.shown.push_str(&" ".repeat(repeats(attributes, "c").min(MOST_SPACES))),
            "tab" => self.cell.shown.push('\t'),
            "line-break" => self.cell.shown.push('\n'),
            _ => {}
        }
        Next::Continue
    }

    fn words(&mut self, words: &str) -> Result<(), String> {
        if self.in_paragraph {
            self.cell.shown.push_str(words);
        }
        if self.cell.shown.len() > rows::MOST_BYTES { Err(rows::too_large()) } else { Ok(()) }
    }

    fn close(&mut self, name: &str) -> Result<(), String> {
        match name {
            "p" => self.in_paragraph = false,
            "table-cell" | "covered-table-cell" => {
                let column = self.cell.column.saturating_add(self.cell.repeats);
                let cell = std::mem::replace(&mut self.cell, Cell { column, ..Cell::default() });
                if cell.shown.is_empty() && matches!(cell.value, Value::Shown) {
                    if cell.is_uncomputed {
                        self.sheet.add_uncomputed_formula((self.row.min(ROWS), cell.column));
                    }
                } else if column > rows::MOST_COLUMNS {
                    return Err(SWOLLEN.into());
                } else {
                    self.filled.push(cell);
                }
            }
            "table-row" => self.close_row()?,
            "table" => self.workbook.add(&self.name, std::mem::take(&mut self.sheet))?,
            _ => {}
        }
        Ok(())
    }

    fn close_row(&mut self) -> Result<(), String> {
        let rows = self.row..self.row.saturating_add(self.row_repeats);
        self.row = rows.end;
        let filled = std::mem::take(&mut self.filled);
        if filled.is_empty() {
            return Ok(());
        }
        let width: usize = filled.iter().map(|cell| cell.repeats).sum();
        self.repeats = self.repeats.saturating_add(width.saturating_mul(self.row_repeats) - filled.len());
        if self.repeats > MOST_REPEATS {
            return Err(SWOLLEN.into());
        }
        if rows.end > ROWS {
            return Err(DAMAGED.into());
        }
        for row in rows {
            for cell in &filled {
                (cell.column..cell.column + cell.repeats).try_for_each(|column| self.add((row, column), cell))?;
            }
        }
        Ok(())
    }

    fn add(&mut self, position: Position, cell: &Cell) -> Result<(), String> {
        match &cell.value {
            Value::Shown => self.sheet.add(position, Kind::Text, &cell.shown),
            Value::Error => self.sheet.add_error(position, &cell.shown),
            Value::Number(number) => self.sheet.add_number(position, *number),
            Value::Other(kind, text) => self.sheet.add(position, *kind, text),
        }
    }
}

fn repeats(attributes: &Attributes, name: &str) -> usize {
    attributes.get(name).map_or(1, |count| count.parse().unwrap_or(usize::MAX).max(1))
}

fn value(attributes: &Attributes) -> Option<Value> {
    // LibreOffice marks an error in a second attribute, which differs from the standard one only by its prefix.
    if attributes.find(|key| key == "calcext:value-type").as_deref() == Some("error") {
        return Some(Value::Error);
    }
    Some(match attributes.get("value-type")?.as_str() {
        "float" | "percentage" | "currency" => Value::Number(attributes.get("value")?.parse().ok()?),
        "boolean" => Value::Other(Kind::Boolean, (attributes.get("boolean-value")? == "true").to_string()),
        "date" => Value::Other(Kind::Text, dates::without_midnight(&attributes.get("date-value")?).into()),
        "time" => Value::Other(Kind::Text, dates::from_iso_duration(&attributes.get("time-value")?)?),
        _ => Value::Shown,
    })
}
