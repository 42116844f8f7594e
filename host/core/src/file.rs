//! Files that people attach and that tools return, and the seam to whatever reads documents.

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A file as it was sent with a request.
#[derive(Clone, Debug)]
pub struct Attachment {
    pub name: String,
    /// What its sender calls it. Its content counts for more.
    pub media_type: Option<String>,
    pub content: Vec<u8>,
}

/// A file that is stored with its thread, and can be downloaded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StoredFile")]
#[non_exhaustive]
pub struct File {
    /// What to call it. It has no folder in it.
    pub name: String,
    /// Such as `image/png`.
    pub media_type: String,
    /// Its size.
    pub bytes: u64,
    /// This fetches it.
    #[serde(rename = "ref")]
    pub reference: String,
}

impl File {
    #[doc(hidden)]
    pub fn new(name: &str, media_type: &str, bytes: usize, place: Place<'_>) -> Self {
        let reference = match place.block {
            Some(block) => format!("{}-{block}", place.blob),
            None => place.blob.to_owned(),
        };
        Self { name: plain_name(name), media_type: media_type.into(), bytes: bytes as u64, reference }
    }

    #[doc(hidden)]
    pub fn place(&self) -> Place<'_> {
        match self.reference.split_once('-') {
            Some((blob, block)) => Place { blob, block: block.parse().ok() },
            None => Place { blob: &self.reference, block: None },
        }
    }
}

/// Where a file's content is stored.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// The hash of a blob, which is the file's base64 as a JSON string unless there is a `block`.
    pub blob: &'a str,
    /// The blob is a tool's result, and the file is at this position in its `content`. So it is not stored twice.
    pub block: Option<usize>,
}

/// The last part of a path, without anything that could steer a terminal or a header.
pub fn plain_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let name: String = name.chars().filter(|letter| !letter.is_control()).take(200).collect();
    if name.trim_matches(['.', ' ']).is_empty() { "file".into() } else { name }
}

/// The media type of an image that every provider takes, from its first bytes.
pub fn image_type(content: &[u8]) -> Option<&'static str> {
    match content {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

/// Whether a stranger's word for a file's type is fit for a header.
pub fn is_media_type(text: &str) -> bool {
    text.len() <= 200 && text.contains('/') && text.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ')
}

/// Whether it is one of the types that `image_type` gives.
pub fn is_shown_to_models(media_type: &str) -> bool {
    ["image/png", "image/jpeg", "image/gif", "image/webp"].contains(&media_type)
}

/// Takes base64 with or without padding, line breaks, or the letters of its form for addresses.
pub fn decode_base64(text: &str) -> Result<Vec<u8>, base64::DecodeError> {
    BASE64_STANDARD.decode(text).or_else(|_| {
        let letters = text.bytes().filter(|letter| !letter.is_ascii_whitespace() && *letter != b'=');
        let standard = letters.map(|letter| match letter {
            b'-' => b'+',
            b'_' => b'/',
            other => other,
        });
        base64::prelude::BASE64_STANDARD_NO_PAD.decode(Vec::from_iter(standard))
    })
}

pub fn encode_base64(content: &[u8]) -> String {
    BASE64_STANDARD.encode(content)
}

/// The base64 of a file as a JSON string, which is how a store holds it.
pub fn as_blob(content: &[u8]) -> String {
    let mut json = String::with_capacity(content.len().div_ceil(3) * 4 + 2);
    json.push('"');
    BASE64_STANDARD.encode_string(content, &mut json);
    json.push('"');
    json
}

/// Where one of MCP's content blocks has its base64, if it is an image, a sound or a binary resource.
pub fn base64_pointer(block: &Value) -> Option<&'static str> {
    let pointer = match block["type"].as_str()? {
        "image" | "audio" => "/data",
        "resource" => "/resource/blob",
        _ => return None,
    };
    block.pointer(pointer)?.is_string().then_some(pointer)
}

/// The file in one of MCP's content blocks, if it holds one.
pub fn content_of(block: &Value) -> Option<Vec<u8>> {
    match base64_pointer(block) {
        Some(pointer) => decode_base64(block.pointer(pointer)?.as_str()?).ok(),
        None if block["type"] == "resource" => block["resource"]["text"].as_str().map(Vec::from),
        None => None,
    }
}

/// Changes whenever a file does.
pub fn fingerprint(metadata: &std::fs::Metadata) -> String {
    // Copying can preserve the time of modification, but not these.
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = metadata.created().ok();
    format!("{:?}", (metadata.len(), metadata.modified().ok(), identity))
}

/// What a document says.
pub struct Document {
    /// JSON: a text, or rows.
    pub value: String,
    /// What was left out or is in doubt.
    pub notes: Vec<String>,
}

/// Why a document was not read.
pub struct Unreadable {
    /// A cause and a remedy.
    pub why: String,
    /// The cause may be the machine's and not the file's, so another try could work.
    pub may_pass: bool,
}

/// Reads documents, somewhere that a hostile one can do no harm.
#[async_trait]
pub trait DocumentReader: Send + Sync {
    async fn read(&self, file: Attachment) -> Result<Document, Unreadable>;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_no_folder_and_no_control_character() {
        assert_eq!(plain_name("../../etc/pass\r\nwd"), "passwd");
        assert_eq!(plain_name(r"C:\Users\mia\Übersicht.xlsx"), "Übersicht.xlsx");
        assert_eq!(plain_name("a/.."), "file");
    }

    #[test]
    fn base64_is_read_however_it_was_written() {
        for written in ["+/+/QQ==", "+/+/\r\nQQ==\n", "-_-_QQ"] {
            assert_eq!(decode_base64(written).unwrap(), [0xfb, 0xff, 0xbf, b'A']);
        }
        assert!(decode_base64("not base64!").is_err());
    }
}
