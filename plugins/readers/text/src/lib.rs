//! Reads an attached file that is text of some kind.

mod columns;
mod csv;
mod json;
mod number;

use decoding::Decoded;
use document::{Document, EMPTY, Guest, text};
use webpage::{charset, html};

const NOT_TEXT: &str = "it is not text. Attach it as PDF, DOCX, PPTX, XLSX, XLS, ODS, CSV, TSV, JSON, HTML or \
                        UTF-8 text";

pub struct Reader;

// Natively, an export called `read` would replace the C library's.
#[cfg(target_family = "wasm")]
document::export!(Reader);

impl Guest for Reader {
    fn read(name: String, media_type: String, content: Vec<u8>) -> Result<Document, String> {
        let media_type = media_type.to_lowercase();
        match Format::of(&name, &media_type) {
            Format::Delimited => csv::read(decode(content)?, media_type.ends_with("; cells=text")),
            Format::Json => json::read(decode(content)?, json::Form::Single),
            Format::JsonLines => json::read(decode(content)?, json::Form::Lines),
            Format::Html => read_html(content, &media_type),
            Format::Plain => decode(content).and_then(|file| text::document(&file.text, file.notes)),
        }
    }
}

enum Format {
    Delimited,
    Json,
    JsonLines,
    Html,
    Plain,
}

impl Format {
    /// The name comes first, since senders often give a type such as `text/plain` to anything.
    fn of(name: &str, media_type: &str) -> Self {
        let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
        let subtype = media_type.split(';').next().and_then(|essence| essence.trim().rsplit('/').next());
        [extension.as_deref(), subtype].into_iter().flatten().find_map(Self::called).unwrap_or(Self::Plain)
    }

    fn called(word: &str) -> Option<Self> {
        match word {
            "csv" | "tsv" | "tab-separated-values" => Some(Self::Delimited),
            "json" => Some(Self::Json),
            "jsonl" | "ndjson" | "x-ndjson" => Some(Self::JsonLines),
            "html" | "htm" | "xhtml" | "xhtml+xml" => Some(Self::Html),
            _ => None,
        }
    }
}

fn decode(content: Vec<u8>) -> Result<Decoded, String> {
    let Decoded { text, notes } = decoding::decode(content).ok_or(NOT_TEXT)?;
    refuse_unless_text(&text)?;
    Ok(Decoded { text: decoding::with_line_feeds(text), notes })
}

fn refuse_unless_text(text: &str) -> Result<(), String> {
    if text.contains('\0') {
        return Err(NOT_TEXT.into());
    }
    if text.trim().is_empty() {
        return Err(EMPTY.into());
    }
    Ok(())
}

fn read_html(content: Vec<u8>, media_type: &str) -> Result<Document, String> {
    let source = charset::decode(&content, media_type);
    drop(content);
    refuse_unless_text(&source)?;
    let html::Document { title, mut text, .. } = html::parse_for_text(&source);
    drop(source);
    if text.trim().is_empty() {
        return Err("the page has no text outside its scripts and menus. Print it to PDF, and attach that".into());
    }
    let title = title.trim();
    if !text.lines().next().is_some_and(|first| first.contains(title)) {
        text.insert_str(0, &format!("{title}\n\n"));
    }
    text::document(&decoding::with_line_feeds(text), Vec::new())
}

#[cfg(test)]
mod tests;
