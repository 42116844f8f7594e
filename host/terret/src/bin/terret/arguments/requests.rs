//! Options of the commands that start or continue a run: `run`, `chat`, `call` and `resume`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use terret::Mode;

use super::format::Format;
use super::values::{named, user};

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

#[derive(Args)]
pub struct Thread {
    /// Continue this thread, or begin it
    #[arg(long = "thread", value_name = "ID")]
    pub id: Option<String>,
    /// Continue the thread of the last request
    #[arg(long = "continue", conflicts_with = "id")]
    pub latest: bool,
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
pub struct Replay {
    /// Take the model's replies, and what came from outside, from a file; plugins and policies still really run
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write it as KEY=VALUE")?;
    Ok((key.into(), value.into()))
}

fn json(text: &str) -> Result<serde_json::Value, String> {
    terret_core::json::unwrap_arguments(text).map_err(|error| format!("it must be a JSON object, but this {error}"))
}
