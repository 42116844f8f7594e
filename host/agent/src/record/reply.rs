//! What a model said, as the planner or as a reviewer.

use serde::{Deserialize, Serialize};
use terret_core::json::is_default;
use terret_core::model::{Reasoning, Tokens, ToolCall};

/// The planner's reply.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub(crate) text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) calls: Vec<AskedCall>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reasoning: Option<Reasoning>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) cut_off: bool,
    pub(crate) tokens: Tokens,
    /// It came under the code protocol, so its script is a block.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_code: bool,
    /// What the planner is told, where its text is not taken as the answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) sent_back: Option<String>,
}

/// A call in the planner's reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct AskedCall {
    /// As history shows it, with an id that is unique in the thread.
    pub(crate) written: ToolCall,
    /// The stem of its variable's name, if its tool exists.
    pub(crate) variable_stem: Option<String>,
    pub(crate) may_change_things: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Opinion {
    Approved,
    Objected,
    Advised,
    Unavailable,
}
