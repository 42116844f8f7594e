//! How an agent's run ended or paused.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::event::Status;

use crate::values::StoredValue;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub(crate) status: Status,
    pub(crate) answer: Option<StoredValue>,
    pub(crate) error: Option<String>,
}

impl Ending {
    pub(crate) fn of(status: Status) -> Self {
        Self { status, answer: None, error: None }
    }

    pub(crate) fn answered(answer: StoredValue) -> Self {
        Self { answer: Some(answer), ..Self::of(Status::Answered) }
    }

    /// A policy refuses, in these words.
    pub(crate) fn blocked(refusal: impl Into<String>) -> Self {
        Self { answer: Some(StoredValue::inline(Value::String(refusal.into()))), ..Self::of(Status::Blocked) }
    }

    pub(crate) fn failed(error: impl Into<String>) -> Self {
        Self { error: Some(error.into()), ..Self::of(Status::Failed) }
    }
}
