//! Puts a note in place of each image that a model is not to be sent.

use std::borrow::Cow;
use std::sync::Arc;

use terret_core::file::File;
use terret_core::model::{Message, ModelError, ModelRequest};

/// Every image of the request that this gives has its base64 there.
pub(crate) fn with_notes(request: &ModelRequest, has_vision: bool) -> Cow<'_, ModelRequest> {
    let is_sent = |image: &File| has_vision && request.images.contains_key(&image.reference);
    if request.messages.iter().flat_map(|message| message.images()).all(is_sent) {
        return Cow::Borrowed(request);
    }
    let why = if has_vision { "is no longer shown" } else { "cannot be shown to you" };
    let mut request = request.clone();
    for message in request.messages.iter_mut().filter(|message| !message.images().iter().all(is_sent)) {
        if let Message::User { text, images } = Arc::make_mut(message) {
            let unsent = images.extract_if(.., |image| !is_sent(image));
            let notes: String = unsent.map(|image| format!("[The image {} {why}.]\n", image.name)).collect();
            text.insert_str(0, &notes);
        }
    }
    Cow::Owned(request)
}

/// Servers refuse images in many different words, so any refusal of a request that has some gets this remedy too.
pub(crate) fn with_remedy(error: ModelError, request: &ModelRequest) -> ModelError {
    let has_images = request.messages.iter().any(|message| !message.images().is_empty());
    match error {
        ModelError::Failed(cause) if has_images && !cause.starts_with("cannot reach") => ModelError::Failed(format!(
            "{cause}\n  the request had images: if the model takes none, set `vision = false` under [model]"
        )),
        other => other,
    }
}
