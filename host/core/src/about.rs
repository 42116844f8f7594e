//! What an app says of itself to those who use it over HTTP. It holds no variable's or secret's value.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::tool::ToolSpec;

#[derive(Clone, Serialize, JsonSchema)]
pub struct About {
    pub name: String,
    pub description: String,
    /// Requests to try.
    pub examples: Vec<String>,
    /// That of runs which choose none.
    pub mode: String,
    pub plugins: Vec<AboutPlugin>,
    pub policies: Vec<AboutPolicy>,
    /// Its specialists.
    pub agents: Vec<Described>,
    pub skills: Vec<Described>,
    /// Whether it remembers facts about its users.
    pub memory: bool,
    /// Whether it can set reminders.
    pub reminders: bool,
    /// What loading found wrong.
    pub problems: Vec<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct AboutTool {
    #[serde(flatten)]
    pub spec: ToolSpec,
    /// The plugin, the server or the API that it comes from.
    pub source: String,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct AboutPlugin {
    pub name: String,
    /// By the keys of its table in `agent.toml`.
    #[schemars(extend("type" = "object"))]
    pub grants: Value,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct AboutPolicy {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// The tools that it is about, if it names any.
    pub tools: Vec<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Described {
    pub name: String,
    pub description: String,
}
