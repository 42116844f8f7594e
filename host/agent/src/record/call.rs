//! How a call ended, or why it waits.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use terret_core::envelope::Failure;
use terret_core::event::{Approval, PlanStep};
use terret_core::file::File;
use terret_core::json::is_default;

use crate::attachments::Attached;
use crate::untrusted::Trust;
use crate::values::StoredValue;

/// What came of a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Returned {
    pub(crate) result: Result<StoredValue, Failure>,
    /// Whether its tool was started, or may have been.
    pub(crate) ran: bool,
    #[serde(rename = "effects", default, skip_serializing_if = "is_default")]
    pub(crate) changes: Changes,
    pub(crate) micros: u64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) output: String,
    /// The plugin whose state it changed, and the keys.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) wrote: Option<(String, Vec<String>)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) files: Vec<File>,
    /// Only an app with a guard sorts its results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) trust: Option<Trust>,
}

impl Returned {
    pub(crate) fn failure(failure: Failure) -> Self {
        Self {
            result: Err(failure),
            ran: false,
            changes: Changes::default(),
            micros: 0,
            output: String::new(),
            wrote: None,
            files: Vec::new(),
            trust: None,
        }
    }
}

/// What a call changes in its run, at the moment that it succeeds. Of failures, only a block's has any.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Changes {
    /// `None` removes one.
    pub(crate) variables: BTreeMap<String, Option<StoredValue>>,
    pub(crate) plan: Option<Vec<PlanStep>>,
    pub(crate) answer: Option<StoredValue>,
    /// For a block's names that are not JSON, the Python that binds each again.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) definitions: BTreeMap<String, String>,
    /// What the history shows in place of a block that failed: one that only finds out what it found out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) stand_in: Option<String>,
    /// What the planner is shown of a block.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) report: Option<String>,
    /// Those that came with the answer to a question.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) attachments: Vec<Attached>,
    /// What the planner is told of the files and variables that came with an answer to a script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) enclosed: Option<String>,
    /// The result has passages, which an answer may cite from now on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) found_passages: bool,
}

/// What a remote specialist waits for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Wait {
    /// The next delegation to it.
    Input,
    Approvals(Vec<Approval>),
}
