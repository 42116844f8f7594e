//! Has a request's files read, before anything of the request is stored.

use terret_agent::{Content, ReadFile};
use terret_core::file::{self, Attachment, DocumentReader};
use terret_core::limits::{ATTACHMENT_BYTES, ATTACHMENTS};

use crate::error::RunError;

/// Pictures that no provider takes, or that would have begun as an image does if they were whole.
const PICTURE_EXTENSIONS: [&str; 11] =
    ["png", "jpg", "jpeg", "gif", "webp", "heic", "heif", "avif", "bmp", "tif", "tiff"];

/// One at a time, since each may take many times its size while it is read.
pub(crate) async fn read_all(files: Vec<Attachment>, reader: &dyn DocumentReader) -> Result<Vec<ReadFile>, RunError> {
    if files.iter().map(|file| file.content.len()).sum::<usize>() > ATTACHMENT_BYTES {
        return Err(RunError::TooMuchAttached);
    }
    if files.len() > ATTACHMENTS {
        let why = format!("a request takes at most {ATTACHMENTS} files; send the rest with the next one");
        return Err(RunError::Refused(why));
    }
    let mut read = Vec::new();
    for file in files {
        let name = file::plain_name(&file.name);
        let one = read_one(file, reader).await;
        read.push(one.map_err(|why| RunError::Refused(format!("`{name}` cannot be read: {why}")))?);
    }
    Ok(read)
}

pub(crate) fn digest(file: &Attachment) -> String {
    blake3::Hasher::new().update(file.name.as_bytes()).update(b"/").update(&file.content).finalize().to_string()
}

async fn read_one(mut file: Attachment, reader: &dyn DocumentReader) -> Result<ReadFile, String> {
    let digest = digest(&file);
    file.name = file::plain_name(&file.name);
    let name = file.name.clone();
    let bytes = file.content.len();
    if bytes == 0 {
        return Err("it is empty; check that it was saved, and send it again".into());
    }
    if let Some(image) = file::image_type(&file.content) {
        if is_cut_short(image, &file.content) {
            return Err("it is damaged, as if it was cut short; save it again, and send the new copy".into());
        }
        return Ok(ReadFile { name, media_type: image.into(), bytes, digest, content: Content::Image(file.content) });
    }
    let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default();
    if PICTURE_EXTENSIONS.contains(&extension.as_str()) && !file.content.starts_with(b"%PDF") {
        return Err("it is damaged, or a kind of image that models do not take; save it as PNG or JPEG".into());
    }
    let claimed = file.media_type.clone().filter(|claimed| file::is_media_type(claimed));
    let media_type = claimed.unwrap_or_else(|| mime_guess::from_ext(&extension).first_or_octet_stream().to_string());
    let document = reader.read(file).await.map_err(|unreadable| unreadable.why)?;
    Ok(ReadFile { name, media_type, bytes, digest, content: Content::Document(document) })
}

/// Whether a picture begins, and never ends. Other data may follow its end, as in a phone's moving photo.
fn is_cut_short(media_type: &str, content: &[u8]) -> bool {
    let (begins, ends): (&[u8], &[u8]) = match media_type {
        "image/png" => (b"IHDR", b"IEND"),
        "image/jpeg" => (&[0xff, 0xda], &[0xff, 0xd9]),
        _ => return false,
    };
    let start = content.windows(begins.len()).position(|mark| mark == begins);
    start.is_some_and(|start| !content[start..].windows(ends.len()).rev().any(|mark| mark == ends))
}
