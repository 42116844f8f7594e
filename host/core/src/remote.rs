//! The seam to an agent that runs elsewhere.

use std::pin::Pin;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::envelope::Failure;
use crate::event::Approval;

/// A conversation with a remote agent, and a task in it, by that agent's own ids.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RemoteTask {
    pub context: Option<String>,
    pub task: Option<String>,
}

/// What a remote agent is told.
pub enum RemoteMessage {
    /// `depth` counts the delegations that led here, so that a cycle through other hosts ends.
    Task {
        text: String,
        variables: Map<String, Value>,
        depth: u32,
    },
    Decisions(Vec<RemoteDecision>),
}

/// A person's decision on an approval that a remote agent asked for.
#[derive(Serialize, Deserialize)]
pub struct RemoteDecision {
    /// Without one, it covers every approval that is listed.
    pub id: Option<String>,
    pub approve: bool,
    pub reason: Option<String>,
}

/// Where a remote agent stops.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RemoteReply {
    Answer(Value),
    /// It needs to be told more.
    Question(String),
    Approvals(Vec<Approval>),
}

pub type PendingReply = Pin<Box<dyn Future<Output = Result<RemoteReply, Failure>> + Send>>;

#[async_trait]
pub trait RemoteAgent: Send + Sync {
    /// Returns as soon as the agent has taken the message, so that its task can be cancelled.
    async fn send(&self, to: &RemoteTask, message: RemoteMessage) -> Result<(RemoteTask, PendingReply), Failure>;

    /// Asks once, briefly, and ignores the reply.
    async fn cancel(&self, task: &str);
}
