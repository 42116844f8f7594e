//! Enforces an app's policies: on the request, around each call, and on the answer.

pub(crate) mod admission;
pub(crate) mod answer;
pub(crate) mod approval;
mod formatter;
pub(crate) mod input;
mod replacement;
pub(crate) mod round;
mod triggers;
