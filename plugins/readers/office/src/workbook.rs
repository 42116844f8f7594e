//! Turns sheets into rows, one sheet at a time.

use calamine::{SheetType, SheetVisible};
use document::notes::{self, quote};
use document::{Document, rows};
use tables::grid::Kind;
use tables::layout::{Column, Layout};

use crate::sheet::Sheet;

/// The visible sheets among those that an Excel file lists. `read_sheet` is given the name of each.
pub fn read_excel(
    sheets: Vec<calamine::Sheet>,
    mut read_sheet: impl FnMut(&str) -> Result<Sheet, String>,
) -> Result<Document, String> {
    let mut workbook = Workbook::default();
    for listed in sheets {
        if listed.visible != SheetVisible::Visible {
            workbook.leave_out_hidden(&listed.name);
        } else if listed.typ == SheetType::WorkSheet {
            workbook.add(&listed.name, read_sheet(&listed.name)?)?;
        }
    }
    workbook.finish()
}

#[derive(Default)]
pub struct Workbook {
    /// A dict of the sheets with data, not yet closed.
    json: String,
    /// Where the first sheet's rows begin in it.
    first_rows: usize,
    sheets_with_data: usize,
    /// Each after the name of its sheet.
    notes: Vec<(String, String)>,
    hidden: Vec<String>,
}

impl Workbook {
    pub fn add(&mut self, name: &str, sheet: Sheet) -> Result<(), String> {
        let (grid, mut notes) = sheet.finish();
        if !grid.is_empty() {
            let layout = Layout::find(&grid)?;
            self.json.extend([if self.json.is_empty() { "{" } else { "," }, &rows::string(name), ":"]);
            if self.sheets_with_data == 0 {
                self.first_rows = self.json.len();
            }
            self.sheets_with_data += 1;
            rows::write(&mut self.json, &layout, |_, cell| rows::value(cell)).map_err(|_| rows::too_large())?;
            notes.extend(rows::doubts(&layout));
            notes.extend(layout.columns.iter().filter_map(|column| about_text_among_numbers(&layout, column)));
            notes.extend(layout.notes);
        }
        self.notes.extend(notes.into_iter().map(|note| (quote(name), note)));
        Ok(())
    }

    /// Its sender does not see it, and may not know that it is there.
    pub fn leave_out_hidden(&mut self, name: &str) {
        self.hidden.push(quote(name));
    }

    pub fn finish(self) -> Result<Document, String> {
        let mut value = self.json;
        match self.sheets_with_data {
            0 if !self.notes.is_empty() => {
                return Err("its formulas have no saved results. Open it in a spreadsheet, and save it".into());
            }
            0 if !self.hidden.is_empty() => return Err("its visible sheets are empty. Unhide those to be read".into()),
            0 => return Err("its sheets are empty. Check that it was saved, and attach it again".into()),
            1 => drop(value.drain(..self.first_rows)),
            _ => value.push('}'),
        }
        let mut notes = Vec::new();
        if !self.hidden.is_empty() {
            notes.push(format!("Hidden sheets were left out: {}.", notes::list(&self.hidden)));
        }
        for (sheet, note) in self.notes {
            notes.push(if self.sheets_with_data == 1 { note } else { format!("Sheet {sheet}: {note}") });
        }
        Ok(Document { value, notes: notes::fewer(notes) })
    }
}

fn about_text_among_numbers(layout: &Layout, column: &Column) -> Option<String> {
    let mut cells = layout.body().filter_map(|record| record.cell(column.index));
    cells.clone().find(|cell| cell.kind == Kind::Number)?;
    let text = cells.find(|cell| cell.kind == Kind::Text)?.text;
    Some(format!("{} has both numbers and text, such as {}.", quote(&column.name), quote(text)))
}
