//! The circumstances of the current call.

use serde::Deserialize;
use serde_json::Value;

/// Who is calling, and how the app has configured this plugin.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Context {
    /// The same when a run resumes, so fit for an idempotency key.
    pub id: String,
    /// The agent's name.
    pub agent: String,
    /// The user's name.
    pub user: String,
    /// The user's roles, when the run began.
    pub roles: Vec<String>,
    /// The conversation's id.
    pub thread: String,
    /// The run's id.
    pub run: String,
    /// The `config` of the plugin's table in `agent.toml`, and of a policy's file over that.
    pub config: Value,
    /// An object of what the run's caller said of it. It is the caller's claim, and the model never sees it.
    pub metadata: Value,
    /// In a policy: the user's request.
    pub request: String,
    /// In a policy: its name, since several files can name one plugin.
    pub policy: String,
}

/// The circumstances of the current call.
pub fn context() -> Context {
    serde_json::from_str(&crate::host::context()).unwrap_or_default()
}
