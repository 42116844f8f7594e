//! What a custom policy is shown, and what it can say.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What a policy is asked about. Match the fields with `..`, since more may be added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "stage", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Subject {
    /// The user's request, or one of its variables, before any model sees it.
    Input {
        /// The request, or the variable's value. One that is not text comes as its JSON.
        text: String,
    },
    /// A validated call, before it runs.
    ToolCall {
        /// The tool's name. A replacement cannot change it.
        tool: String,
        /// An object.
        arguments: Value,
    },
    /// Any outcome of a call, denials included, before the planner sees it.
    ToolResult {
        /// The tool's name.
        tool: String,
        /// What it was called with.
        arguments: Value,
        /// The envelope.
        result: Value,
        /// Whether the tool was started, or may have been.
        ran: bool,
        /// Whether the tool itself succeeded, whatever earlier policies have made of `result`.
        succeeded: bool,
    },
    /// The answer, before the user sees it.
    Answer {
        /// The answer as text.
        text: String,
        /// The value given to `final_answer`, unless that was text.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        value: Option<Value>,
    },
}

/// What a policy says. It can narrow what a run may do, and never overrule another policy.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It has no objection.
    Allow,
    /// Refuse, with this reason.
    Deny(String),
    /// Wait for a person, who is shown this question.
    Ask(String),
    /// Go on with this subject instead.
    Replace(Subject),
}
