//! Enforces an app's policies: on the request, around each call, and on the answer.

mod admission;
mod answer;
mod approval;
mod chain;
mod triggers;

pub use approval::Decision;
use chain::Screened;
pub(crate) use chain::Subject;
