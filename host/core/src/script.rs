//! The seam to the interpreter. A script pauses at each call, so the gate stays on this side of it.

use std::time::Duration;

use async_trait::async_trait;

use crate::envelope::Failure;

/// A script and all that it may see. Values are JSON text.
pub struct Script {
    pub code: String,
    pub functions: Vec<Function>,
    pub variables: Vec<(String, String)>,
    /// Present if it is a block of the code protocol, whose functions return plain data and raise on a failure.
    pub block: Option<Block>,
    /// What it takes for the time, in milliseconds since 1970.
    pub now: i64,
    /// All of its randomness follows from this.
    pub seed: [u8; 32],
    /// For its own computing, without its calls.
    pub timeout: Duration,
    pub memory: usize,
    /// Another script is waiting for the specialist that runs this one.
    pub is_under_a_script: bool,
}

/// A tool, as a script knows it.
pub struct Function {
    pub name: String,
    /// The names of its arguments, in order.
    pub parameters: Vec<String>,
    /// Those of them that may be left out.
    pub optional: Vec<String>,
    /// For those that are ids, the function that finds them.
    pub id_finders: Vec<(String, String)>,
    /// The one that takes a name or other words, if it is a search.
    pub search_parameter: Option<String>,
    pub is_read_only: bool,
    /// The model has not seen it return anything in this run.
    pub is_new: bool,
    /// Its result is there to be read, as a skill is, and so is always shown whole.
    pub is_for_reading: bool,
}

/// What a block has beyond any other script.
pub struct Block {
    /// What the user asked for.
    pub request: String,
    /// The Python that binds again the names from earlier blocks that are not JSON.
    pub definitions: Vec<String>,
    /// How many characters of its output the model may be shown.
    pub room: usize,
    /// The functions to name when it calls one that does not exist.
    pub offered: Vec<String>,
    /// The app's read-only functions among them, to suggest when it finds nothing.
    pub readers: Vec<Function>,
    /// The readers that may be called for the model, to follow a lead.
    pub free_to_call: Vec<String>,
    /// The code of this run's blocks that are still in the history.
    pub earlier_blocks: Vec<String>,
    /// It is the block that has just changed something, once more.
    pub repeats_actions: bool,
}

/// Where a script has got to.
pub enum Step {
    /// It wants these tools called with these arguments.
    Calls(Box<dyn Paused>, Vec<(String, String)>),
    Finished(Finish),
    Raised(Raised),
}

/// The exception that ended a script.
pub struct Raised {
    pub error: String,
    /// What the model is shown of a block.
    pub report: Option<String>,
    /// The results that a block got before it failed, and that are new to the model.
    pub variables: Vec<(String, Option<String>)>,
    /// A block that would have set and printed only those.
    pub stand_in: Option<String>,
}

/// All that a script leaves when it succeeds.
pub struct Finish {
    pub printed: String,
    /// Top-level names that changed. One has no value if it no longer holds JSON.
    pub variables: Vec<(String, Option<String>)>,
    /// For a block's other top-level names, such as its imports, the Python that binds each again.
    pub definitions: Vec<(String, String)>,
    pub answer: Option<String>,
    /// What the model is shown of a block.
    pub report: Option<String>,
    /// A block to show in its place, if it looked in the wrong place and a lead was followed.
    pub stand_in: Option<String>,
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
