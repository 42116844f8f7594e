//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use terret::{Mode, Status};

const STATUSES: [&str; 7] = ["running", "interrupted", "waiting", "answered", "blocked", "failed", "cancelled"];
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

#[derive(Subcommand)]
pub enum Plugin {
    /// Write the first source of a plugin into plugins/
    New {
        name: String,
        #[arg(long, value_enum, default_value = "rust")]
        lang: Language,
        /// Make a custom policy, in place of a tool
        #[arg(long)]
        policy: bool,
    },
    /// Show a component's manifest, tools and the grants that it asks for
    Inspect {
        /// A plugin of this app, a file, a URL or a registry reference
        #[arg(value_name = "REF")]
        reference: String,
        #[command(flatten)]
        format: Format,
    },
    /// Push a component to an OCI registry, with Docker's stored credentials
    Publish {
        file: PathBuf,
        /// Such as registry.example.com/team/weather:1.0.0; the tag is by default the package's version
        #[arg(value_name = "REF")]
        reference: String,
    },
    /// Add or update a package, once you consent to what it asks for
    Add {
        /// A registry reference, a URL, a file, or terret:NAME for a standard plugin
        #[arg(value_name = "REF")]
        reference: String,
        /// Consent without being asked
        #[arg(long, short)]
        yes: bool,
        /// Its name in this app, in place of its own
        #[arg(long)]
        name: Option<String>,
    },
    /// Restore the packages in terret.lock
    Install,
    /// Take a plugin out of the app, with its grants
    Remove { name: String },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
    #[value(alias = "typescript")]
    Ts,
}

#[derive(Subcommand)]
pub enum Policy {
    /// Show which policies a text fires and why, with no chat model
    Explain {
        /// By default, each line of standard input
        text: Option<String>,
        #[command(flatten)]
        format: Format,
    },
}

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print JSON, one object a line
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Run {
    /// The request, or - to read it from standard input
    pub prompt: String,
    #[command(flatten)]
    pub setting: Setting,
    /// Write the model's replies, and what comes from outside, to a file
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    #[command(flatten)]
    pub replay: Replay,
    #[command(flatten)]
    pub format: Format,
}

/// What a request is made in.
#[derive(Args)]
pub struct Setting {
    #[command(flatten)]
    pub thread: Thread,
    #[command(flatten)]
    pub caller: Caller,
    /// Give the thread a variable, from a file (NAME=@FILE) or as JSON or text (NAME=VALUE)
    #[arg(long = "var", value_name = "NAME=@FILE")]
    pub variables: Vec<String>,
    /// Attach an image, or a document that becomes a variable named after the file
    #[arg(long = "attach", value_name = "FILE")]
    pub attachments: Vec<PathBuf>,
    /// Have the answer fit the JSON Schema in this file, in place of the app's [output]
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    /// How much to plan and reflect, in place of the app's mode
    #[arg(long, value_parser = PossibleValuesParser::new(["fast", "balanced", "accurate"]).try_map(named::<Mode>))]
    pub mode: Option<Mode>,
}

/// Who is asking.
#[derive(Args)]
pub struct Caller {
    /// Ask as this user, who shares no threads with the others
    #[arg(long, value_name = "NAME", default_value = terret_core::store::LOCAL_USER, value_parser = user)]
    pub user: String,
    /// Tell tools and policies something that the model never sees
    #[arg(long = "meta", value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub metadata: Vec<(String, String)>,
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
pub struct Search {
    /// By default each line of standard input, with a line of JSON for each
    pub query: Option<String>,
    /// Give at most this many passages
    #[arg(long, value_name = "N", default_value = "5", value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub limit: u16,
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

#[derive(Args)]
pub struct Schedules {
    #[command(subcommand)]
    pub action: Option<ScheduleAction>,
    /// List the times after this one, such as 2027-03-27 or 2027-03-27T08:00:00+01:00
    #[arg(long, value_name = "TIME", value_parser = terret_runtime::parse_moment)]
    pub from: Option<i64>,
    /// Print JSON, one object a line
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum ScheduleAction {
    /// Fire a schedule now, and follow its run
    Run { name: String },
}

#[derive(Args)]
pub struct Reminders {
    #[command(subcommand)]
    pub action: Option<ReminderAction>,
    /// Whose reminders
    #[arg(long, global = true, value_name = "NAME", default_value = terret_core::store::LOCAL_USER, value_parser = user)]
    pub user: String,
    /// Print JSON, one object a line
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum ReminderAction {
    /// List the reminders, the soonest first. This is the default
    List,
    /// Cancel a reminder
    Cancel { id: String },
}

#[derive(Args)]
pub struct Notifications {
    #[command(subcommand)]
    pub action: Option<NotificationAction>,
    /// Print JSON, one object a line
    #[arg(long)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum NotificationAction {
    /// Queue again all that have failed for good
    Retry,
    /// Remove all that have failed for good
    Clear,
}

fn user(name: &str) -> Result<String, &'static str> {
    let is_fit = terret_core::text::is_fit_for_id(name);
    is_fit.then(|| name.to_owned()).ok_or("a user's name must be 1 to 200 bytes with no control characters")
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write it as KEY=VALUE")?;
    Ok((key.into(), value.into()))
}

fn json(text: &str) -> Result<serde_json::Value, String> {
    terret_core::json::unwrap_arguments(text).map_err(|error| format!("it must be a JSON object, but this {error}"))
}

fn example_names() -> PossibleValuesParser {
    PossibleValuesParser::new(terret_package::examples::names())
}

fn named<T: serde::de::DeserializeOwned>(name: String) -> serde_json::Result<T> {
    serde_json::from_value(name.into())
}

#[derive(Args)]
pub struct Resume {
    /// By default, the newest that can be resumed
    pub run: Option<String>,
    /// Approve what the run has listed; without RUN, a terminal shows that and asks first
    #[arg(long, group = "decision")]
    pub approve: bool,
    /// Deny what the run has listed; the agent is told, and goes on
    #[arg(long, group = "decision")]
    pub deny: bool,
    /// Answer the run's question
    #[arg(long, value_name = "TEXT", group = "decision", conflicts_with = "reason", allow_hyphen_values = true)]
    pub answer: Option<String>,
    /// Reply only to this approval or question
    #[arg(long, value_name = "ID", requires = "decision")]
    pub only: Option<String>,
    /// Approve the call with these arguments in place of its own
    #[arg(long, value_name = "JSON", requires_all = ["approve", "run"], value_parser = json)]
    pub arguments: Option<serde_json::Value>,
    /// Say why
    #[arg(long, value_name = "TEXT", requires = "decision")]
    pub reason: Option<String>,
    #[command(flatten)]
    pub replay: Replay,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Serve {
    /// Anything but loopback needs TERRET_TOKENS, or `oidc` under [auth]
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7860")]
    pub listen: String,
    /// Answer 429 while this many runs are in progress
    #[arg(long, value_name = "N", default_value = "1024")]
    pub max_runs: std::num::NonZeroUsize,
    /// Answer 429 to a user who has this many runs in progress
    #[arg(long, value_name = "N")]
    pub max_user_runs: Option<std::num::NonZeroUsize>,
    /// Answer 429 to a user who makes more requests than this in a minute
    #[arg(long, value_name = "N")]
    pub max_user_requests: Option<std::num::NonZeroU32>,
    /// How long runs get to finish after SIGTERM or Ctrl-C; the rest resume at the next start
    #[arg(long, value_name = "TIME", default_value = "25s")]
    pub drain: humantime::Duration,
    /// Answer to this name too, as behind a proxy
    #[arg(long, value_name = "HOST")]
    pub allow_host: Vec<String>,
    /// Let pages of this origin call the API, such as http://localhost:3000
    #[arg(long, value_name = "ORIGIN")]
    pub allow_origin: Vec<String>,
    #[command(flatten)]
    pub replay: Replay,
}

#[derive(Args)]
pub struct Test {
    /// Run only the cases whose names hold this. With --from, the name of the new case
    #[arg(default_value = "", hide_default_value = true)]
    pub filter: String,
    /// Ask the live model and reach the real servers, even in cases that have a recording
    #[arg(long)]
    pub live: bool,
    /// Do the same, and write each case's recording again
    #[arg(long)]
    pub record: bool,
    /// With --record: keep the model's recorded replies, and write only the rest again
    #[arg(long, requires = "record", conflicts_with = "live")]
    pub keep_replies: bool,
    /// Run each case this many times, and give its pass rate
    #[arg(long, value_name = "N", default_value = "1", conflicts_with = "record")]
    pub repeat: std::num::NonZeroUsize,
    /// Also write the results as JUnit XML, for a CI system
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write a new case from a stored run, and run nothing
    #[arg(long, value_name = "RUN", conflicts_with_all = ["live", "record", "repeat", "junit"])]
    pub from: Option<String>,
}

#[derive(Args)]
pub struct Thread {
    /// Continue this thread, or begin it
    #[arg(long = "thread", value_name = "ID")]
    pub id: Option<String>,
    /// Continue the thread of the last request
    #[arg(long = "continue", conflicts_with = "id")]
    pub latest: bool,
}

#[derive(Args)]
pub struct Replay {
    /// Take the model's replies, and what came from outside, from a file; plugins and policies still really run
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,
}

#[derive(Args)]
pub struct Call {
    pub tool: String,
    /// The arguments as a JSON object, or - to read them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    pub arguments: String,
    /// Use this thread's plugin state
    #[arg(long, value_name = "ID")]
    pub thread: Option<String>,
    #[command(flatten)]
    pub caller: Caller,
}
