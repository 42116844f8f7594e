//! A text as a document's value.

use crate::{Document, notes};

pub const MOST_BYTES: usize = 32 << 20;

pub fn document(text: &str, notes: Vec<String>) -> Result<Document, String> {
    // Measured first, since a buffer that doubles would take up to three times the room.
    let length = json_length(text);
    if length > MOST_BYTES {
        return Err(too_long());
    }
    let mut json = Vec::with_capacity(length);
    serde_json::to_writer(&mut json, text).map_err(|error| error.to_string())?;
    let value = String::from_utf8(json).map_err(|error| error.to_string())?;
    Ok(Document { value, notes: notes::fewer(notes) })
}

pub fn too_long() -> String {
    format!("its text is over {} MiB. Split it, or attach only the part that matters", MOST_BYTES >> 20)
}

fn json_length(text: &str) -> usize {
    let escaped = |byte| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c => 2,
        ..0x20 => 6,
        _ => 1,
    };
    text.bytes().map(escaped).sum::<usize>() + 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_measured_as_it_will_be_written() {
        let text: String = ('\0'..'\u{200}').collect();
        assert_eq!(json_length(&text), document(&text, Vec::new()).unwrap().value.len());
    }

    #[test]
    fn a_text_that_escaping_takes_over_the_limit_is_refused() {
        assert_eq!(document(&"\u{1}".repeat(6 << 20), Vec::new()).unwrap_err(), too_long());
    }
}
