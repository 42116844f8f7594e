//! What policies were shown, and what they made of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use terret_core::event::PlanStep;
use terret_core::ids::CallId;
use terret_core::json::is_default;
use terret_core::policy::{Policy, Stage};

use crate::values::StoredValue;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Admission {
    /// Absent where it is as it was sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) request: Option<String>,
    /// Those that a policy has changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) variables: BTreeMap<String, StoredValue>,
    pub(crate) guidance: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) plan: Vec<PlanStep>,
    /// Those of the facts in the guidance that were remembered after reading something untrusted, by id.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) untrusted_facts: BTreeMap<String, String>,
    #[serde(flatten)]
    pub(crate) oversight: Oversight,
}

/// Which policies a request has passed, and what must be kept out of the events until they have seen it.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Oversight {
    /// A hash of them all. It is empty where there are none.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) policies: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) hides_calls: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) hides_text: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PolicyName {
    pub(crate) key: String,
    pub(crate) name: String,
    pub(crate) kind: String,
}

impl PolicyName {
    pub(crate) fn of(policy: &Policy) -> Self {
        Self { key: policy.key.clone(), name: policy.name.clone(), kind: policy.rule.kind().into() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Firing {
    pub(crate) policy: PolicyName,
    pub(crate) decision: String,
    pub(crate) takes_effect: bool,
    pub(crate) trigger: String,
    pub(crate) score: Option<f32>,
    /// Why its trigger could not be tested.
    pub(crate) untested: Option<String>,
}

/// Identifies what is put before policies.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SubjectKey {
    pub(crate) stage: Stage,
    pub(crate) call: Option<CallId>,
    /// At the stage of the input, one of the variables that came with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) variable: Option<String>,
}
