//! What is found while an app is loaded.

use crate::Problem;

/// What loading has found so far.
#[derive(Default)]
pub(crate) struct Findings {
    /// With any of these, the app does not start.
    pub(crate) fatal: Vec<Problem>,
    pub(crate) others: Vec<Problem>,
    /// Doubts, which only `check` gives.
    pub(crate) notes: Vec<Problem>,
    pub(crate) sources: Vec<Source>,
}

/// What a plugin, an MCP server or an API gave an app.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Source {
    /// The kind of its table in `agent.toml`: `plugins`, `mcp` or `openapi`.
    pub table: &'static str,
    /// The name of that table.
    pub name: String,
    /// How many tools that table chooses.
    pub tools: usize,
    /// How many there were to choose from.
    pub offered: usize,
    /// The operations or functions that cannot be tools, each with its name and the reason.
    pub left_out: Vec<(String, String)>,
}
