//! Performs the effects of runs, and supervises them. The rules are all in `terret-agent`.
//!
//! A [`Harness`] starts and resumes runs, a [`History`] reads them back, and a [`Supervisor`] keeps many going in
//! a server.

mod approvals;
mod attachments;
mod clock;
mod driver;
mod effects;
mod erasure;
mod error;
mod feed;
mod files;
mod follower;
mod harness;
mod history;
mod idempotency;
mod moment;
mod notifications;
mod places;
mod plugin_state;
mod recovery;
mod replay;
mod signing;
mod supervisor;
mod tail;
mod triggers;
mod values;

pub use clock::now_millis;
pub use driver::{Controls, Observer};
pub use error::RunError;
pub use follower::Follower;
pub use harness::Harness;
pub use history::History;
pub use moment::parse_moment;
pub use notifications::{GIVE_UP_AFTER, Notifier, Receiver, Target};
pub use places::RunLimits;
pub use signing::SigningKey;
pub use supervisor::{AgentLoader, LoadedAgent, Monitor, Supervisor};
pub use tail::Tail;
pub use triggers::{
    Delivery, Fired, Job, Period, ReminderTools, Reminders, Schedule, Scheme, Secret, Timing, Triggers, Webhook, Zone,
};
