//! A file's bytes as text. Files may be large, so text is copied only if it changes.

use chardetng::EncodingDetector;
use encoding_rs::{Encoding, UTF_8};
use unicode_normalization::{UnicodeNormalization, is_nfc};

pub struct Decoded {
    pub text: String,
    pub notes: Vec<String>,
}

/// Gives nothing if the bytes are not text.
pub fn decode(bytes: Vec<u8>) -> Option<Decoded> {
    let decoded = match String::from_utf8(bytes) {
        Ok(mut text) => {
            if text.starts_with('\u{feff}') {
                text.remove(0);
            }
            Decoded { text, notes: Vec::new() }
        }
        Err(error) => convert(error.as_bytes())?,
    };
    (!decoded.text.contains('\0')).then_some(decoded)
}

fn convert(bytes: &[u8]) -> Option<Decoded> {
    let is_marked = Encoding::for_bom(bytes).is_some();
    // Guessing is slow, and no guess would make text of these.
    if !is_marked && bytes.contains(&0) {
        return None;
    }
    let guess = (!is_marked).then(|| {
        let mut detector = EncodingDetector::new();
        detector.feed(bytes, true);
        detector.guess(None, false)
    });
    let (text, _, is_damaged) = guess.unwrap_or(UTF_8).decode(bytes);
    let note = guess.map(|guess| {
        format!("The file is not UTF-8, and was read as {}. If letters look wrong, save it as UTF-8.", guess.name())
    });
    let mut text = text.into_owned();
    text.shrink_to_fit();
    (!is_damaged).then(|| Decoded { text, notes: note.into_iter().collect() })
}

/// With one kind of line end and one way to write an accent, so that text which looks equal is equal.
pub fn tidy(text: String) -> String {
    let text = with_line_feeds(text);
    if is_nfc(&text) {
        return text;
    }
    let mut composed = String::with_capacity(text.len());
    composed.extend(text.nfc());
    composed
}

/// With LF at the end of every line.
pub fn with_line_feeds(text: String) -> String {
    if !text.contains('\r') {
        return text;
    }
    let mut parts = text.split('\r');
    let mut fed = String::with_capacity(text.len());
    fed.extend(parts.next());
    for part in parts {
        fed.push('\n');
        fed.push_str(part.strip_prefix('\n').unwrap_or(part));
    }
    fed
}
