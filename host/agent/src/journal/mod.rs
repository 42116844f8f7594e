//! A run's journal: its records, the state that they fold to, and the events that they show.

mod approvals;
mod checkpoint;
mod delta;
mod ending;
mod events;
mod given;
mod log;
mod notifications;
mod reading;
mod requests;

pub use checkpoint::CheckpointReader;
pub use given::Given;
pub use log::{Commit, Journal, base_of};
pub use reading::{Variable, answered_by, exchange};
pub use requests::Requests;
