//! Tells kinds of media type apart.

use mime::Mime;

/// In lower case, and without its parameters.
pub(crate) fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_lowercase()
}

/// Such as `application/hal+json` or `application/x-amz-json-1.1`, but not one that has a value on each line.
pub(crate) fn is_json(media_type: &str) -> bool {
    let essence = essence(media_type);
    essence.split(['/', '+', '-']).any(|word| word == "json") && !essence.ends_with("json-seq")
}

pub(crate) fn is_text(media_type: &str) -> bool {
    let essence = essence(media_type);
    let form = essence.rsplit(['/', '+']).next().unwrap_or_default();
    let is_text_form = "xml yaml x-yaml x-ndjson jsonl javascript graphql sql x-www-form-urlencoded"
        .split(' ')
        .any(|known| form == known);
    essence.starts_with("text/") || (essence.starts_with("application/") && is_text_form)
}

/// Whether it names one type, where a description may give a range or a list.
pub(crate) fn is_exact(media_type: &str) -> bool {
    !media_type.contains(['*', ',']) && media_type.parse::<Mime>().is_ok()
}
