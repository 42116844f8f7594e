//! Reads an Excel workbook cell by cell, so that a far-off cell costs no more than a near one.

use std::io::Cursor;

use calamine::{DataRef, Reader, Xlsx, XlsxError};
use document::{Document, rows};

use crate::sheet::Sheet;
use crate::workbook::read_excel;
use crate::xml::DAMAGED;

pub fn read(content: &[u8]) -> Result<Document, String> {
    let mut file = Xlsx::new(Cursor::new(content)).map_err(damaged)?;
    let sheets = file.sheets_metadata().to_vec();
    read_excel(sheets, |name| read_sheet(&mut file, name))
}

fn read_sheet(file: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Result<Sheet, String> {
    let is_1904 = file.has_1904_epoch();
    let mut cells = file.worksheet_cells_reader(name).map_err(damaged)?;
    let mut sheet = Sheet::default();
    let mut has_zero_result = false;
    let mut has_other_result = false;
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
        let (row, column) = cell.pos;
        if column as usize >= rows::MOST_COLUMNS {
            return Err(DAMAGED.into());
        }
        let position = (row as usize, column as usize);
        match cell.value {
            _ if cell.formula.is_none() => {}
            DataRef::Empty => sheet.add_uncomputed_formula(position),
            DataRef::Float(0.0) => has_zero_result = true,
            _ => has_other_result = true,
        }
        sheet.add_excel(position, &cell.value, is_1904)?;
    }
    drop(cells);
    sheet.add_merged_in_excel(file.merge_cells_by_sheet_name(name).map_err(damaged)?);
    // Some libraries compute nothing, and save 0 for every formula.
    sheet.has_only_zero_results = has_zero_result && !has_other_result;
    Ok(sheet)
}

fn damaged(_: XlsxError) -> &'static str {
    DAMAGED
}
