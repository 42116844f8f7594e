//! The records of a journal. They are private, but they are stored: a field may be added with a
//! default, and anything else needs a new `VERSION` that can still read the old ones.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::envelope::Failure;
use terret_core::event::Status;
use terret_core::json;
use terret_core::model::{Tokens, ToolCall};
use terret_core::store::StoreError;

use crate::values::Kept;

const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Record {
    Started {
        task: Task,
        /// The checkpoint that the run begins from.
        base: Option<String>,
    },
    Resumed,
    /// The planner's reply.
    Replied {
        text: String,
        calls: Vec<AskedCall>,
        cut_off: bool,
        tokens: Tokens,
    },
    /// The harness spoke to the planner.
    Nudged {
        text: String,
    },
    /// A call reached the gate. Its arguments are coerced already.
    CallRequested {
        id: String,
        tool: String,
        arguments: Kept,
    },
    /// A call that may change something is about to run.
    CallStarted {
        id: String,
    },
    CallFinished {
        id: String,
        result: Result<Kept, Failure>,
        micros: u64,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        output: String,
    },
    Finished {
        ending: Ending,
        millis: u64,
    },
}

/// What a run is for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// A user's request.
    Answer(String),
    /// One call, with no model.
    Call { tool: String, arguments: String },
}

/// A call in the planner's reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AskedCall {
    /// As history shows it, with an id that is unique in the thread.
    pub(crate) written: ToolCall,
    /// The stem of its variable's name, if its tool exists and gives data worth keeping.
    pub(crate) variable_stem: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub(crate) status: Status,
    pub(crate) answer: Option<Kept>,
    pub(crate) error: Option<String>,
}

impl Ending {
    pub(crate) fn of(status: Status) -> Self {
        Self { status, answer: None, error: None }
    }

    pub(crate) fn failed(error: impl Into<String>) -> Self {
        Self { error: Some(error.into()), ..Self::of(Status::Failed) }
    }
}

impl Record {
    pub(crate) fn encode(&self) -> Result<String, StoreError> {
        serde_json::to_string(&(VERSION, self)).map_err(|error| StoreError::Failed(error.to_string()))
    }

    pub(crate) fn decode(text: &str) -> Result<Self, StoreError> {
        if let Ok((VERSION, record)) = json::parse_stored(text) {
            return Ok(record);
        }
        Err(StoreError::Failed(match json::parse_stored::<(u32, Value)>(text) {
            Ok(_) => "a newer Terret wrote this run; upgrade Terret to read it".into(),
            Err(error) => format!("a record of this run is damaged: it {error}"),
        }))
    }
}
