//! Reads an attached workbook, Word document or presentation. Its content tells which, whatever it is called.

mod dates;
mod docx;
mod markdown;
mod numbering;
mod ods;
mod package;
mod pptx;
mod sheet;
mod styles;
mod workbook;
mod xls;
mod xlsx;
mod xml;

use std::io::Cursor;

use document::{Document, EMPTY, Guest, LOCKED};

use crate::package::Package;
use crate::xml::DAMAGED;

const ZIP: &[u8] = b"PK";
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

pub struct Reader;

// Natively, an export called `read` would replace the C library's.
#[cfg(target_family = "wasm")]
document::export!(Reader);

impl Guest for Reader {
    fn read(_name: String, _media_type: String, content: Vec<u8>) -> Result<Document, String> {
        if content.starts_with(ZIP) {
            read_zip(&content)
        } else if content.starts_with(COMPOUND_FILE) {
            read_compound_file(&content)
        } else if content.is_empty() {
            Err(EMPTY.into())
        } else {
            Err("it is not the Office file that its name says. Open it, and save it as DOCX, XLSX or PPTX".into())
        }
    }
}

fn read_zip(content: &[u8]) -> Result<Document, String> {
    let mut package = Package::open(content)?;
    if let Some(media_type) = package.open_document_type()? {
        return match media_type.trim_end_matches("-template") {
            "spreadsheet" => ods::read(&mut package),
            "text" => Err("it is an OpenDocument text (ODT). Save it as DOCX or PDF".into()),
            "presentation" => Err("it is an OpenDocument presentation (ODP). Save it as PPTX or PDF".into()),
            _ => Err("it is an OpenDocument file that is not a spreadsheet. Save it as PDF".into()),
        };
    }
    let Some(main) = package.related("", "officeDocument")?.into_iter().next() else {
        return Err("it is a zip archive, not a document. Unpack it, and attach the files that it holds".into());
    };
    if main.ends_with(".bin") {
        return Err("it is a binary workbook (XLSB). Save it as XLSX".into());
    }
    match package.root_element(&main)?.as_str() {
        "document" => docx::read(&mut package, &main),
        "presentation" => pptx::read(&mut package, &main),
        "workbook" => package.verify_sizes().and_then(|()| xlsx::read(content)),
        _ => Err("it is an Office file, but no document, workbook or presentation. Save it as PDF".into()),
    }
}

fn read_compound_file(content: &[u8]) -> Result<Document, String> {
    let file = cfb::CompoundFile::open(Cursor::new(content)).map_err(|_| DAMAGED)?;
    if file.exists("EncryptedPackage") {
        Err(LOCKED.into())
    } else if file.exists("WordDocument") {
        Err("it is in Word's old format (DOC). Save it as DOCX or PDF".into())
    } else if file.exists("PowerPoint Document") {
        Err("it is in PowerPoint's old format (PPT). Save it as PPTX or PDF".into())
    } else if file.exists("Workbook") || file.exists("Book") {
        xls::read(content)
    } else {
        Err("it is in another of Microsoft's formats, such as an Outlook message. Save it as PDF or text".into())
    }
}

#[cfg(test)]
mod tests;
