//! From what a reader makes of a file to its pages of text.

use std::path::Path;

use serde_json::Value;
use serde_json::value::RawValue;
use terret_core::json::{parse_stored, to_text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Plain,
    /// Its reader gives Markdown.
    Headed,
    Pdf,
    Slides,
    Rows,
}

impl Format {
    /// Other files are left alone, though many are text: a folder may hold keys and settings too.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "txt" | "text" | "rst" | "adoc" | "log" => Some(Self::Plain),
            "md" | "markdown" | "mdx" | "html" | "htm" | "xhtml" | "docx" | "docm" => Some(Self::Headed),
            "pdf" => Some(Self::Pdf),
            "pptx" => Some(Self::Slides),
            "csv" | "tsv" | "xlsx" | "xlsm" | "xls" | "ods" => Some(Self::Rows),
            _ => None,
        }
    }
}

/// A page, a slide, or the whole of a file that has neither.
#[derive(Debug, PartialEq)]
pub(crate) struct Page {
    pub(crate) number: Option<u32>,
    pub(crate) text: String,
    /// Whether the text is Markdown.
    pub(crate) has_headings: bool,
}

/// `json` is a text, a list of rows, or such lists by sheet.
pub(crate) fn pages(json: &str, format: Format) -> serde_json::Result<Vec<Page>> {
    let whole = |text, has_headings| vec![Page { number: None, text, has_headings }];
    Ok(match (json.trim_start().bytes().next(), format) {
        (Some(b'['), _) => whole(lines_of_rows(json)?, false),
        (Some(b'{'), _) => whole(sheets(json)?, true),
        (_, Format::Pdf) => numbered(&serde_json::from_str::<String>(json)?, "page"),
        (_, Format::Slides) => numbered(&serde_json::from_str::<String>(json)?, "slide"),
        _ => whole(serde_json::from_str(json)?, format == Format::Headed),
    })
}

/// The readers put a line such as `[page 2]` before each page. Any but the one that is due is the document's own text.
fn numbered(text: &str, word: &str) -> Vec<Page> {
    let page = |number| Page { number: Some(number), text: String::new(), has_headings: false };
    let mut lines = text.lines().peekable();
    let is_marked = lines.next_if_eq(&format!("[{word} 1]").as_str()).is_some();
    let mut pages = Vec::new();
    let mut current = page(1);
    for line in lines {
        let next = pages.len() as u32 + 2;
        if is_marked && line == format!("[{word} {next}]") {
            pages.push(std::mem::replace(&mut current, page(next)));
        } else {
            current.text.extend([line, "\n"]);
        }
    }
    pages.push(current);
    pages.iter_mut().for_each(|page| page.text.truncate(page.text.trim_end().len()));
    pages
}

fn sheets(json: &str) -> serde_json::Result<String> {
    let sheets: indexmap::IndexMap<String, &RawValue> = serde_json::from_str(json)?;
    let section = |(name, rows): (&String, &&RawValue)| Ok(format!("# {name}\n\n{}", lines_of_rows(rows.get())?));
    Ok(sheets.iter().map(section).collect::<serde_json::Result<Vec<_>>>()?.join("\n"))
}

/// Each cell has its column's name beside it, so that a passage from the middle of a table makes sense alone.
fn lines_of_rows(json: &str) -> serde_json::Result<String> {
    let mut text = String::new();
    for row in serde_json::from_str::<Vec<&RawValue>>(json)? {
        let Ok(Value::Object(cells)) = parse_stored(row.get()) else { continue };
        let filled = cells.iter().filter(|(_, cell)| !cell.is_null());
        let named: Vec<_> = filled.map(|(column, cell)| format!("{column}: {}", to_text(cell))).collect();
        text.extend(["- ", &named.join("; ").replace('\n', " "), "\n"]);
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn texts(value: Value, format: Format) -> Vec<(Option<u32>, String)> {
        pages(&value.to_string(), format).unwrap().into_iter().map(|page| (page.number, page.text)).collect()
    }

    #[test]
    fn only_the_mark_that_is_due_begins_a_page() {
        let found = texts(json!("[page 1]\nSee\n[page 9]\n\n[page 2]\n\n[page 3]\nEnd"), Format::Pdf);
        assert_eq!(found, [(Some(1), "See\n[page 9]".into()), (Some(2), String::new()), (Some(3), "End".into())]);
        assert_eq!(texts(json!("One\n[page 2]"), Format::Pdf), [(Some(1), "One\n[page 2]".into())]);
        assert_eq!(texts(json!("[page 1]\nA note"), Format::Plain), [(None, "[page 1]\nA note".into())]);
    }

    #[test]
    fn a_row_is_a_line_that_names_its_columns_under_its_sheet() {
        let workbook =
            json!({"North": [{"item": "Pump\nXL", "price": 12.5, "note": null}], "East": [{"item": "Hose"}]});
        let expected = "# North\n\n- item: Pump XL; price: 12.5\n\n# East\n\n- item: Hose\n";
        assert_eq!(texts(workbook, Format::Rows), [(None, expected.into())]);
    }
}
