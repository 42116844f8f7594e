//! Options of the commands that read or change the store: `runs`, `show`, `approvals`, `memory` and `store`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use terret::Status;

use super::format::Format;
use super::values::{named, user};

const STATUSES: [&str; 7] = ["running", "interrupted", "waiting", "answered", "blocked", "failed", "cancelled"];

#[derive(Args)]
pub struct Runs {
    /// List at most this many
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Only those that stand so
    #[arg(long, value_parser = PossibleValuesParser::new(STATUSES).try_map(named::<Status>))]
    pub status: Option<Status>,
    /// Only those that began since then, such as 2h, 2026-11-30 or 2026-11-30T08:00:00+01:00
    #[arg(long, value_name = "TIME", value_parser = terret_runtime::parse_moment)]
    pub since: Option<i64>,
    /// Only this user's
    #[arg(long, value_name = "NAME")]
    pub user: Option<String>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Show {
    pub run: String,
    /// Print only the whole of a large value, by an event's `ref`
    #[arg(long, value_name = "REF", group = "part")]
    pub value: Option<String>,
    /// Write only a file that a tool returned to standard output, by its `ref`
    #[arg(long, value_name = "REF", group = "part")]
    pub file: Option<String>,
    /// Print each request that a model was sent, as a line of JSON
    #[arg(long, group = "part")]
    pub requests: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Approvals {
    /// List those that were decided, in place of those that wait
    #[arg(long)]
    pub decided: bool,
    /// Only those that were decided since then, such as 7d or 2026-11-30
    #[arg(long, value_name = "TIME", requires = "decided", value_parser = terret_runtime::parse_moment)]
    pub since: Option<i64>,
    /// Only those of this user's runs
    #[arg(long, value_name = "NAME")]
    pub user: Option<String>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Memory {
    #[command(subcommand)]
    pub action: Option<MemoryAction>,
    /// Whose memory
    #[arg(long, global = true, value_name = "NAME", default_value = terret_core::store::LOCAL_USER, value_parser = user)]
    pub user: String,
    /// Print JSON, one object a line
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum MemoryAction {
    /// List the facts, the oldest first. This is the default
    List,
    /// Remove a fact
    #[command(alias = "delete")]
    Forget { id: String },
}

#[derive(Subcommand)]
pub enum Store {
    /// Copy the whole history from a SQLite file to PostgreSQL
    Copy {
        /// Such as .terret/state/store.db
        from: PathBuf,
        /// A postgres:// URL
        to: String,
    },
    /// Delete the threads that have not been used for a time, unless they have an unfinished run or a reminder
    Prune {
        /// Such as 30d
        #[arg(long, value_name = "TIME")]
        older_than: humantime::Duration,
    },
    /// Erase all that is stored of a user: runs, threads, files, variables, approvals, memory, reminders and state
    Erase {
        #[arg(value_name = "NAME")]
        user: String,
        /// Erase without being asked
        #[arg(long, short)]
        yes: bool,
    },
}
