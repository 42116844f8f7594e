//! Reads what a spreadsheet saved as rows. Cells stay text.

use tables::cells::Delimited;
use tables::grid::Record;
use tables::layout::Layout;

use crate::doubts;
use crate::table::Table;

pub fn read(text: &str) -> Result<Table, String> {
    let mut notes = Vec::new();
    let grid = Delimited::new(text, &mut notes).split()?;
    let mut layout = Layout::find(&grid)?;
    notes.append(&mut layout.notes);
    notes.extend(doubts::about(&layout));
    let row = |record: Record| {
        layout.columns.iter().map(|column| (column.name.clone(), record.text(column.index).into())).collect()
    };
    let rows = layout.body().map(row).collect();
    Ok(Table { columns: layout.columns.into_iter().map(|column| column.name).collect(), rows, notes })
}
