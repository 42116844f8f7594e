//! An app's MCP servers, from `[mcp.*]` and from `mcp_file`. One that is down is reported, and the
//! agent works without it.

mod file;
mod placeholders;
mod table;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use futures_util::future::join_all;
use terret_agent::Tool;
use terret_core::tool::ToolSource;
use terret_policy::AbsentSource;
use terret_remote::mcp::Server;

pub(crate) use file::read_file;
pub(crate) use table::ServerTable;

use super::environment::Environment;
use super::findings::Findings;
use super::recorded::RecordedTools;
use super::sources::{self, Choice};
use super::values::prefixed;
use crate::Problem;
use crate::error::Cause;

/// The servers of an app, and of the apps under it.
#[derive(Default)]
pub(crate) struct Servers {
    /// Those of the agent that this one replaces, which need not be started again.
    pub(crate) earlier: Vec<Arc<Server>>,
    pub(crate) connected: Vec<Arc<Server>>,
}

impl Servers {
    /// Connects to one app's, side by side. Gives their tools, and those that are down.
    pub(crate) async fn connect(
        &mut self,
        tables: &BTreeMap<String, ServerTable>,
        root: &Path,
        environment: &Environment,
        findings: &mut Findings,
    ) -> (Vec<Tool>, Vec<AbsentSource>) {
        let attempts: Vec<_> = tables.iter().map(|(name, table)| self.source(name, table, root, environment)).collect();
        let mut tools = Vec::new();
        let mut down = Vec::new();
        for ((name, table), connection) in tables.iter().zip(join_all(attempts).await) {
            let prefix = table.prefix.as_ref().unwrap_or(name);
            report_doubts(name, table, root, environment, findings);
            match connection {
                Ok((source, server)) => {
                    tools.extend(chosen_tools(source, prefix, table, environment, findings));
                    self.connected.extend(server);
                }
                Err(cause) => {
                    let problem = Problem::error(format!("the MCP server `{name}` is left out: {cause}"));
                    let cause = Cause::Outage { app: root.into(), server: name.clone() };
                    findings.others.push(Problem { cause, ..problem });
                    down.push(AbsentSource { name: name.clone(), prefix: prefixed(prefix, "") });
                }
            }
        }
        (tools, down)
    }

    /// In a replay there is no server, and its tools are as they were recorded.
    async fn source(
        &self,
        name: &str,
        table: &ServerTable,
        root: &Path,
        environment: &Environment,
    ) -> Result<(Arc<dyn ToolSource>, Option<Arc<Server>>), String> {
        if let Some(recorded) = environment.replayed() {
            return Ok((RecordedTools::listed(name, false, &*recorded.source("mcp", name))?, None));
        }
        let server = Arc::new(self.reach(name, table, root, environment).await?);
        environment.hide(&server.settings().secrets);
        Ok((server.clone(), Some(server)))
    }

    pub(crate) async fn reach(
        &self,
        name: &str,
        table: &ServerTable,
        root: &Path,
        environment: &Environment,
    ) -> Result<Server, String> {
        let settings = table.settings(name, root, environment)?;
        match self.earlier.iter().find(|server| *server.settings() == settings) {
            Some(server) => Ok(server.as_it_is_now().await),
            None => Server::connect(settings).await,
        }
    }
}

fn report_doubts(name: &str, table: &ServerTable, root: &Path, environment: &Environment, findings: &mut Findings) {
    findings.others.extend(table.warnings.iter().map(Problem::warning));
    findings.notes.extend(table.notes.iter().map(Problem::warning));
    for word in table.possible_variables.iter().filter(|word| environment.get(word).is_none()) {
        let doubt = format!("a value of the MCP server `{name}` looks like a variable that is not set");
        findings.notes.push(Problem::warning(format!("{doubt}, so it is sent as text; if it is one, set {word}")));
    }
    if let Some(file) = table.env_file(root, environment).ok().flatten().filter(|file| !file.is_file()) {
        let file = super::files::shown(&file);
        findings.others.push(Problem::warning(format!("the MCP server `{name}` starts without {file}; create that")));
    }
}

fn chosen_tools(
    server: Arc<dyn ToolSource>,
    prefix: &str,
    table: &ServerTable,
    environment: &Environment,
    findings: &mut Findings,
) -> Vec<Tool> {
    let name = server.name();
    let all: Vec<_> = server.tools().iter().flat_map(|tool| names_of(name, &tool.name)).collect();
    for pattern in table.exclude.unmatched(&all) {
        let guess = terret_core::text::did_you_mean(pattern, server.tools().iter().map(|tool| tool.name.as_str()));
        findings.notes.push(Problem::warning(format!("`{name}` has no tool `{pattern}` to leave out{guess}")));
    }
    let is_excluded = |name: &String| table.exclude.names(name) || table.exclude_everywhere.names(name);
    let is_excluded = |own: &str| names_of(name, own).iter().any(is_excluded);
    let choice = Choice { table: "mcp", prefix, chosen: &table.tools, is_excluded: &is_excluded };
    sources::remote_tools(server.clone(), true, &choice, environment, findings)
}

/// Other clients name a tool alone, or after its server in one of several ways.
fn names_of(server: &str, tool: &str) -> [String; 4] {
    [tool.into(), format!("{server}_{tool}"), format!("{server}__{tool}"), format!("mcp__{server}__{tool}")]
}
