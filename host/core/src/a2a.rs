//! A2A's JSON in its two versions, for the client and the server alike. What is read may be in either.

use serde_json::{Value, json};

use crate::file::File;
use crate::json::items;

/// In a message's metadata: how many delegations led to it.
pub const DEPTH: &str = "terret/depth";
/// In a part's metadata: its data is `{"value": …}` only because 0.3 takes nothing but objects.
const WRAPPED: &str = "terret/wrapped";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    V1,
    V03,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Send,
    Stream,
    Get,
    Cancel,
    Subscribe,
}

const METHODS: [(Method, &str, &str); 5] = [
    (Method::Send, "SendMessage", "message/send"),
    (Method::Stream, "SendStreamingMessage", "message/stream"),
    (Method::Get, "GetTask", "tasks/get"),
    (Method::Cancel, "CancelTask", "tasks/cancel"),
    (Method::Subscribe, "SubscribeToTask", "tasks/resubscribe"),
];

impl Method {
    /// The two versions share no name, so a name tells which is spoken.
    pub fn named(name: &str) -> Option<(Self, Version)> {
        let (method, new, _) = METHODS.iter().find(|(_, new, old)| [*new, *old].contains(&name))?;
        Some((*method, if name == *new { Version::V1 } else { Version::V03 }))
    }

    pub fn name(self, version: Version) -> &'static str {
        let (_, new, old) = METHODS[self as usize];
        if version == Version::V1 { new } else { old }
    }
}

impl Version {
    /// Only the first two parts of a number count.
    pub fn numbered(number: &str) -> Option<Self> {
        [Self::V1, Self::V03].into_iter().find(|version| number.split('.').take(2).eq(version.number().split('.')))
    }

    pub fn number(self) -> &'static str {
        if self == Self::V1 { "1.0" } else { "0.3" }
    }

    /// 0.3 tags an object with its kind.
    pub fn tagged(self, kind: &str, mut object: Value) -> Value {
        if self == Self::V03 {
            object["kind"] = kind.into();
        }
        object
    }

    /// An object as a result: 1.0 wraps it in a key that names its kind.
    pub fn result(self, kind: &str, object: Value) -> Value {
        if self == Self::V1 { json!({kind.replace("-u", "U"): object}) } else { self.tagged(kind, object) }
    }

    /// From a state as 0.3 writes it, such as `input-required`.
    pub fn state(self, state: &str) -> String {
        if self == Self::V1 { format!("TASK_STATE_{}", state.to_uppercase().replace('-', "_")) } else { state.into() }
    }

    /// A text part for text, and a data part for anything else.
    pub fn part(self, content: Value) -> Value {
        match content {
            Value::String(text) => self.tagged("text", json!({"text": text})),
            data @ Value::Object(_) => self.tagged("data", json!({"data": data})),
            data if self == Self::V1 && !data.is_null() => json!({"data": data}),
            data => self.tagged("data", json!({"data": {"value": data}, "metadata": {WRAPPED: true}})),
        }
    }

    /// A part that says where a file can be fetched.
    pub fn file_part(self, address: &str, file: &File) -> Value {
        match self {
            Self::V1 => json!({"url": address, "filename": file.name, "mediaType": file.media_type}),
            Self::V03 => {
                json!({"kind": "file", "file": {"uri": address, "name": file.name, "mimeType": file.media_type}})
            }
        }
    }

    /// `role` is `user` or `agent`.
    pub fn message(self, id: &str, role: &str, contents: impl IntoIterator<Item = Value>) -> Value {
        let role = if self == Self::V1 { format!("ROLE_{}", role.to_uppercase()) } else { role.into() };
        let parts: Value = contents.into_iter().map(|content| self.part(content)).collect();
        self.tagged("message", json!({"messageId": id, "role": role, "parts": parts}))
    }
}

/// The kind of a result as 0.3 names it, and the object itself.
pub fn read_result(mut result: Value) -> (&'static str, Value) {
    for kind in ["task", "message", "status-update", "artifact-update"] {
        if result["kind"] == kind {
            return (kind, result);
        }
        if let Some(inner) = result.get_mut(kind.replace("-u", "U")) {
            return (kind, inner.take());
        }
    }
    ("task", result)
}

/// A status's state as 0.3 writes it.
pub fn read_state(status: &Value) -> String {
    status["state"].as_str().unwrap_or_default().trim_start_matches("TASK_STATE_").to_lowercase().replace('_', "-")
}

/// What is in the parts of a message or an artifact.
#[derive(Default)]
pub struct Contents {
    pub texts: Vec<String>,
    pub data: Vec<Value>,
    /// The parts themselves.
    pub files: Vec<Value>,
}

impl Contents {
    pub fn of(holder: &Value) -> Self {
        let mut contents = Self::default();
        for part in items(&holder["parts"]) {
            match (part["text"].as_str(), part.get("data")) {
                (Some(text), _) => contents.texts.push(text.into()),
                (_, Some(data)) if part["metadata"][WRAPPED] == true => contents.data.push(data["value"].clone()),
                (_, Some(data)) => contents.data.push(data.clone()),
                _ => contents.files.push(part.clone()),
            }
        }
        contents
    }
}
