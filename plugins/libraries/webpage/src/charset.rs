//! Finds a body's encoding: by its byte-order mark, its header, its own declaration, or else its bytes. A name
//! that the bytes belie is passed over.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The standard says 1,024, but browsers look further and pages rely on it.
const DECLARED_WITHIN: usize = 8192;

/// `content_type` is in lower case.
pub fn decode(body: &[u8], content_type: &str) -> String {
    let mut claimed = [named(content_type, "charset"), declared(body)].into_iter().flatten();
    let encoding = claimed.find(|encoding| fits(body, encoding)).unwrap_or_else(|| guessed(body));
    // `decode` lets a byte-order mark overrule the encoding.
    encoding.decode(body).0.into_owned()
}

fn declared(body: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&body[..body.len().min(DECLARED_WITHIN)]).to_ascii_lowercase();
    let found = head.split('<').filter_map(|rest| rest.split('>').next()).find_map(|tag| {
        match tag.split_whitespace().next()? {
            "?xml" => named(tag, "encoding"),
            "meta" => named(tag, "charset"),
            _ => None,
        }
    });
    // What could be read as ASCII is not UTF-16, whatever it says.
    found.map(Encoding::output_encoding)
}

fn named(text: &str, key: &str) -> Option<&'static Encoding> {
    let value = text.split_once(key)?.1.trim_start().strip_prefix('=')?.trim_start_matches([' ', '"', '\'']);
    Encoding::for_label_no_replacement(value.split([' ', '"', '\'', ';', ',', '/']).next()?.as_bytes())
}

fn fits(body: &[u8], encoding: &'static Encoding) -> bool {
    if encoding == UTF_8 {
        is_mostly_utf8(body)
    } else if encoding == UTF_16LE || encoding == UTF_16BE {
        body.contains(&0) || !is_mostly_utf8(body)
    } else {
        // Text in an older encoding is hardly ever valid UTF-8 by chance.
        body.is_ascii() || str::from_utf8(body).is_err()
    }
}

fn guessed(body: &[u8]) -> &'static Encoding {
    match body {
        [b'<', 0, _, 0, ..] => UTF_16LE,
        [0, b'<', 0, ..] => UTF_16BE,
        _ if is_mostly_utf8(body) => UTF_8,
        _ => WINDOWS_1252,
    }
}

/// A stray byte, or a last character that was cut in two, must not garble all the rest.
fn is_mostly_utf8(body: &[u8]) -> bool {
    let sound = body.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|letter| !letter.is_ascii());
    let faults = body.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
    sound.take(faults).count() == faults
}
