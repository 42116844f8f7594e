//! What an agent is told, and how far a run may go.

/// One agent's configuration.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub name: String,
    pub instructions: String,
    pub limits: Limits,
}

/// Bounds on one run.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub steps: u64,
    pub tool_calls: u64,
    pub tokens: Option<u64>,
    /// Characters of a result that go into the prompt.
    pub inline_result: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 70, tool_calls: 1000, tokens: None, inline_result: 8000 }
    }
}

/// Why a run that reached a limit failed.
pub(crate) fn limit_reached(key: &str, value: u64) -> String {
    format!(
        "the run reached its limit of {value} {}\n  what it found is kept: raise `{key}` under [limits] in agent.toml, then resume it",
        key.replace('_', " ")
    )
}
