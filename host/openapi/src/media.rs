//! Tells kinds of media type apart.

use mime::Mime;

pub(crate) fn is_json(media_type: &str) -> bool {
    media_type.parse::<Mime>().is_ok_and(|parsed| parsed.subtype() == mime::JSON || parsed.suffix() == Some(mime::JSON))
}

pub(crate) fn is_text(media_type: &str) -> bool {
    let Ok(parsed) = media_type.parse::<Mime>() else { return false };
    let form = parsed.suffix().unwrap_or(parsed.subtype());
    let is_text_form = "json xml yaml x-yaml x-ndjson jsonl javascript graphql sql x-www-form-urlencoded"
        .split(' ')
        .any(|known| form == known);
    parsed.type_() == mime::TEXT || (parsed.type_() == mime::APPLICATION && is_text_form)
}

/// Whether it names one type, where a description may give a range or a list.
pub(crate) fn is_exact(media_type: &str) -> bool {
    !media_type.contains(['*', ',']) && media_type.parse::<Mime>().is_ok()
}
