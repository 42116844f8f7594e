use std::io::Write;

use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;
use crate::package::SWOLLEN;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../../tests/fixtures/attachments/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(content: Vec<u8>) -> Result<(Value, Vec<String>), String> {
    let document = Reader::read(String::new(), String::new(), content)?;
    Ok((serde_json::from_str(&document.value).unwrap(), document.notes))
}

fn archive(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(content.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// A fixture with one part replaced, which then comes last.
fn edited(name: &str, part: &str, content: &str) -> Vec<u8> {
    let mut original = zip::ZipArchive::new(Cursor::new(fixture(name))).unwrap();
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let replaced = original.index_for_name(part);
    for index in (0..original.len()).filter(|index| Some(*index) != replaced) {
        writer.raw_copy_file(original.by_index_raw(index).unwrap()).unwrap();
    }
    writer.start_file(part, SimpleFileOptions::default()).unwrap();
    writer.write_all(content.as_bytes()).unwrap();
    writer.finish().unwrap().into_inner()
}

fn xlsx(rows: &str) -> Vec<u8> {
    let header = r#"<row><c t="inlineStr"><is><t>amount</t></is></c></row>"#;
    let sheet = format!("<worksheet><sheetData>{header}{rows}</sheetData></worksheet>");
    edited("sales.xlsx", "xl/worksheets/sheet1.xml", &sheet)
}

fn ods(rows: &str) -> Vec<u8> {
    let header = "<table-row><table-cell><p>amount</p></table-cell></table-row>";
    edited("messy.ods", "content.xml", &format!(r#"<table name="Sales">{header}{rows}</table>"#))
}

fn docx(body: &str, numbering: &str) -> Vec<u8> {
    let link = |kind, target| format!(r#"<Relationship Id="{kind}" Type="/{kind}" Target="{target}"/>"#);
    archive(&[
        ("_rels/.rels", &link("officeDocument", "main.xml")),
        ("_rels/main.xml.rels", &link("numbering", "/lists.xml")),
        ("lists.xml", numbering),
        ("main.xml", &format!("<document>{body}</document>")),
    ])
}

#[test]
fn one_sheet_gives_its_rows() {
    let (rows, notes) = read(fixture("sales.xlsx")).unwrap();
    assert_eq!(rows[0], json!({"region": "North", "item": "Green tea", "amount": 450}));
    assert_eq!(rows[2]["amount"], 42.5);
    assert!(notes.is_empty());
}

#[test]
fn several_sheets_give_their_rows_by_name() {
    let (sheets, _) = read(fixture("orders.xlsx")).unwrap();
    assert_eq!(sheets["Orders"][0], json!({"order": "007", "date": "2026-01-02", "amount": 120, "paid": true}));
    assert_eq!(sheets["Refunds"][0]["date"], "2026-01-09T14:30:00");
}

#[test]
fn an_untidy_sheet_reads_alike_in_every_format() {
    for name in ["messy.xlsx", "messy.xls", "messy.ods"] {
        let (rows, notes) = read(fixture(name)).unwrap();
        assert_eq!(rows[0]["when"], "2026-03-01");
        assert_eq!(rows[0]["t"], "09:30:00");
        assert_eq!(rows[1]["t"], "30:00:00");
        assert_eq!(rows[1]["column_3"], Value::Null);
        assert_eq!(rows[2]["amount"], 3.5);
        assert_eq!(notes[0], "Hidden sheets were left out: `Secret`.");
        assert_eq!(notes[1], "Errors are given as text: `#DIV/0!` in F6.");
        assert!(notes[2].contains("total (index 2)"));
    }
}

#[test]
fn formulas_that_were_never_computed_are_pointed_out() {
    assert!(read(xlsx("<row><c><f>1+1</f></c></row>")).unwrap().1[0].contains("no saved result are null: A2"));
    assert!(read(xlsx("<row><c><f>1+1</f><v>0</v></c></row>")).unwrap().1[0].contains("never have been computed"));
}

#[test]
fn a_cell_in_the_far_corner_adds_one_row_and_one_column() {
    let (rows, _) = read(xlsx(r#"<row r="1048576"><c r="XFD1048576"><v>5</v></c></row>"#)).unwrap();
    assert_eq!(rows, json!([{"amount": null, "column_16384": 5}]));
}

#[test]
fn repeats_are_laid_out_unless_they_are_empty_or_absurd() {
    let repeated = |times: u64, cell| ods(&format!(r#"<table-row number-rows-repeated="{times}">{cell}</table-row>"#));
    let truth = r#"<table-cell value-type="boolean" boolean-value="true"/>"#;
    assert_eq!(read(repeated(2, truth)).unwrap().0, json!([{"amount": true}, {"amount": true}]));
    assert_eq!(read(repeated(1 << 40, "<table-cell/>")).unwrap().0, json!([]));
    assert_eq!(read(repeated(1 << 40, truth)).unwrap_err(), SWOLLEN);
}

#[test]
fn a_word_document_becomes_markdown() {
    let (text, _) = read(fixture("letter.docx")).unwrap();
    let text = text.as_str().unwrap();
    assert!(text.starts_with("# Notice of new prices\n\nDear Ms Solberg,"));
    assert!(text.contains("## What changes\n\n- Delivery is free above 500 EUR.\n- Invoices"));
    assert!(text.contains("| Item | New price |\n| --- | --- |\n| Green tea | 48.00 |"));
    assert!(text.ends_with("[header]\nHarbour Tea Company\n\n[footer]\nQuay 4, Bergen"));
}

#[test]
fn deletions_are_left_out_and_a_text_box_is_read_once() {
    let (text, notes) = read(fixture("tracked.docx")).unwrap();
    assert_eq!(text, "# Terms\n\nPay in sixty days & no later[^1].\n\nIn a box\n\n[^1]: Calendar days.");
    assert!(notes[0].contains("tracked changes"));
}

#[test]
fn clauses_keep_the_numbers_that_word_shows() {
    let numbering = r#"<abstractNum abstractNumId="3">
        <lvl ilvl="0"><start val="4"/><numFmt val="upperRoman"/><lvlText val="%1."/></lvl>
        <lvl ilvl="1"><start val="1"/><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl>
        </abstractNum><num numId="1"><abstractNumId val="3"/></num>"#;
    let item = |level| format!(r#"<p><pPr><ilvl val="{level}"/><numId val="1"/></pPr><t>x</t></p>"#);
    let deleted = r#"<p><pPr><numId val="1"/><rPr><del/></rPr></pPr></p>"#;
    let body = [item(0), item(1), item(1), deleted.into(), item(0), item(1)].concat();
    assert_eq!(read(docx(&body, numbering)).unwrap().0, "IV. x\n  IV(a) x\n  IV(b) x\nV. x\n  V(a) x");
}

#[test]
fn a_merged_cell_leaves_the_others_in_their_columns() {
    let body = r#"<tbl><tr><tc><gridSpan val="2"/><p><t>a|b</t></p></tc><tc><p><t>c</t></p></tc></tr></tbl>"#;
    assert_eq!(read(docx(body, "")).unwrap().0, "| a\\|b |  | c |\n| --- | --- | --- |");
}

#[test]
fn slides_come_in_the_order_of_the_show_with_their_notes() {
    let (text, _) = read(fixture("deck.pptx")).unwrap();
    let text = text.as_str().unwrap();
    assert!(text.contains("[slide 2]\n# Goals\n\n- Open a shop in Tromsø\n"));
    assert!(text.contains("[speaker notes]\nThe lease starts in May.\n\n[slide 3]\n# Budget\n\n| Post | EUR |"));
}

#[test]
fn a_file_that_cannot_be_read_is_told_for_what_it_is() {
    let cause = |content| read(content).unwrap_err();
    assert_eq!(cause(fixture("locked.xlsx")), LOCKED);
    assert_eq!(cause(fixture("letter.docx")[..5000].to_vec()), DAMAGED);
    assert!(cause(docx("<p/>", "")).starts_with("it has no text"));
    assert!(cause(archive(&[("notes.txt", "tea")])).starts_with("it is a zip archive"));
    assert!(cause(archive(&[("mimetype", "application/vnd.oasis.opendocument.text")])).contains("ODT"));
}

#[test]
fn a_zip_bomb_is_refused_whether_or_not_it_declares_its_size() {
    assert_eq!(read(fixture("bomb.docx")).unwrap_err(), SWOLLEN);
    let padding = " ".repeat(1 << 20);
    for mut content in [docx(&format!("<p><t>a</t></p>{padding}"), ""), xlsx(&padding)] {
        let last_entry = content.windows(4).rposition(|window| window == b"PK\x01\x02").unwrap();
        content[last_entry + 24..][..4].copy_from_slice(&100_u32.to_le_bytes());
        assert!([SWOLLEN, DAMAGED].contains(&read(content).unwrap_err().as_str()));
    }
}

#[test]
fn figures_that_are_struck_raised_or_hidden_do_not_join_their_neighbours() {
    let run = |settings: &str, words: &str| format!("<r><rPr>{settings}</rPr><t>{words}</t></r>");
    let runs = [
        run("<strike/>", "5"),
        run("<strike/>", "0"),
        run(r#"<strike val="false"/>"#, "40"),
        run("<vanish/>", "9"),
        run(r#"<vertAlign val="superscript"/>"#, "1"),
    ];
    let (text, notes) = read(docx(&format!("<p>{}</p>", runs.concat()), "")).unwrap();
    assert_eq!((text, notes), (json!("~~50~~40^1"), vec!["Its hidden text was left out.".into()]));
}

#[test]
fn cells_that_are_merged_down_are_noted() {
    let cell = r#"<row r="2"><c r="A2"><v>1</v></c></row>"#;
    let merges = r#"<mergeCells><mergeCell ref="A2:A3"/></mergeCells>"#;
    let sheet = format!("<worksheet><sheetData>{cell}</sheetData>{merges}</worksheet>");
    let spanning = r#"<table-row><table-cell number-rows-spanned="2"><p>N</p></table-cell></table-row>"#;
    for file in [edited("sales.xlsx", "xl/worksheets/sheet1.xml", &sheet), ods(spanning)] {
        assert!(read(file).unwrap().1.concat().contains("merged down from A2"));
    }
}
