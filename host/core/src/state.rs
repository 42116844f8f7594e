//! What plugins remember between calls.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Who shares one copy of a plugin's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StateScope {
    #[default]
    Thread,
    User,
    App,
}

/// One copy of one plugin's state. `owner` and `thread` are absent where the scope is wider.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StateKey {
    pub plugin: String,
    pub owner: Option<String>,
    pub thread: Option<String>,
}

/// A plugin's state, which nobody else can read or write until this is dropped.
pub struct StateLease {
    pub key: StateKey,
    /// Values are JSON text.
    pub entries: BTreeMap<String, String>,
    /// Where a lock can be lost, writes are refused unless the state is still at this version.
    pub version: i64,
    pub lock: Box<dyn Send + Sync>,
}

/// Writes that wait to be committed, with the lease that keeps other calls out until then.
pub struct StateChange {
    pub lease: StateLease,
    /// `None` removes a key.
    pub writes: BTreeMap<String, Option<String>>,
}
