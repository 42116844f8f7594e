//! Fetches the images and other files that records only name.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use terret_core::file::{self, File};
use terret_core::ids::BlobHash;
use terret_core::limits::{ATTACHMENT_BYTES, ATTACHMENTS};
use terret_core::model::Message;
use terret_core::store::{Store, StoreError};

use crate::values;

pub(crate) async fn content(file: &File, store: &dyn Store) -> Result<Vec<u8>, StoreError> {
    let place = file.place();
    let stored = values::load(&BlobHash::new(place.blob), store).await?;
    let content = match (place.block, &stored) {
        (Some(block), _) => file::content_of(&stored["content"][block]),
        (None, Value::String(base64)) => file::decode_base64(base64).ok(),
        (None, _) => None,
    };
    content.ok_or_else(|| StoreError::Failed(format!("the stored file {} is damaged", file.reference)))
}

/// The base64 of the newest images, up to what one request may attach. So a long thread's requests stay bounded.
pub(crate) async fn images_in(
    messages: &[Arc<Message>],
    store: &dyn Store,
) -> Result<HashMap<String, String>, StoreError> {
    let mut images = HashMap::new();
    let mut bytes = 0;
    for image in messages.iter().flat_map(|message| message.images()).rev().take(ATTACHMENTS) {
        bytes += image.bytes;
        if bytes > ATTACHMENT_BYTES as u64 {
            break;
        }
        images.insert(image.reference.clone(), base64_of(image, store).await?);
    }
    Ok(images)
}

async fn base64_of(image: &File, store: &dyn Store) -> Result<String, StoreError> {
    let place = image.place();
    if place.block.is_some() {
        return Ok(file::encode_base64(&content(image, store).await?));
    }
    // Base64 needs no escapes, so only the quotes go, and a large image is not copied.
    let mut json = store.blob(&BlobHash::new(place.blob)).await?;
    json.pop();
    json.drain(..json.len().min(1));
    Ok(json)
}
