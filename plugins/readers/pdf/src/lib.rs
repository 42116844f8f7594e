//! Reads the text of an attached PDF.

mod glyphs;
mod lines;
mod spelling;

use document::{Document, EMPTY, Guest, LOCKED, notes, text};
use hayro_interpret::InterpreterCache;
use hayro_interpret::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

use crate::glyphs::UNKNOWN;

const DAMAGED: &str = "it is damaged or incomplete. Download or save it again, and attach the new copy";
const REMEDY: &str = "Run OCR on it, or attach the pages as images";
/// Viewers let other bytes come before the header.
const HEADER_WITHIN: usize = 1024;

pub struct Reader;

// Natively, an export called `read` would replace the C library's.
#[cfg(target_family = "wasm")]
document::export!(Reader);

impl Guest for Reader {
    fn read(_name: String, _media_type: String, content: Vec<u8>) -> Result<Document, String> {
        let (text, notes) = read_pages(&open(content)?)?;
        text::document(&text, notes)
    }
}

fn open(content: Vec<u8>) -> Result<Pdf, String> {
    if content.is_empty() {
        return Err(EMPTY.into());
    }
    if last_position(&content[..content.len().min(HEADER_WITHIN)], b"%PDF").is_none() {
        return Err("it is not a PDF, whatever its name says. Save it as PDF, or give it its true extension".into());
    }
    // The library would salvage what it could of a file that was cut short, and not say so.
    if last_position(&content, b"%%EOF") <= last_position(&content, b"endobj") {
        return Err(DAMAGED.into());
    }
    Pdf::new(content).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => LOCKED.into(),
        LoadPdfError::Decryption(_) => "it is locked. Print it to a new PDF, and attach that".into(),
        LoadPdfError::Invalid => DAMAGED.into(),
    })
}

fn last_position(content: &[u8], word: &[u8]) -> Option<usize> {
    content.windows(word.len()).rposition(|window| window == word)
}

fn read_pages(pdf: &Pdf) -> Result<(String, Vec<String>), String> {
    let pages = pdf.pages();
    let cache = InterpreterCache::new();
    let mut text = String::new();
    let mut damaged = Vec::new();
    let mut blank = Vec::new();
    let mut garbled = Vec::new();
    let mut is_legible = false;
    for (number, page) in (1_usize..).zip(pages.iter()) {
        let drawn = glyphs::of(page, &cache);
        let words = lines::text(drawn.glyphs);
        let unknown = words.matches(UNKNOWN).count();
        is_legible |= words.chars().filter(|letter| !letter.is_whitespace()).count() > unknown * 2;
        if drawn.is_incomplete {
            damaged.push(number);
        } else if words.is_empty() {
            blank.push(number);
        } else if unknown > 0 {
            garbled.push(number);
        }
        if pages.len() > 1 {
            text.push_str(if number == 1 { "" } else { "\n\n" });
            text.push_str(&format!("[page {number}]"));
            text.push_str(if words.is_empty() { "" } else { "\n" });
        }
        text.push_str(&words);
        if text.len() > text::MOST_BYTES {
            return Err(text::too_long());
        }
    }
    if !is_legible {
        return Err(if pages.is_empty() || !damaged.is_empty() {
            DAMAGED.into()
        } else if garbled.is_empty() {
            format!("it has no text, and may be scanned. {REMEDY}")
        } else {
            format!("its fonts do not say which letters they show. {REMEDY}")
        });
    }
    let remarks = [
        ("These pages could not be read in full", damaged),
        ("These pages have no text, and may be scanned", blank),
        ("These pages have letters that could not be read, shown as \u{fffd}", garbled),
    ];
    Ok((text, notes::about_pages(&remarks)))
}

#[cfg(test)]
mod tests;
