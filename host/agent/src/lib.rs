//! The loop and the gate. This crate knows no provider, database or sandbox.
//!
//! A run is its journal: `state` folds the records, `decide` picks the next action without I/O, and
//! `driver` performs it and appends more. Resuming is therefore the same code as running.

mod compaction;
mod conversation;
mod decide;
mod driver;
mod gate;
mod harness;
mod journal;
mod lapses;
mod policies;
mod preview;
mod prompts;
mod settings;
mod spans;
mod state;
mod tools;
mod transcript;
mod values;

pub use harness::{Controls, Harness, Observer, Parts, RunError, Specialist, Start, Task};
pub use journal::{History, Tail, Variable};
pub use policies::Decision;
pub use settings::{Limits, Mode, Settings};
pub use tools::{Tool, Toolbox};
