//! Values as records hold them: small ones in place, large ones once, by hash.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::json;
use terret_core::store::{Blob, Store, StoreError};

use crate::preview;

/// Above this many bytes, an event carries a preview and a reference.
pub(crate) const EVENT_BYTES: usize = 64 * 1024;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Kept {
    /// What a model may be shown: the value itself, or its preview.
    pub(crate) shown: Value,
    /// Says what the whole is, where `shown` is only a preview.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) preview_of: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) stored: Option<Stored>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) hash: String,
    pub(crate) bytes: usize,
}

/// How much of a value may go into a prompt.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    /// A value of up to this many characters is shown whole.
    pub(crate) whole: usize,
    /// Extra bytes for the preview of a longer one, if it is prose.
    pub(crate) prose: usize,
}

impl Room {
    /// For values that go into no prompt.
    pub(crate) const RECORD: Self = Self { whole: 2000, prose: 0 };

    /// Long prose shares one allowance over a run, so that many articles cost little more than one.
    pub(crate) fn in_prompt(whole: usize, prose_shown: usize) -> Self {
        Self { whole, prose: (whole / 4 * 3).saturating_sub(prose_shown).min(whole / 2) }
    }
}

pub(crate) fn blob_of(json: String) -> Blob {
    Blob { hash: blake3::hash(json.as_bytes()).to_string(), json }
}

impl Kept {
    /// Adds to `blobs` whatever must be stored with the record that holds the result.
    pub(crate) fn new(value: Value, room: Room, blobs: &mut Vec<Blob>) -> Self {
        let json = value.to_string();
        let bytes = json.len();
        let cut = bytes > room.whole && json.chars().count() > room.whole;
        let stored = (cut || bytes > EVENT_BYTES).then(|| {
            let blob = blob_of(json);
            let stored = Stored { hash: blob.hash.clone(), bytes };
            blobs.push(blob);
            stored
        });
        if cut {
            let preview_of = Some(preview::describe(&value, bytes));
            Self { shown: preview::shrink(&value, room.prose), preview_of, stored }
        } else {
            Self { shown: value, preview_of: None, stored }
        }
    }

    pub(crate) fn whole(value: Value) -> Self {
        Self { shown: value, preview_of: None, stored: None }
    }

    /// Such as "a list of 120 items, 20.0 KiB".
    pub(crate) fn description(&self) -> String {
        self.preview_of.clone().unwrap_or_else(|| preview::describe(&self.shown, self.shown.to_string().len()))
    }

    pub(crate) async fn load_json(&self, store: &dyn Store) -> Result<String, StoreError> {
        match &self.stored {
            Some(Stored { hash, .. }) => store.blob(hash).await,
            None => Ok(self.shown.to_string()),
        }
    }

    pub(crate) async fn load(&self, store: &dyn Store) -> Result<Value, StoreError> {
        match &self.stored {
            Some(Stored { hash, .. }) if self.preview_of.is_some() => load(store, hash).await,
            _ => Ok(self.shown.clone()),
        }
    }
}

pub(crate) async fn load<T: serde::de::DeserializeOwned>(store: &dyn Store, hash: &str) -> Result<T, StoreError> {
    let parsed = json::parse_stored(&store.blob(hash).await?);
    parsed.map_err(|error| StoreError::Failed(format!("the stored value {hash} is damaged: it {error}")))
}
