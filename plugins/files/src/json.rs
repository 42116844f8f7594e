//! Reads JSON and JSON Lines as rows. Values keep their types.

use std::collections::HashSet;

use serde_json::{Deserializer, Value};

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

/// Parsing keeps only the last of a repeated key, and rounds long numbers. This takes valid JSON, refuses the first,
/// and quotes the second.
fn without_loss(text: &str, notes: &mut Vec<String>) -> Result<String, String> {
    let mut kept = String::new();
    let mut rest = text;
    let mut objects: Vec<HashSet<&str>> = Vec::new();
    let mut first_long = None;
    while let Some(first) = rest.chars().next() {
        let is_number = first == '-' || first.is_ascii_digit();
        let length = match first {
            '"' => string_length(rest),
            _ if is_number => rest.find(|next| !"0123456789+-.eE".contains(next)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        let is_key = first == '"' && rest.trim_start().starts_with(':');
        if is_key && objects.last_mut().is_some_and(|keys| !keys.insert(token)) {
            return Err(format!("an object has the key {token} twice, on line {}", kept.matches('\n').count() + 1));
        }
        match first {
            '{' => objects.push(HashSet::new()),
            '}' => drop(objects.pop()),
            _ => {}
        }
        if is_number && would_round(token) {
            first_long.get_or_insert(token);
            kept.extend(["\"", token, "\""]);
        } else {
            kept.push_str(token);
        }
    }
    notes
        .extend(first_long.map(|long| format!("Numbers too long to hold exactly, such as {long}, are given as text.")));
    Ok(kept)
}

fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    let closes = |byte| {
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    };
    text.bytes().skip(1).position(closes).map_or(text.len(), |position| position + 2)
}

fn would_round(number: &str) -> bool {
    let digits = |number: &str| {
        let digits: String = number.chars().take_while(|next| !"eE".contains(*next)).collect();
        digits.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    number.parse::<i64>().is_err()
        && number.parse::<f64>().is_ok_and(|nearest| digits(&format!("{nearest:e}")) != digits(number))
}
