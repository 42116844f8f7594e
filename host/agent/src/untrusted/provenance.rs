//! All that a thread has read, in order, and from whom. It is folded from the journal and kept in checkpoints, apart
//! from the history, so compaction takes nothing from it. A thread's specialists add to their caller's.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::ids::BlobHash;
use terret_core::json::is_default;

use crate::values::{StoredValue, Whole};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Provenance {
    /// The version of the guard that its latest run began under. Without one, nothing is added.
    pub(super) guard: Option<String>,
    pub(super) entries: Vec<Arc<Entry>>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    /// What a person wrote, or the prompt of a schedule or a webhook.
    Words(Content),
    /// What the model gave a tool that may have stored it.
    Written(Content),
    /// A trusted tool's result.
    Result { arguments: Content, data: Content },
    /// `place` completes "first appeared in".
    Untrusted { place: String, content: Content },
}

/// A value that is whole, where a `StoredValue` also has its preview.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Content {
    Inline(Value),
    Blob(BlobHash),
}

impl From<&StoredValue> for Content {
    fn from(value: &StoredValue) -> Self {
        match value.whole() {
            Whole::Inline(value) => Self::Inline(value.clone()),
            Whole::Blob(hash) => Self::Blob(hash.clone()),
        }
    }
}

pub(super) const UNSORTED_HISTORY: &str = "what came before the app's [untrusted] was added or changed";

impl Provenance {
    /// Where the first untrusted thing came from, if there has been one.
    pub(crate) fn exposure(&self) -> Option<&str> {
        self.entries.iter().find_map(|entry| match &**entry {
            Entry::Untrusted { place, .. } => Some(place.as_str()),
            _ => None,
        })
    }
}

/// How a provenance differs from an earlier one of the same thread.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ProvenanceDelta {
    #[serde(skip_serializing_if = "is_default")]
    guard: Option<String>,
    kept: usize,
    entries: Vec<Arc<Entry>>,
}

impl ProvenanceDelta {
    pub(crate) fn between(old: &Provenance, new: &Provenance) -> Self {
        let kept = old.entries.iter().zip(&new.entries).take_while(|(old, new)| Arc::ptr_eq(old, new)).count();
        Self { guard: new.guard.clone(), kept, entries: new.entries[kept..].to_vec() }
    }

    pub(crate) fn apply(self, to: &mut Provenance) {
        to.guard = self.guard;
        to.entries.truncate(self.kept);
        to.entries.extend(self.entries);
    }
}
