//! What an agent is told, and how far a run may go.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::cost::Cost;
use terret_core::envelope::Failure;
use terret_core::event::Status;

use crate::tools::Tool;
use crate::untrusted::Guard;

/// By the name of a target for notifications, the statuses of any run that it hears of.
pub type Listeners = Arc<BTreeMap<String, Vec<Status>>>;

/// One agent's configuration.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub name: String,
    pub instructions: String,
    /// For runs that do not choose their own.
    pub mode: Mode,
    /// A specialist with no mode of its own works in its caller's.
    pub inherits_mode: bool,
    pub limits: Limits,
    /// It is offered `ask_user`.
    pub may_ask: bool,
    /// What its answers must fit, in runs that bring no schema of their own.
    pub output_schema: Option<Value>,
    /// It is told the time of day beside the date, as it must be to set a reminder.
    pub knows_the_time: bool,
    pub listeners: Listeners,
    /// That of the run's own agent holds for its specialists too.
    pub guard: Option<Arc<Guard>>,
    /// So do these.
    pub stubs: Option<Arc<dyn Stubs>>,
}

/// A test's results for tools that are not to run.
pub trait Stubs: std::fmt::Debug + Send + Sync {
    /// There is none where the tool itself is to run.
    fn result(&self, tool: &Tool, arguments: &Value) -> Option<Result<Value, Failure>>;
}

/// How many extra model calls a run spends on getting things right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// None.
    Fast,
    /// One, to reflect, after a step that failed or found nothing.
    #[default]
    Balanced,
    /// It also plans first, reviews calls that change something, and checks its answer.
    Accurate,
}

/// Bounds on one run.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub steps: u64,
    pub tool_calls: u64,
    pub tokens: Option<u64>,
    pub cost: Option<Cost>,
    /// Characters of a result that go into the prompt.
    pub inline_result: usize,
    pub script_timeout: Duration,
    pub script_memory: usize,
    /// The tokens that the model can read at once.
    pub context_window: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            steps: 70,
            tool_calls: 1000,
            tokens: None,
            cost: None,
            inline_result: 8000,
            script_timeout: Duration::from_secs(30),
            script_memory: 512 << 20,
            context_window: 128_000,
        }
    }
}

/// Why a run that reached a limit failed.
pub(crate) fn limit_reached(key: &str, value: u64) -> String {
    format!("the run reached its limit of {value} {}\n  {}", key.replace('_', " "), remedy_for_limit(key))
}

pub(crate) fn cost_reached(spent: Cost, limit: Cost) -> String {
    format!("the run has cost {spent}, and its limit is {limit}\n  {}", remedy_for_limit("cost"))
}

fn remedy_for_limit(key: &str) -> String {
    format!("its thread keeps what it found: raise `{key}` under [limits] in agent.toml, then resume it")
}
