//! Conversations in no provider's format, and the seam to chat models.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::cost::Cost;
use crate::file::File;
use crate::json::is_default;
use crate::tool::ToolSpec;

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<File>,
    },
    Assistant {
        text: String,
        calls: Vec<ToolCall>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reasoning: Option<Reasoning>,
    },
    Tool {
        id: String,
        name: String,
        content: String,
    },
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { text: text.into(), images: Vec::new() }
    }

    pub fn assistant(text: impl Into<String>) -> Self {
        Self::Assistant { text: text.into(), calls: Vec::new(), reasoning: None }
    }

    pub fn images(&self) -> &[File] {
        if let Self::User { images, .. } = self { images } else { &[] }
    }
}

/// Begins the last paragraph of a request, which tells the model the date.
pub const DATE_OPENING: &str = "(Today is ";

/// A user's message as it was before the date was added, and that paragraph.
pub fn split_date(message: &str) -> Option<(&str, &str)> {
    message.rsplit_once("\n\n").filter(|(_, last)| last.starts_with(DATE_OPENING) && last.len() < 40)
}

/// Reasoning in a provider's own form, which it wants back with the results of the calls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reasoning {
    /// Stands for the model and all that it had been sent. After anything else, the blocks are void.
    pub follows: String,
    pub blocks: Vec<serde_json::Value>,
}

/// A call as the model wrote it. Any part may be wrong or empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

impl ToolCall {
    /// The arguments as an object. Providers refuse a history that holds anything else.
    pub fn arguments_object(&self) -> serde_json::Value {
        crate::json::unwrap_arguments(&self.arguments)
            .ok()
            .filter(|value| value.is_object())
            .unwrap_or_else(|| serde_json::json!({}))
    }
}

/// Why the harness asks a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// For the next calls, or the answer.
    #[default]
    Step,
    /// For a plan, before the first step.
    Plan,
    /// For advice, after a step that went badly.
    Reflect,
    /// Whether calls that change something should run.
    Review,
    /// Whether the results bear the answer out.
    Check,
    /// For a summary of history that no longer fits.
    Compact,
    /// Whether a text that is borderline fires a policy.
    Match,
    /// For an answer in the form that a policy wants.
    Format,
}

/// All that a model is sent.
#[derive(Clone, Debug)]
pub struct ModelRequest {
    pub agent: String,
    pub purpose: Purpose,
    /// How many replies this agent has had for this purpose in this run.
    pub position: usize,
    pub system: Arc<str>,
    pub messages: Vec<Arc<Message>>,
    pub tools: Arc<[ToolSpec]>,
    /// What a block of the code protocol can call, by their names in Python and with their output schemas.
    pub functions: Arc<[ToolSpec]>,
    /// The base64 of the messages' images, by their references. One that is not here is sent as a note.
    pub images: Arc<HashMap<String, String>>,
    /// Stop reading a reply that goes on past the place in its text that this finds.
    pub ends_at: Option<fn(&str) -> Option<usize>>,
}

/// What a protocol that lives in a model's text puts before the history, in place of a list of tools.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Framing {
    /// `code` or `text`.
    pub protocol: String,
    pub system: Arc<str>,
    /// The turns of a worked example.
    pub example: Vec<Arc<Message>>,
}

/// All that a model was sent but the history, as a journal keeps it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prompt {
    pub system: Arc<str>,
    /// Each with its `name`, `description` and `input_schema`.
    pub tools: Vec<serde_json::Value>,
    /// The turns that come before any history.
    pub messages: Vec<Arc<Message>>,
    /// As its framing names it. It is absent where the provider's own function calls were used.
    pub protocol: Option<String>,
}

/// One request that a run made of a model.
pub struct SentRequest {
    /// Such as `scout#2/maps`. It is empty for the run's own agent.
    pub agent: String,
    pub purpose: Purpose,
    /// The model that replied. It is empty where that is not known.
    pub model: String,
    /// Absent where the run was stored before prompts were.
    pub prompt: Option<Prompt>,
    pub history: Vec<Arc<Message>>,
    /// Absent where there was none, and beside the planner's in a run of the first format.
    pub reply: Option<Reply>,
    /// Why there was no reply.
    pub error: Option<String>,
}

impl SentRequest {
    pub fn new(agent: &str, purpose: Purpose, history: Vec<Arc<Message>>) -> Self {
        Self { agent: agent.into(), purpose, model: String::new(), prompt: None, history, reply: None, error: None }
    }
}

/// How a model was asked to use its tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    /// By function calls: the provider's own, or ones in its text.
    Calls,
    /// By blocks of Python, each of which is a call of `run_python`.
    Code,
}

/// A model's whole reply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The reply reached the limit on output tokens, so its end is missing.
    pub cut_off: bool,
    pub tokens: Tokens,
    pub reasoning: Option<Reasoning>,
    /// Absent where a recording does not say. Such a reply is taken as it stands, since no other can be asked for.
    pub protocol: Option<Protocol>,
    /// Present where the request was put in a protocol's words.
    pub framing: Option<Framing>,
}

/// One reply's tokens as the provider counted them, and what they cost.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    /// The part of `input` that was read from the provider's cache.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cached: u64,
    /// The part of `input` that was written to it. It matters only for the cost.
    #[serde(skip)]
    pub written_to_cache: u64,
    /// At the price of the time, if the app gave one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<Cost>,
    /// Empty where it is not known.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub model: String,
}

/// News of a reply that is still being written.
#[derive(Clone, Copy, Debug)]
pub enum Delta<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    /// The attempt failed for this reason. What it streamed is void, and another follows.
    Retry(&'a str),
}

/// Receives a reply as it is written.
pub type OnDelta<'a> = &'a (dyn Fn(Delta<'_>) + Send + Sync);

/// Why there is no reply, once retrying is over.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ModelError {
    /// The request does not fit the model's context window.
    #[error("{0}")]
    Overflow(String),
    /// The message gives the cause and the remedy.
    #[error("{0}")]
    Failed(String),
}

/// A chat model, or something that stands in front of one.
#[async_trait]
pub trait ChatModel: Send + Sync {
    async fn reply(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, ModelError>;
}
