//! `agent.toml`.

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use terret_agent::{Limits, Mode, Settings};
use terret_core::cost::Cost;
use terret_models::ModelSettings;

use super::api_table::ApiTable;
use super::auth::AuthTable;
use super::embeddings::EmbeddingsTable;
use super::layout::Layout;
use super::mcp::{self, ServerTable};
use super::trigger_tables::{NotifyTable, ScheduleTable, WebhookTable};
use super::untrusted_table::UntrustedTable;
use super::values::{Globs, Size, TimeLimit};
use super::{files, toml_file};
use crate::{Error, Grants, Specialist};

/// A Terret app: what its agent is told, and which tools it has.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    /// What the agent is told. Give this or `instructions_file`.
    pub(crate) instructions: Option<String>,
    /// A file that holds the instructions.
    pub(crate) instructions_file: Option<PathBuf>,
    /// What plugins, traces and a shared store know the app by. The default is "agent".
    pub(crate) name: Option<String>,
    /// What the agent is for, as people and other agents are told.
    pub(crate) description: String,
    /// How many extra model calls go on planning and checking.
    pub(crate) mode: Mode,
    /// Lets the agent put a question to its user, and wait for the answer.
    pub(crate) ask_user: bool,
    /// Names or globs that choose the agent's tools. By default it has all that no specialist lists.
    pub(crate) tools: Globs,
    /// Requests that the web page suggests.
    pub(crate) examples: Vec<String>,
    /// Names or globs that choose the agent's skills. By default it has all that no specialist lists.
    pub(crate) skills: Globs,
    /// Specialists that the agent can delegate to, by name.
    pub(crate) agents: BTreeMap<String, Specialist>,
    /// Which model to ask, and how.
    pub(crate) model: ModelSettings,
    /// The model that compares texts by meaning, for documents, memory, triggers and tool search.
    pub(crate) embeddings: EmbeddingsTable,
    /// Folders of documents that the agent can search and cite, by name.
    pub(crate) documents: BTreeMap<String, DocumentsTable>,
    /// With this table, the agent remembers facts about each user from one thread to the next.
    pub(crate) memory: Option<MemoryTable>,
    /// Lets the agent start a later run in its thread.
    pub(crate) reminders: bool,
    /// Runs that start at set times, by name.
    pub(crate) schedules: BTreeMap<String, ScheduleTable>,
    /// Runs that start when another system posts to `/v1/webhooks/NAME`.
    pub(crate) webhooks: BTreeMap<String, WebhookTable>,
    /// Addresses that are told when a run ends or waits, by name.
    pub(crate) notify: BTreeMap<String, NotifyTable>,
    /// Where people reach the app, for the links in notifications.
    pub(crate) public_url: Option<String>,
    /// Makes calls wait for a person once the agent has read what an outsider could have written.
    pub(crate) untrusted: Option<UntrustedTable>,
    /// How people sign in, and which roles they have.
    pub(crate) auth: AuthTable,
    /// Bounds on one run.
    pub(crate) limits: LimitsTable,
    /// The form of every answer.
    output: OutputTable,
    /// What each plugin may use, by its file's name. A plugin with no table has nothing.
    pub(crate) plugins: BTreeMap<String, Grants>,
    /// MCP servers whose tools the agent has, by name.
    pub(crate) mcp: BTreeMap<String, ServerTable>,
    /// Another client's list of MCP servers, such as `.mcp.json`.
    pub(crate) mcp_file: Option<PathBuf>,
    /// REST APIs whose operations are tools, by name.
    pub(crate) openapi: BTreeMap<String, ApiTable>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DocumentsTable {
    /// The folder that holds the files. Folders within it are included.
    pub(crate) folder: PathBuf,
    /// Tells the model when to look here.
    #[serde(default)]
    pub(crate) description: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MemoryTable {}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LimitsTable {
    /// How many times the model may be asked what to do next. The default is 70.
    pub(crate) steps: Option<NonZeroU64>,
    /// The default is 1000.
    tool_calls: Option<u64>,
    /// Of input and output together. There is no default.
    tokens: Option<NonZeroU64>,
    /// In the currency of the models' `price`, which each must then have.
    cost: Option<Cost>,
    /// A result with more characters than this enters the prompt as a preview. The default is 8000.
    inline_result: Option<NonZeroUsize>,
    /// How long a script may compute, not counting its calls. The default is "30s".
    script_timeout: Option<TimeLimit>,
    /// The default is "512MiB".
    script_memory: Option<Size>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct OutputTable {
    /// A JSON Schema file that every answer must fit.
    schema: Option<PathBuf>,
    /// What that file holds.
    #[serde(skip)]
    read: Option<serde_json::Value>,
}

impl Config {
    pub(crate) fn load(layout: &Layout) -> Result<Self, Error> {
        let path = layout.config_file();
        let mut config: Self = toml_file::read(&path)?;
        let fault = |message: &str| Err(files::fault(&path, message));
        match (&config.instructions, &config.instructions_file) {
            (Some(_), None) => {}
            (None, Some(file)) => config.instructions = Some(files::read_text(&layout.root.join(file))?),
            (Some(_), Some(_)) => return fault("it has both `instructions` and `instructions_file`; keep one"),
            (None, None) => {
                return fault(
                    "it has no `instructions`\n  add, above any [table]:\n    instructions = \"You help with …\"",
                );
            }
        }
        if let Some((name, why)) = config.openapi.iter().find_map(|(name, table)| Some((name, table.fault()?))) {
            return fault(&format!("[openapi.{name}] {why}"));
        }
        if let Some(name) = config.openapi.keys().find(|name| config.mcp.contains_key(*name)) {
            return fault(&format!("it has both [mcp.{name}] and [openapi.{name}]; rename one"));
        }
        let schema_file = config.output.schema.as_ref().map(|file| layout.root.join(file));
        config.output.read = schema_file.map(|file| files::read_schema(&file)).transpose()?;
        for (name, table) in config
            .mcp_file
            .as_ref()
            .map(|file| mcp::read_file(&layout.root.join(file)))
            .transpose()?
            .unwrap_or_default()
        {
            config.mcp.entry(name).or_insert(table);
        }
        Ok(config)
    }

    pub(crate) fn named_files(&self, root: &Path) -> impl Iterator<Item = PathBuf> {
        self.instructions_file
            .iter()
            .chain(&self.mcp_file)
            .chain(&self.output.schema)
            .chain(self.agents.values().flat_map(Specialist::paths))
            .map(PathBuf::as_path)
            .chain(self.openapi.values().filter_map(ApiTable::file))
            .map(move |file| root.join(file))
    }

    pub(crate) fn settings(&self) -> Settings {
        let table = &self.limits;
        let default = Limits::default();
        Settings {
            name: self.name.clone().unwrap_or_else(|| "agent".into()),
            instructions: self.instructions.clone().unwrap_or_default(),
            mode: self.mode,
            inherits_mode: false,
            may_ask: self.ask_user,
            output_schema: self.output.read.clone(),
            guard: None,
            stubs: None,
            knows_the_time: self.reminders,
            listeners: Arc::new(self.notify.iter().map(|(name, table)| (name.clone(), table.statuses())).collect()),
            limits: Limits {
                steps: table.steps.map_or(default.steps, NonZeroU64::get),
                tool_calls: table.tool_calls.unwrap_or(default.tool_calls),
                tokens: table.tokens.map(NonZeroU64::get),
                cost: table.cost,
                inline_result: table.inline_result.map_or(default.inline_result, NonZeroUsize::get),
                script_timeout: table.script_timeout.map_or(default.script_timeout, |limit| limit.0),
                script_memory: table.script_memory.map_or(default.script_memory, |size| size.0),
                context_window: self.model.context_window.map_or(default.context_window, NonZeroUsize::get),
            },
        }
    }
}
