//! Approvals across runs: the queue of those that wait, and the record of those that were decided.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::event::Approval;
use crate::people::Person;

/// An approval, as listings show it. It tells nothing else of its thread.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ListedApproval {
    /// The run that asked.
    pub run: String,
    /// Whose run it is.
    pub user: String,
    /// What was asked.
    #[serde(flatten)]
    pub approval: Approval,
    /// When, in milliseconds since 1970. Null for one from the first release.
    pub asked_at: Option<i64>,
    /// What came of it.
    #[serde(flatten)]
    #[schemars(skip)]
    pub ruling: Option<Ruling>,
}

/// What was decided, by whom and when.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ruling {
    /// False if it was denied, or has expired.
    pub approved: bool,
    /// Why.
    pub reason: Option<String>,
    /// Who decided. Null if it expired, and for a decision from the first release.
    #[serde(default)]
    pub by: Option<String>,
    /// When, in milliseconds since 1970. Null for a decision from the first release.
    #[serde(default)]
    pub at: Option<i64>,
    /// The back end that acted for them, or `store` for the command and the library.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// Nobody decided in time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub expired: bool,
    /// The arguments that the requester put in place of the call's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_arguments: Option<Value>,
}

/// A store's row for an approval. It follows from the journal, and is written with it.
#[derive(Clone, Debug, Serialize)]
pub struct ApprovalRow {
    /// Unique in an app, even where a deleted run's id is used again.
    pub key: String,
    /// Whether it goes when its thread is deleted. A requester must not be able to remove what an approver decided.
    pub goes_with_thread: bool,
    pub is_waiting: bool,
    /// No person stands behind its run.
    pub is_unattended: bool,
    /// The approval's `approvers`, as JSON.
    pub approvers: String,
    /// A JSON list of all who had a hand in the request.
    pub requesters: String,
    pub expires_at: Option<i64>,
    /// It is 0 for a decision whose time is not known.
    pub decided_at: Option<i64>,
    /// A [`ListedApproval`], as JSON.
    pub listed: String,
}

/// Which approvals to list.
#[derive(Clone, Debug)]
pub enum ApprovalFilter {
    Waiting,
    /// Those that wait, that have not expired by this time, and that a person may decide.
    OpenTo(Person, i64),
    /// Those that have been decided, and that a person could have decided. These alone come with the newest first.
    WasOpenTo(Person),
    /// Those that still wait, though they have expired by this time.
    Expired(i64),
    /// Those that were decided since this time.
    Decided(i64),
}

/// They come in the order that they were asked.
#[derive(Clone, Debug)]
pub struct ApprovalQuery {
    pub filter: ApprovalFilter,
    /// The place of the last one of the page before, or 0.
    pub after: i64,
    pub limit: usize,
}
