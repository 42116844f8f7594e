//! The images and files in a tool's result. A model is shown a note in place of each one's base64.

use bytesize::ByteSize;
use serde_json::{Value, json};
use terret_core::file::{self, File, Place};
use terret_core::ids::BlobHash;
use terret_core::json::items;
use terret_core::store::Blob;

use crate::values::{PromptBudget, StoredValue, blob_of};

/// More than these stay in the result, and are not listed.
const MOST_FILES: usize = 100;

/// Stores a result, and lists the files in it.
pub(super) fn store(data: Value, budget: PromptBudget, blobs: &mut Vec<Blob>) -> (StoredValue, Vec<File>) {
    let blocks = items(&data["content"]);
    if !blocks.iter().any(|block| file::base64_pointer(block).is_some() || block["resource"]["text"].is_string()) {
        return (StoredValue::new(data, budget, blobs), Vec::new());
    }
    let blob = blob_of(data.to_string());
    let files = list(blocks, &blob.hash);
    (StoredValue::shown_as(with_notes(data), blob, budget, blobs), files)
}

/// Stores the content blocks that a source gave beside its result.
pub(super) fn store_beside(blocks: Vec<Value>, blobs: &mut Vec<Blob>) -> Vec<File> {
    if blocks.is_empty() {
        return Vec::new();
    }
    store(json!({"content": blocks}), PromptBudget::RECORD, blobs).1
}

fn list(blocks: &[Value], blob: &BlobHash) -> Vec<File> {
    let describe = |(position, block): (usize, &Value)| {
        let content = file::content_of(block)?;
        let fields = block.get("resource").unwrap_or(block);
        let usual = if fields["text"].is_string() { "text/plain" } else { "application/octet-stream" };
        let claimed = fields["mimeType"].as_str().filter(|claimed| file::is_media_type(claimed));
        let media_type = match (file::image_type(&content), claimed) {
            (Some(image), _) => image,
            // A provider would refuse the whole request for one image that is not what it says.
            (None, Some(claimed)) if !file::is_shown_to_models(claimed) => claimed,
            (None, _) => usual,
        };
        let name = fields["uri"].as_str().map_or_else(|| made_up_name(position, media_type), name_in);
        Some(File::new(&name, media_type, content.len(), Place { blob: blob.as_str(), block: Some(position) }))
    };
    blocks.iter().enumerate().filter_map(describe).take(MOST_FILES).collect()
}

fn name_in(address: &str) -> String {
    let path = address.split(['?', '#']).next().unwrap_or_default();
    percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned()
}

/// Such as `image_1.png`.
fn made_up_name(position: usize, media_type: &str) -> String {
    let mut words = media_type.split(|letter: char| !letter.is_ascii_alphanumeric());
    match (words.next(), words.next()) {
        (Some(kind @ ("image" | "audio")), Some(extension)) => format!("{kind}_{}.{extension}", position + 1),
        _ => format!("file_{}", position + 1),
    }
}

fn with_notes(mut data: Value) -> Value {
    for block in data["content"].as_array_mut().into_iter().flatten() {
        if let Some(base64) = file::base64_pointer(block).and_then(|pointer| block.pointer_mut(pointer)) {
            let bytes = base64.as_str().map_or(0, str::len) / 4 * 3;
            *base64 = format!("[{}, which the user can download]", ByteSize(bytes as u64)).into();
        }
    }
    data
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_listed_as_what_its_bytes_are() {
        let data = json!({"content": [
            {"type": "text", "text": "Here."},
            {"type": "image", "mimeType": "image/jpeg", "data": file::encode_base64(b"\x89PNG....")},
            {"type": "image", "mimeType": "image/png", "data": file::encode_base64(b"<script>")},
            {"type": "resource", "resource": {"uri": "file:///out/Q3%20sums.csv?v=2", "mimeType": "a\r\n/b", "text": "1"}},
        ]});
        let (stored, files) = store(data, PromptBudget::RECORD, &mut Vec::new());
        let listed = Vec::from_iter(files.iter().map(|file| (&file.name[..], &file.media_type[..])));
        let unknown = ("file_3", "application/octet-stream");
        assert_eq!(listed, [("image_2.png", "image/png"), unknown, ("Q3 sums.csv", "text/plain")]);
        assert_eq!(stored.shown["content"][1]["data"], "[9 B, which the user can download]");
    }
}
