//! The rules of a run: the loop, the gate and the journal. This crate has no I/O, clock or lock.
//!
//! A [`Run`] is a state machine. It is given one thing that happened, and returns records to store and effects to
//! perform. Its state is the fold of its records, so resuming a run is the same code as running it.

#![expect(clippy::large_enum_variant, reason = "a stage is held once, so boxing its variants would save nothing")]

mod agent;
mod aside;
mod attachments;
mod authority;
mod citations;
mod closing;
mod context;
mod conversation;
mod decision;
mod effect;
mod fold;
mod gate;
mod halt;
mod journal;
mod lifecycle;
mod output;
mod planner;
mod policies;
mod preview;
mod prompting;
mod prompts;
mod record;
mod request;
mod run;
mod script;
mod settings;
#[cfg(test)]
mod simulation;
mod spans;
mod state;
mod tools;
mod untrusted;
mod values;

pub use agent::{Agent, AgentParts, Specialist};
pub use attachments::{Content, ReadFile};
pub use decision::{Decision, Decisions};
pub use effect::{Caller, Command, Effect, EffectId, EffectResult, LiveEvents};
pub use gate::permit::Permit;
pub use journal::{CheckpointReader, Commit, Given, Journal, Requests, Variable, answered_by, base_of, exchange};
pub use output::check_schema;
pub use record::Task;
pub use request::{Accepted, Refusal, Request};
pub use run::{Input, Run};
pub use settings::{Limits, Mode, Settings, Stubs};
pub use tools::{Tool, Toolbox};
pub use untrusted::{Ask, Guard, is_gateway};
pub use values::{Deferred, StoredValue, Whole};
