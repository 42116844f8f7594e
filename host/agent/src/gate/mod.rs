//! The one path that every tool call takes: resolve, coerce, validate, policies, approval, journal, run, policies,
//! journal.
//!
//! Each stage first looks at what the journal holds for the call, so passing a call again after a crash picks up
//! where it stopped.

pub(crate) mod batch;
mod call;
pub(crate) mod checked;
pub(crate) mod coerce;
pub(crate) mod completion;
mod delegation;
pub(crate) mod failures;
mod files;
pub(crate) mod permit;
mod question;
mod remote;
pub(crate) mod result;
mod running;
