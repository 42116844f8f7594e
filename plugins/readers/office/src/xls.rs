//! Reads a workbook in Excel's old format.

use std::io::Cursor;

use calamine::{Data, DataRef, Reader, Xls, XlsError};
use document::{Document, LOCKED};

use crate::sheet::Sheet;
use crate::workbook::read_excel;
use crate::xml::DAMAGED;

pub fn read(content: &[u8]) -> Result<Document, String> {
    let mut file = Xls::new(Cursor::new(content)).map_err(cause)?;
    let sheets = file.sheets_metadata().to_vec();
    read_excel(sheets, |name| read_sheet(&mut file, name))
}

fn read_sheet(file: &mut Xls<Cursor<&[u8]>>, name: &str) -> Result<Sheet, String> {
    let range = file.worksheet_range(name).map_err(cause)?;
    let (top, left) = range.start().unwrap_or_default();
    let mut sheet = Sheet::default();
    for (row, column, value) in range.used_cells() {
        let position = (top as usize + row, left as usize + column);
        sheet.add_excel(position, &borrowed(value), file.has_1904_epoch())?;
    }
    sheet.add_merged_in_excel(file.merge_cells_by_sheet_name(name).map_err(cause)?);
    Ok(sheet)
}

fn borrowed(value: &Data) -> DataRef<'_> {
    match value {
        Data::Empty => DataRef::Empty,
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::Bool(truth) => DataRef::Bool(*truth),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => DataRef::SharedString(text),
        Data::DateTime(moment) => DataRef::DateTime(*moment),
        Data::Error(error) => DataRef::Error(error.clone()),
    }
}

fn cause(error: XlsError) -> &'static str {
    if matches!(error, XlsError::Password) { LOCKED } else { DAMAGED }
}
