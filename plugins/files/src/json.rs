//! Reads JSON and JSON Lines as rows. Values keep their types.

use std::collections::HashSet;

use serde_json::{Deserializer, Value};
use tables::json::without_loss;

use crate::table::{Row, Table};

pub fn read(text: &str) -> Result<Table, String> {
    let mut notes = Vec::new();
    // Parsed as written first, so that an error has its true place.
    parse(text)?;
    let mut values = parse(&without_loss(text, &mut notes)?)?;
    if let [only] = values.as_mut_slice() {
        values = items(only.take(), &mut notes);
    }
    let row = |value| match value {
        Value::Object(row) => row,
        other => Row::from_iter([("value".into(), other)]),
    };
    let rows: Vec<Row> = values.into_iter().map(row).collect();
    let mut seen = HashSet::new();
    let columns = rows.iter().flat_map(Row::keys).filter(|key| seen.insert(*key)).cloned().collect();
    Ok(Table { columns, rows, notes })
}

fn parse(text: &str) -> Result<Vec<Value>, String> {
    let values: Result<_, _> = Deserializer::from_str(text).into_iter().collect();
    values.map_err(|error| format!("it is not valid JSON: {error}"))
}

/// Exports often wrap their one list of records in an object.
fn items(value: Value, notes: &mut Vec<String>) -> Vec<Value> {
    let mut object = match value {
        Value::Array(items) => return items,
        Value::Object(object) => object,
        other => return vec![other],
    };
    let holds_records = |value: &Value| value.as_array().is_some_and(|list| list.iter().all(Value::is_object));
    let lists: Vec<String> = object.keys().filter(|key| holds_records(&object[*key])).cloned().collect();
    let [list] = lists.as_slice() else { return vec![object.into()] };
    let records = object.shift_remove(list).unwrap_or_default();
    let others: String = object.keys().map(|key| format!(" `{key}` was left out.")).collect();
    notes.push(format!("The rows are the list under `{list}`.{others}"));
    items(records, notes)
}
