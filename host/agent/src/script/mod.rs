//! A script is a container of calls. They are numbered in the order made, so running the script again meets the
//! journal's results in place of the tools.

mod execution;
mod harvest;
mod made_calls;
mod setup;

pub(crate) use execution::Execution;
