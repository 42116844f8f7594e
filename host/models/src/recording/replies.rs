//! A model whose replies are recorded, and one that answers from a recording.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use terret_core::json;
use terret_core::model::{ChatModel, Delta, ModelError, ModelRequest, OnDelta, Purpose, Reply, ToolCall};

use super::file::{Call, Entry};
use super::tape::Tape;

/// Passes requests on to a model, and keeps its replies.
pub struct Recorder {
    pub model: Arc<dyn ChatModel>,
    pub tape: Arc<Tape>,
}

#[async_trait]
impl ChatModel for Recorder {
    async fn reply(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, ModelError> {
        let reply = self.model.reply(request, on_delta).await?;
        let ModelRequest { agent, purpose, position, .. } = request;
        self.tape.add_reply(agent, *purpose, Some(*position), &reply).map_err(ModelError::Failed)?;
        Ok(reply)
    }
}

impl Tape {
    /// With no position, it follows the last reply of its agent and purpose.
    pub fn add_reply(
        &self,
        agent: &str,
        purpose: Purpose,
        position: Option<usize>,
        reply: &Reply,
    ) -> Result<(), String> {
        let calls = reply.calls.iter().cloned().map(|ToolCall { id, name, arguments }| {
            let object = json::parse(&arguments).ok().filter(Value::is_object);
            Call { id, name, arguments: object.unwrap_or(arguments.into()) }
        });
        let entry = Entry {
            agent: agent.into(),
            purpose,
            position,
            text: reply.text.clone(),
            calls: calls.collect(),
            cut_off: reply.cut_off,
            tokens: reply.tokens.clone(),
            protocol: reply.protocol.filter(|_| purpose == Purpose::Step),
        };
        self.contents().recording.replies.push(entry);
        self.save()
    }
}

/// Answers from a recording in place of a model.
pub struct Replayer {
    tape: Arc<Tape>,
    replies: HashMap<(String, Purpose, usize), Reply>,
}

impl Replayer {
    pub fn new(tape: Arc<Tape>) -> Self {
        let mut replies = HashMap::new();
        let mut next = HashMap::new();
        let entries = tape.contents().recording.replies.clone();
        for Entry { agent, purpose, position, text, calls, cut_off, tokens, protocol } in entries {
            let next = next.entry((agent.clone(), purpose)).or_insert(0_usize);
            let position = position.unwrap_or(*next);
            *next = position.saturating_add(1);
            let calls = calls.into_iter().map(|Call { id, name, arguments }| ToolCall {
                id,
                name,
                arguments: json::to_text(&arguments),
            });
            replies.insert(
                (agent, purpose, position),
                Reply { text, calls: calls.collect(), cut_off, tokens, reasoning: None, protocol, framing: None },
            );
        }
        Self { tape, replies }
    }
}

#[async_trait]
impl ChatModel for Replayer {
    async fn reply(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, ModelError> {
        let ModelRequest { agent, purpose, position, .. } = request;
        let reply = self.replies.get(&(agent.clone(), *purpose, *position)).ok_or_else(|| {
            let purpose = format!("{purpose:?}").to_lowercase();
            ModelError::Failed(self.tape.lacks(&format!("{purpose} reply at position {position}")))
        })?;
        on_delta(Delta::Text(&reply.text));
        Ok(reply.clone())
    }
}
