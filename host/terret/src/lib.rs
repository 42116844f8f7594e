//! An agent harness. You write what the agent is told and which tools it has; Terret runs the
//! loop, keeps the state, enforces the policies and streams what happens.
//!
//! ```no_run
//! # async fn example() -> Result<(), terret::Error> {
//! let agent = terret::Agent::builder()
//!     .model(terret::Model::from_env()?)
//!     .plugins("plugins")
//!     .instructions("You plan day trips.")
//!     .policies(".cuga")
//!     .build()
//!     .await?; // or terret::Agent::load("my-agent").await?
//! let outcome = agent.run("Plan my Saturday").await?;
//! println!("{}", outcome.text());
//! # Ok(()) }
//! ```
//!
//! By default this crate also builds the `terret` command, its server and a PostgreSQL client. With
//! `default-features = false` it builds none of them, and the feature `postgres` brings the client back.
//!
//! What is documented here keeps working in every later version. Items that are hidden from these pages, and the
//! `terret-*` crates under this one, may change at any time.

#![warn(missing_docs)]

mod about;
mod agent;
mod app;
mod builder;
mod cases;
#[doc(hidden)]
pub mod command;
mod doctor;
mod documents;
mod error;
mod explain;
mod history;
mod live;
mod model;
mod native;
mod progress;
mod run;
mod triggers;

pub use agent::Agent;
pub use app::grants::Grants;
pub use app::specialist::Specialist;
pub use builder::AgentBuilder;
pub use error::{Error, ErrorKind, Problem};
pub use explain::Firing;
pub use history::History;
pub use live::LiveAgent;
pub use model::Model;
pub use progress::Progress;
pub use run::{Request, Run};
pub use terret_agent::{Decision, Mode};
pub use terret_core::approvals::{ListedApproval, Ruling};
pub use terret_core::cost::Cost;
pub use terret_core::envelope::{Envelope, Failure};
pub use terret_core::event::{Approval, Event, EventKind, Outcome, PlanStep, Question, Status, Usage};
pub use terret_core::file::File;
pub use terret_core::memory::Fact;
pub use terret_core::passage::Passage;
pub use terret_core::reminder::Reminder;
pub use terret_core::store::{RunFilter, RunSummary};
pub use terret_core::tool::ToolSpec;
pub use terret_core::trigger::{Trigger, TriggerKind};
pub use terret_documents::{FileProblem, Found, IndexReport};

// Only hidden methods take or give these.
#[doc(hidden)]
pub use {app::findings::Source, terret_core::outbox::Notification, terret_core::store::RunQuery};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/library.md")]
struct Manual;
