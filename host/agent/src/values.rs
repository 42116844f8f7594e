//! Values as records hold them: small ones in place, large ones once, by hash.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::ids::BlobHash;
use terret_core::json::{self, JsonError};
use terret_core::store::Blob;

use crate::preview;

/// Above this many bytes, an event carries a preview and a reference.
pub(crate) const EVENT_BYTES: usize = 64 * 1024;

/// A JSON value in a record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredValue {
    /// What a model may be shown: the value itself, or its preview.
    pub(crate) shown: Value,
    /// Says what the whole is, where `shown` is only a preview.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) preview_of: Option<String>,
    #[serde(rename = "stored", default, skip_serializing_if = "Option::is_none")]
    pub(crate) blob: Option<BlobRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BlobRef {
    pub(crate) hash: BlobHash,
    pub(crate) bytes: usize,
}

/// Where the whole of a value is.
pub enum Whole<'a> {
    Inline(&'a Value),
    Blob(&'a BlobHash),
}

/// How much of a value may go into a prompt.
#[derive(Clone, Copy)]
pub(crate) struct PromptBudget {
    /// A value of up to this many characters is shown whole.
    pub(crate) whole: usize,
    /// Extra bytes for the preview of a longer one, if it is prose.
    pub(crate) prose: usize,
}

impl PromptBudget {
    /// For values that go into no prompt.
    pub(crate) const RECORD: Self = Self { whole: 2000, prose: 0 };
    pub(crate) const UNLIMITED: Self = Self { whole: usize::MAX, prose: 0 };

    /// Long prose shares one allowance over a run, so that many articles cost little more than one.
    pub(crate) fn in_prompt(whole: usize, prose_shown: usize) -> Self {
        Self { whole, prose: (whole / 4 * 3).saturating_sub(prose_shown).min(whole / 2) }
    }
}

pub(crate) fn blob_of(json: String) -> Blob {
    Blob { hash: BlobHash::new(blake3::hash(json.as_bytes()).to_string()), json }
}

/// Long enough that nobody can make two texts share one.
pub(crate) fn short_hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..32].to_owned()
}

impl StoredValue {
    /// Adds to `blobs` whatever must be stored with the record that holds the value.
    pub(crate) fn new(value: Value, budget: PromptBudget, blobs: &mut Vec<Blob>) -> Self {
        let json = value.to_string();
        let bytes = json.len();
        let is_cut = bytes > budget.whole && json.chars().count() > budget.whole;
        let blob = (is_cut || bytes > EVENT_BYTES).then(|| {
            let blob = blob_of(json);
            let reference = BlobRef { hash: blob.hash.clone(), bytes };
            blobs.push(blob);
            reference
        });
        if is_cut {
            let preview_of = Some(preview::describe(&value, bytes));
            Self { shown: preview::shrink(&value, budget.prose), preview_of, blob }
        } else {
            Self { shown: value, preview_of: None, blob }
        }
    }

    /// The same, from JSON text.
    pub(crate) fn from_json(json: String, budget: PromptBudget, blobs: &mut Vec<Blob>) -> Result<Self, JsonError> {
        if json.len() <= preview::PARSED_BYTES {
            return Ok(Self::new(json::parse(&json)?, budget, blobs));
        }
        let (shown, description) = preview::of_json(&json, budget.prose)?;
        Ok(Self::previewing(shown, description, blob_of(json), blobs))
    }

    /// A value whose whole is in `blob`, and of which a model is shown another form.
    pub(crate) fn shown_as(form: Value, blob: Blob, budget: PromptBudget, blobs: &mut Vec<Blob>) -> Self {
        let description = preview::describe(&form, blob.json.len());
        let shown = Self::new(form, budget, &mut Vec::new()).shown;
        Self::previewing(shown, description, blob, blobs)
    }

    fn previewing(shown: Value, description: String, blob: Blob, blobs: &mut Vec<Blob>) -> Self {
        let reference = BlobRef { hash: blob.hash.clone(), bytes: blob.json.len() };
        blobs.push(blob);
        Self { shown, preview_of: Some(description), blob: Some(reference) }
    }

    /// A value that stays in its record, whatever its size.
    pub(crate) fn inline(value: Value) -> Self {
        Self { shown: value, preview_of: None, blob: None }
    }

    /// Such as "a list of 120 items, 20.0 KiB".
    pub(crate) fn description(&self) -> String {
        self.preview_of.clone().unwrap_or_else(|| preview::describe(&self.shown, self.shown.to_string().len()))
    }

    pub fn whole(&self) -> Whole<'_> {
        match &self.blob {
            Some(BlobRef { hash, .. }) if self.preview_of.is_some() => Whole::Blob(hash),
            _ => Whole::Inline(&self.shown),
        }
    }

    /// The whole value, once the store has given it if need be.
    pub(crate) fn deferred(&self) -> Deferred<Value> {
        match self.whole() {
            Whole::Inline(value) => Deferred::Ready(value.clone()),
            Whole::Blob(hash) => Deferred::Needs(hash.clone(), Box::new(|value| value)),
        }
    }
}

/// Something for a reader of the run, such as an event, which may hold a value that only the store has.
pub enum Deferred<T> {
    Ready(T),
    /// The function makes it from the value that has this hash.
    Needs(BlobHash, Box<dyn FnOnce(Value) -> T + Send + Sync>),
}

impl<T: 'static> Deferred<T> {
    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U + Send + Sync + 'static) -> Deferred<U> {
        match self {
            Self::Ready(item) => Deferred::Ready(convert(item)),
            Self::Needs(hash, build) => Deferred::Needs(hash, Box::new(|value| convert(build(value)))),
        }
    }
}
