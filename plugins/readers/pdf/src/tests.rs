use super::*;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../../tests/fixtures/attachments/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(content: Vec<u8>) -> Result<(String, Vec<String>), String> {
    let document = Reader::read(String::new(), String::new(), content)?;
    Ok((serde_json::from_str(&document.value).unwrap(), document.notes))
}

/// The text of one page, on which `operators` draw in Helvetica of size 10.
fn drawn(operators: &str) -> String {
    let content = format!("BT /F 10 Tf {operators} ET");
    let pdf = format!(
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n\
         2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj\n\
         3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R\
         /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj\n\
         4 0 obj <</Length {}>> stream\n{content}\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF",
        content.len()
    );
    read(pdf.into_bytes()).unwrap().0
}

fn placed(texts: &[(u32, u32, &str)]) -> String {
    drawn(&texts.iter().map(|(x, y, text)| format!("1 0 0 1 {x} {y} Tm ({text}) Tj ")).collect::<String>())
}

#[test]
fn each_of_several_pages_begins_with_its_number() {
    let (text, notes) = read(fixture("invoice.pdf")).unwrap();
    assert!(text.starts_with("[page 1]\nInvoice 2026-0142\n"));
    assert!(text.contains("Green tea\t10\t450.00\n"));
    assert!(text.contains("\n\n[page 2]\nTotal due: 812.50 EUR\n"));
    assert!(notes.is_empty());
}

#[test]
fn only_a_password_that_is_needed_to_open_a_file_locks_it() {
    assert_eq!(read(fixture("restricted.pdf")), read(fixture("invoice.pdf")));
    assert!(read(fixture("locked.pdf")).unwrap_err().starts_with("it is locked"));
}

#[test]
fn pages_without_text_are_never_passed_over_in_silence() {
    assert!(read(fixture("scanned.pdf")).unwrap_err().contains("OCR"));
    assert_eq!(read(fixture("partly_scanned.pdf")).unwrap().1, ["These pages have no text, and may be scanned: 2."]);
}

#[test]
fn a_file_that_was_cut_short_is_refused() {
    let whole = fixture("invoice.pdf");
    for length in (10..whole.len() - 10).step_by(50) {
        assert_eq!(read(whole[..length].to_vec()).unwrap_err(), DAMAGED);
    }
}

#[test]
fn a_gap_is_a_space_but_kerning_is_not() {
    assert_eq!(drawn("50 700 Td [(W) 80 (a) -30 (it) -280 (here)] TJ"), "Wait here");
}

#[test]
fn columns_of_prose_are_read_one_after_the_other() {
    let left = "This line is in the left column";
    let right = "This line is in the right column";
    let columns = [(50, 700, left), (50, 688, left), (300, 700, right), (300, 688, right)];
    let footer = [(50, 676, "a"), (50, 664, "b"), (50, 652, "c")];
    assert_eq!(placed(&[&columns[..], &footer].concat()), format!("{left}\n{left}\n\n{right}\n{right}\na\nb\nc"));
}

#[test]
fn values_that_are_drawn_last_join_their_labels() {
    let form = [(50, 700, "Net"), (50, 688, "Tax"), (200, 700, "80"), (200, 688, "20")];
    assert_eq!(placed(&form), "Net\t80\nTax\t20");
}

#[test]
fn text_that_is_drawn_twice_to_look_bold_is_read_once() {
    assert_eq!(drawn("50 700 Td (Bill) Tj 0.3 0 Td (Bill) Tj"), "Bill");
}

#[test]
fn the_invisible_text_that_ocr_adds_is_read() {
    assert_eq!(drawn("3 Tr 50 700 Td (Receipt) Tj"), "Receipt");
}

#[test]
fn a_ligature_becomes_its_letters() {
    assert_eq!(drawn("50 700 Td (of\\256ce) Tj"), "office");
}

#[test]
fn an_accent_that_is_drawn_apart_joins_its_letter() {
    assert_eq!(drawn("50 700 Td [(M) -110 (\\310) 444 (oller)] TJ"), "Möller");
}

#[test]
fn hebrew_is_given_in_the_order_of_reading_and_its_numbers_are_not_reversed() {
    let letter = |code| format!("/Span <</ActualText <FEFF{code}>>> BDC (x) Tj EMC ");
    assert_eq!(drawn(&format!("50 700 Td (12 ) Tj {}{}", letter("05D1"), letter("05D0"))), "\u{5d0}\u{5d1} 12");
}
