//! The seam to the interpreter. A script pauses at each call, so the gate stays on this side of it.

use std::time::Duration;

use async_trait::async_trait;

use crate::envelope::Failure;

/// A script and all that it may see. Values are JSON text.
pub struct Script {
    pub code: String,
    /// Each tool's name, and the names of its arguments in order.
    pub tools: Vec<(String, Vec<String>)>,
    pub variables: Vec<(String, String)>,
    /// What it takes for the time, in milliseconds since 1970.
    pub now: i64,
    /// For its own computing, without its calls.
    pub timeout: Duration,
    pub memory: usize,
}

/// Where a script has got to.
pub enum Step {
    /// It wants these tools called with these arguments.
    Calls(Box<dyn Paused>, Vec<(String, String)>),
    Finished {
        printed: String,
        /// Top-level names that changed. One has no value if it no longer holds JSON.
        variables: Vec<(String, Option<String>)>,
        answer: Option<String>,
    },
}

#[async_trait]
pub trait Interpreter: Send + Sync {
    async fn start(&self, script: Script) -> Result<Step, Failure>;
}

/// A script that waits for its calls.
#[async_trait]
pub trait Paused: Send {
    /// Goes on, with an envelope for each.
    async fn resume(self: Box<Self>, envelopes: Vec<String>) -> Result<Step, Failure>;
}
