//! The format of a recording.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::json::{self, is_default};
use terret_core::model::{Protocol, Purpose, Tokens};

const VERSION: u32 = 1;

/// A short hash of each part of an app that shapes what its model does, by a name that a person can read.
pub type Fingerprint = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Recording {
    pub(super) version: u32,
    /// For readers, such as who wrote the replies.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) note: String,
    /// Without one, the recording has only the model's replies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) fingerprint: Option<Fingerprint>,
    /// The names of the plugins' secrets that were set.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) secrets: BTreeSet<String>,
    pub(super) replies: Vec<Entry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) outside: Vec<Exchange>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) agent: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) purpose: Purpose,
    /// By default, one after the last entry of the same agent and purpose.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) position: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) calls: Vec<Call>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) cut_off: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) tokens: Tokens,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) protocol: Option<Protocol>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Call {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) id: String,
    pub(super) name: String,
    /// An object, or the model's own text where that was not one.
    #[serde(default)]
    pub(super) arguments: Value,
}

/// One request to something outside, and its reply.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Exchange {
    /// Its table in `agent.toml`, such as `mcp.github`.
    pub(super) source: String,
    pub(super) request: Value,
    pub(super) reply: Value,
    /// It has been replayed.
    #[serde(skip)]
    pub(super) is_used: bool,
}

impl Recording {
    pub(super) fn empty() -> Self {
        Self {
            version: VERSION,
            note: String::new(),
            fingerprint: None,
            secrets: BTreeSet::new(),
            replies: Vec::new(),
            outside: Vec::new(),
        }
    }

    pub(super) fn read(path: &Path) -> Result<Self, String> {
        let fault = |cause: &dyn std::fmt::Display| format!("cannot read the recording {}: {cause}", path.display());
        let bytes = std::fs::read(path).map_err(|error| fault(&error))?;
        let text = terret_core::text::decode(&bytes).map_err(|error| fault(&error))?;
        let header: Value = json::parse_stored(&text).map_err(|error| fault(&format!("it {error}")))?;
        if header["version"] != VERSION {
            return Err(fault(&format!("it needs \"version\": {VERSION}; if it has a later one, upgrade Terret")));
        }
        serde_json::from_str(&text).map_err(|error| fault(&error))
    }
}
