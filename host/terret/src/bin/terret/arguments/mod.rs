//! The command line. This file lists the commands, and the others hold their options.

mod format;
mod history;
mod plugins;
mod queries;
mod requests;
mod serve;
mod test;
mod triggers;
mod values;

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Parser, Subcommand};

pub use format::Format;
pub use history::{Approvals, Memory, MemoryAction, Runs, Show, Store};
pub use plugins::{Language, Plugin};
pub use queries::{Policy, Search};
pub use requests::{Call, Caller, Replay, Resume, Run, Setting, Thread};
pub use serve::Serve;
pub use test::Test;
pub use triggers::{NotificationAction, Notifications, ReminderAction, Reminders, ScheduleAction, Schedules};

const EXIT_STATUSES: &str = "Exit status: 0 answered, 1 failed, 2 bad usage or a bad app, \
    3 waiting for a person, 4 blocked by a policy, 130 cancelled.";

/// Runs agents whose tools are sandboxed WebAssembly components.
#[derive(Parser)]
#[command(name = "terret", version, after_help = EXIT_STATUSES)]
pub struct Arguments {
    /// The app's folder, which holds agent.toml
    #[arg(long, global = true, value_name = "DIR", default_value = ".")]
    pub app: PathBuf,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Make an app
    New {
        /// Its folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Copy an example app
        #[arg(long, value_name = "NAME", value_parser = example_names())]
        example: Option<String>,
    },
    /// Build the sources in plugins/ that have changed
    Build {
        /// Only these plugins
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
    /// Make, publish and add plugins
    #[command(subcommand)]
    Plugin(Plugin),
    /// Answer one request
    Run(Run),
    /// Hold a conversation in the terminal
    Chat(Setting),
    /// Continue a run that is waiting, was interrupted or has failed
    Resume(Resume),
    /// Run the app's test cases, tests/*.toml
    Test(Test),
    /// Call one tool through the gate, with no model, and print its envelope
    Call(Call),
    /// Serve the app over HTTP, with a web page
    Serve(Serve),
    /// Serve the app's tools, and the agent, to an MCP client on standard input and output
    Mcp,
    /// Sign in to one of the app's MCP servers
    Login {
        /// Its name in agent.toml
        server: String,
    },
    /// Forget the sign-in to an MCP server
    Logout {
        /// Its name in agent.toml
        server: String,
    },
    /// List the app's tools
    Tools(Format),
    /// Bring the index of the app's documents up to date, and report the files that gave no text
    Index(Format),
    /// Search the app's documents, with no chat model
    Search(Search),
    /// List what is remembered of a user, or forget a fact
    Memory(Memory),
    /// List the app's schedules with their next times, or fire one now
    Schedules(Schedules),
    /// List a user's reminders, or cancel one
    Reminders(Reminders),
    /// List the notifications that have not been delivered, or queue the failed ones again
    Notifications(Notifications),
    /// Load everything and report every problem, calling no model
    Check,
    /// Try the model, the servers, the store and the toolchains, and say how to mend what fails
    Doctor(Format),
    /// Print the JSON Schema of agent.toml, for an editor
    Schema,
    /// Look into the app's policies
    #[command(subcommand)]
    Policy(Policy),
    /// List runs, the newest first
    Runs(Runs),
    /// List the approvals that wait, or who decided what and when
    Approvals(Approvals),
    /// Print a run's events
    Show(Show),
    /// End a run
    Cancel { run: String },
    /// Move or trim the app's history, or erase a user
    #[command(subcommand)]
    Store(Store),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
}

fn example_names() -> PossibleValuesParser {
    PossibleValuesParser::new(terret_package::examples::names())
}
