//! The `[untrusted]` table, as it is written.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use terret_agent::Ask;

use super::values::TimeLimit;

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct UntrustedTable {
    /// Names or globs of the tools whose results an outsider can write.
    pub(crate) tools: Vec<String>,
    /// Which calls wait for a person after that.
    pub(super) ask: Ask,
    /// For a tool, the arguments that say where its call is aimed.
    pub(super) destinations: BTreeMap<String, Vec<String>>,
    /// The roles that may decide. By default the requester does.
    pub(super) approvers: Vec<String>,
    /// How long an approval waits before it is denied, such as "2d".
    #[serde(skip_serializing)]
    pub(super) expires: Option<TimeLimit>,
}
