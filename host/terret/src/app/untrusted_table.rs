//! The `[untrusted]` table, as it is written.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use terret_agent::Ask;

use super::values::TimeLimit;

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct UntrustedTable {
    pub(crate) tools: Vec<String>,
    pub(super) ask: Ask,
    pub(super) destinations: BTreeMap<String, Vec<String>>,
    pub(super) approvers: Vec<String>,
    #[serde(skip_serializing)]
    pub(super) expires: Option<TimeLimit>,
}
