use serde_json::{Value, json};

use super::*;

fn read(name: &str, content: impl AsRef<[u8]>) -> Result<(Value, Vec<String>), String> {
    let document = Reader::read(name.into(), String::new(), content.as_ref().into())?;
    Ok((serde_json::from_str(&document.value).unwrap(), document.notes))
}

fn column(cells: &[&str]) -> (Value, Vec<String>) {
    let lines: String = cells.iter().map(|cell| format!("tea\t{cell}\n")).collect();
    let (rows, notes) = read("sales.tsv", format!("item\tamount\n{lines}")).unwrap();
    (rows.as_array().unwrap().iter().map(|row| row["amount"].clone()).collect(), notes)
}

#[test]
fn a_column_of_numbers_can_be_summed_and_its_empty_cells_are_null() {
    assert_eq!(column(&["12", "", "-0.5", "1.5e3", ".25"]), (json!([12, null, -0.5, 1500.0, 0.25]), vec![]));
}

#[test]
fn one_cell_settles_how_its_column_marks_decimals() {
    assert_eq!(column(&["1.234", "2,5"]).0, json!([1234, 2.5]));
    assert_eq!(column(&["1,234", "2.5"]).0, json!([1234, 2.5]));
    assert_eq!(column(&["1.234", "0.125"]).0, json!([1.234, 0.125]));
    assert_eq!(column(&["1\u{a0}234,50", "−7"]).0, json!([1234.5, -7]));
    assert_eq!(column(&["42,10-", "3"]).0, json!([-42.1, 3]));
    assert_eq!(column(&["12,34,567", "1'000"]).0, json!([1_234_567, 1000]));
}

#[test]
fn a_number_with_two_readings_stays_text_and_a_note_gives_both() {
    let (cells, notes) = column(&["1.234", "56"]);
    assert_eq!(cells, json!(["1.234", "56"]));
    assert_eq!(notes, ["`amount` is text: `1.234` may mean 1.234 or 1234."]);
}

#[test]
fn codes_stay_text() {
    for code in ["007", "+4712345678", "12345678901234567890", "4111111111111111", "12E3", "10.0.0.1", "2026-01-02"] {
        assert_eq!(column(&[code, "12"]).0, json!([code, "12"]));
    }
}

#[test]
fn network_addresses_stay_text() {
    assert_eq!(column(&["192.168.100.200"]).0, json!(["192.168.100.200"]));
}

#[test]
fn a_single_column_may_have_decimal_commas() {
    let (rows, _) = read("one.csv", "amount\n1,50\n2\n-3,25\n4,5\n").unwrap();
    assert_eq!(rows, json!([{"amount": 1.5}, {"amount": 2}, {"amount": -3.25}, {"amount": 4.5}]));
}

#[test]
fn a_page_keeps_figures_apart_and_cells_under_their_headers() {
    let table = "<tr><td rowspan=2>N<td>Q1<td>1<tr><td>Q2<td>2<tr><td colspan=2>All<td>3";
    let (text, _) = read("page.html", format!("<p><del>50</del><ins>40</ins><table>{table}</table>")).unwrap();
    assert_eq!(text, "~~50~~40\n\nN | Q1 | 1\n| Q2 | 2\nAll | | 3");
}

#[test]
fn a_word_among_numbers_is_named() {
    assert_eq!(column(&["1", "n/a", "3"]).1, ["`amount` is text: `n/a` is not a plain number."]);
}

#[test]
fn amounts_are_numbers_only_if_they_are_in_one_currency() {
    assert_eq!(column(&["$1,200.50", "($3.00)"]), (json!([1200.5, -3.0]), vec!["`amount` is in $.".into()]));
    assert_eq!(column(&["$1", "2 €"]).0, json!(["$1", "2 €"]));
}

#[test]
fn a_note_says_what_is_known_of_the_order_in_dates() {
    assert!(column(&["01/02/2026"]).1[0].ends_with("may have the day or the month first."));
    assert!(column(&["01/02/2026", "13/02/2026"]).1[0].ends_with("have the day first."));
}

#[test]
fn a_title_is_left_out_and_a_total_is_pointed_out() {
    let (rows, notes) = read("sales.csv", "Sales;\r\nitem;amount\r\ntea;2\r\nTotal;2\r\n").unwrap();
    assert_eq!(rows, json!([{"item": "tea", "amount": 2}, {"item": "Total", "amount": 2}]));
    assert!(notes[0].contains("total (index 1)"));
    assert!(notes[1].contains("`Sales`"));
}

#[test]
fn a_table_too_large_for_rows_is_given_as_text() {
    let csv = format!("{},b\n{}", "a".repeat(1000), "1,2\n".repeat(20_000));
    let (value, notes) = read("large.csv", &csv).unwrap();
    assert_eq!(value, csv);
    assert!(notes[0].contains("csv module"));
}

#[test]
fn a_table_wider_than_a_spreadsheet_is_given_as_text() {
    let (value, notes) = read("wide.csv", "a,".repeat(20_000)).unwrap();
    assert!(value.is_string());
    assert!(notes[0].contains("too wide"));
}

#[test]
fn a_media_type_tells_the_format_when_the_name_does_not() {
    let document = Reader::read("export".into(), "Text/CSV; charset=utf-8".into(), "a,b\n1,x".into()).unwrap();
    assert_eq!(document.value, r#"[{"a":1,"b":"x"}]"#);
}

#[test]
fn json_lines_become_a_list() {
    assert_eq!(read("log.jsonl", "{\"a\": 1}\r\n\r\n2\n").unwrap().0, json!([{"a": 1}, 2]));
    assert_eq!(read("log.jsonl", "{}").unwrap().0, json!([{}]));
}

#[test]
fn a_json_number_is_never_rounded() {
    let (value, notes) = read("ids.json", "[12345678901234567890123, 0.1]").unwrap();
    assert_eq!(value, json!(["12345678901234567890123", 0.1]));
    assert_eq!(notes.len(), 1);
}

#[test]
fn json_that_would_not_survive_parsing_is_given_as_text() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(read("data.json", nested(100)).unwrap().0.is_array());
    for json in ["{\"a\": 1,}", "{\"a\": 1, \"a\": 2}", "\"\\ud800\"", "1e999", &nested(101), &nested(100_000)] {
        let (value, notes) = read("data.json", json).unwrap();
        assert_eq!(value, json);
        assert!(notes[0].starts_with("It is given as text"));
    }
}

#[test]
fn a_row_of_an_html_table_stays_on_one_line() {
    let page = "<title>Shop</title><h2>Prices</h2><table><tr><td><p>tea</p></td><td><p>2</p></td><tr><td>jam<td>3";
    assert_eq!(read("page.html", page).unwrap().0, "Shop\n\n## Prices\n\ntea | 2\njam | 3");
}

#[test]
fn text_loses_its_byte_order_mark_and_carriage_returns() {
    assert_eq!(read("notes.txt", "\u{feff}one\r\ntwo\rthree\r\r\n").unwrap().0, "one\ntwo\nthree\n\n");
}

#[test]
fn binary_and_empty_files_are_refused() {
    for name in ["a.txt", "a.csv", "a.json", "a.html"] {
        assert_eq!(read(name, b"\x7fELF\0\0\xff").unwrap_err(), NOT_TEXT);
        assert!(read(name, " \n").unwrap_err().starts_with("it is empty"));
    }
}
