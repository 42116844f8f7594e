//! The seam to a recording of what came from outside: plugins' HTTP, MCP servers, REST APIs and remote agents.

use std::fmt::Debug;

use serde_json::Value;

/// One source's part of a recording.
pub trait Outside: Debug + Send + Sync {
    /// Whether replies come from the recording, so that nothing may be sent.
    fn is_replayed(&self) -> bool;

    /// The reply that was recorded for a request. An error says that there is none, and what to do.
    fn replay(&self, request: &Value) -> Result<Value, String>;

    fn record(&self, request: Value, reply: Value);
}
