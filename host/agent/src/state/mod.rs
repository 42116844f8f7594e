//! A run's state, and what can be asked of it. Only `fold` changes it.

mod call;
mod question;
mod run;
mod screening;
mod specialist;
mod spending;
mod step;

pub(crate) use call::{CallState, PATIENCE, Progress, RemoteCall, Streak};
pub(crate) use question::PutQuestion;
pub(crate) use run::{Phase, RunState, sole_call};
pub(crate) use screening::Asked;
pub(crate) use specialist::Delegation;
pub(crate) use step::{Step, StepCall};
