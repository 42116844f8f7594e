//! Recordings: a model's replies in a file that people can read and write.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::json;
use terret_core::model::{
    ChatModel, Delta, ModelError, ModelRequest, OnDelta, Protocol, Purpose, Reply, Tokens, ToolCall,
};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Recording {
    version: u32,
    /// For readers, such as who wrote the replies.
    #[serde(default, skip_serializing_if = "is_default")]
    note: String,
    replies: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    #[serde(default, skip_serializing_if = "is_default")]
    agent: String,
    #[serde(default, skip_serializing_if = "is_default")]
    purpose: Purpose,
    /// By default, one after the last entry of the same agent and purpose.
    #[serde(default)]
    position: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    calls: Vec<Call>,
    #[serde(default, skip_serializing_if = "is_default")]
    cut_off: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    tokens: Tokens,
    #[serde(default, skip_serializing_if = "is_default")]
    protocol: Option<Protocol>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    #[serde(default, skip_serializing_if = "is_default")]
    id: String,
    name: String,
    /// An object, or the model's own text where that was not one.
    #[serde(default)]
    arguments: Value,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Passes requests on to a model, and keeps its replies in a file.
pub struct Recorder {
    model: Arc<dyn ChatModel>,
    path: PathBuf,
    recording: Mutex<Recording>,
}

impl Recorder {
    /// Fails now, before any reply is paid for, if the file cannot be written.
    pub fn new(model: Arc<dyn ChatModel>, path: &Path) -> Result<Self, String> {
        std::fs::File::options().create(true).append(true).open(path).map_err(|error| unwritable(path, &error))?;
        let recording = Recording { version: VERSION, note: String::new(), replies: Vec::new() };
        Ok(Self { model, path: path.to_owned(), recording: Mutex::new(recording) })
    }
}

fn unwritable(path: &Path, error: &std::io::Error) -> String {
    format!("cannot write the recording {}: {error}", path.display())
}

#[async_trait]
impl ChatModel for Recorder {
    async fn reply(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, ModelError> {
        let reply = self.model.reply(request, on_delta).await?;
        let calls = reply.calls.iter().cloned().map(|ToolCall { id, name, arguments }| {
            let object = json::parse(&arguments).ok().filter(Value::is_object);
            Call { id, name, arguments: object.unwrap_or(arguments.into()) }
        });
        let mut recording = self.recording.lock().unwrap_or_else(PoisonError::into_inner);
        recording.replies.push(Entry {
            agent: request.agent.clone(),
            purpose: request.purpose,
            position: Some(request.position),
            text: reply.text.clone(),
            calls: calls.collect(),
            cut_off: reply.cut_off,
            tokens: reply.tokens.clone(),
            protocol: reply.protocol.filter(|_| request.purpose == Purpose::Step),
        });
        let json = serde_json::to_string_pretty(&*recording).map_err(std::io::Error::from);
        let written = json.and_then(|json| std::fs::write(&self.path, json + "\n"));
        written.map(|()| reply).map_err(|error| ModelError::Failed(unwritable(&self.path, &error)))
    }
}

/// Answers from a recording in place of a model.
pub struct Replayer {
    path: PathBuf,
    replies: HashMap<(String, Purpose, usize), Reply>,
}

impl Replayer {
    pub fn open(path: &Path) -> Result<Self, String> {
        let fault = |cause: &dyn std::fmt::Display| format!("cannot read the recording {}: {cause}", path.display());
        let bytes = std::fs::read(path).map_err(|error| fault(&error))?;
        let text = terret_core::text::decode(&bytes).map_err(|error| fault(&error))?;
        let header: Value = json::parse_stored(&text).map_err(|error| fault(&format!("it {error}")))?;
        if header["version"] != VERSION {
            return Err(fault(&format!("it needs \"version\": {VERSION}; if it has a later one, upgrade Terret")));
        }
        let recording: Recording = serde_json::from_str(&text).map_err(|error| fault(&error))?;
        let mut replies = HashMap::new();
        let mut next = HashMap::new();
        for Entry { agent, purpose, position, text, calls, cut_off, tokens, protocol } in recording.replies {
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
        Ok(Self { path: path.to_owned(), replies })
    }
}

#[async_trait]
impl ChatModel for Replayer {
    async fn reply(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, ModelError> {
        let ModelRequest { agent, purpose, position, .. } = request;
        let reply = self.replies.get(&(agent.clone(), *purpose, *position)).ok_or_else(|| {
            let path = self.path.display();
            let purpose = format!("{purpose:?}").to_lowercase();
            ModelError::Failed(format!(
                "the recording {path} has no {purpose} reply at position {position}, so this run has gone \
                 another way\n  \
                 record it again with --record"
            ))
        })?;
        on_delta(Delta::Text(&reply.text));
        Ok(reply.clone())
    }
}
