//! An answer can cite only what a search in its thread has returned, as the policies left that.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use terret_core::json::{items, to_text};
use terret_core::passage::{Passage, ids_in};

/// By their ids.
pub(crate) type Passages = BTreeMap<String, Arc<Passage>>;

/// Those in the data of a search's result.
pub(crate) fn found_in(data: &Value) -> impl Iterator<Item = (String, Arc<Passage>)> {
    let listed = items(&data["passages"]).iter();
    listed.filter_map(|passage| Passage::deserialize(passage).ok()).map(|passage| (passage.id.clone(), passage.into()))
}

/// In the order that the answer first names them.
pub(crate) fn of(answer: &Value, passages: &Passages) -> Vec<Passage> {
    if passages.is_empty() {
        return Vec::new();
    }
    ids_in(&to_text(answer)).into_iter().filter_map(|id| passages.get(id)).map(|passage| (**passage).clone()).collect()
}
