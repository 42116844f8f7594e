//! What a run is given: its task, the schema for its answer, and the answers to its questions.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::attachments::Enclosures;

/// What a run is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// A user's request.
    Answer(String),
    /// One call, with no model.
    Call { tool: String, arguments: String },
}

impl Default for Task {
    fn default() -> Self {
        Self::Answer(String::new())
    }
}

impl fmt::Display for Task {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Answer(text) => formatter.write_str(text),
            Self::Call { tool, arguments } => write!(formatter, "{tool} {arguments}"),
        }
    }
}

/// What a run's answer must fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Output {
    pub(crate) schema: Value,
    /// It came with the request, and not from the app.
    pub(crate) is_requested: bool,
}

/// A person's answer to a question, before any policy has seen it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub(crate) text: String,
    #[serde(default, skip_serializing_if = "Enclosures::is_empty")]
    pub(crate) enclosures: Enclosures,
}
