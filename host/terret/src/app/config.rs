//! `agent.toml`.

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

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

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub(crate) instructions: Option<String>,
    pub(crate) instructions_file: Option<PathBuf>,
    pub(crate) name: Option<String>,
    pub(crate) description: String,
    pub(crate) mode: Mode,
    pub(crate) ask_user: bool,
    pub(crate) tools: Globs,
    pub(crate) examples: Vec<String>,
    pub(crate) skills: Globs,
    pub(crate) agents: BTreeMap<String, Specialist>,
    pub(crate) model: ModelSettings,
    pub(crate) embeddings: EmbeddingsTable,
    pub(crate) documents: BTreeMap<String, DocumentsTable>,
    pub(crate) memory: Option<MemoryTable>,
    pub(crate) reminders: bool,
    pub(crate) schedules: BTreeMap<String, ScheduleTable>,
    pub(crate) webhooks: BTreeMap<String, WebhookTable>,
    pub(crate) notify: BTreeMap<String, NotifyTable>,
    pub(crate) public_url: Option<String>,
    pub(crate) untrusted: Option<UntrustedTable>,
    pub(crate) auth: AuthTable,
    limits: LimitsTable,
    output: OutputTable,
    pub(crate) plugins: BTreeMap<String, Grants>,
    pub(crate) mcp: BTreeMap<String, ServerTable>,
    pub(crate) mcp_file: Option<PathBuf>,
    pub(crate) openapi: BTreeMap<String, ApiTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DocumentsTable {
    pub(crate) folder: PathBuf,
    #[serde(default)]
    pub(crate) description: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MemoryTable {}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LimitsTable {
    steps: Option<NonZeroU64>,
    tool_calls: Option<u64>,
    tokens: Option<NonZeroU64>,
    cost: Option<Cost>,
    inline_result: Option<NonZeroUsize>,
    script_timeout: Option<TimeLimit>,
    script_memory: Option<Size>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct OutputTable {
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
