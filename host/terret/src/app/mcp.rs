//! An app's MCP servers, from `[mcp.*]` and from `mcp_file`. One that is down is reported, and the
//! agent works without it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::Value;
use terret_agent::Tool;
use terret_policy::AbsentSource;
use terret_remote::mcp::{Program, Server, Settings, Transport};

use super::environment::Environment;
use super::findings::Findings;
use super::values::{Globs, TimeLimit, prefixed};
use super::{files, sources};
use crate::error::Cause;
use crate::{Error, Problem};

const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ServerTable {
    url: Option<String>,
    headers: BTreeMap<String, String>,
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    cwd: Option<String>,
    timeout: Option<TimeLimit>,
    accept_defaults: bool,
    prefix: Option<String>,
    tools: Globs,
    /// Why an entry of `mcp_file` cannot be used.
    #[serde(skip)]
    unsupported: Option<&'static str>,
}

/// Reads the `mcpServers` files of other programs, whose keys vary and whose extra ones mean nothing here.
pub(crate) fn read_file(path: &Path) -> Result<BTreeMap<String, ServerTable>, Error> {
    let file: Value = json5::from_str(&files::read_text(path)?)
        .map_err(|error| files::fault(path, format!("this is not valid JSON ({error})")))?;
    let servers = file.get("mcpServers").or(file.get("servers")).and_then(Value::as_object);
    let servers = servers.ok_or_else(|| files::fault(path, "it has no `mcpServers` object"))?;
    let read = |(name, entry): (&String, &Value)| {
        let text = |keys: &[&str]| keys.iter().find_map(|key| entry[key].as_str()).map(str::to_owned);
        let texts = |key: &str| {
            entry[key]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, value)| (name.clone(), terret_core::json::to_text(value)))
                .collect()
        };
        let args = match &entry["args"] {
            Value::Null => Vec::new(),
            Value::Array(args) => args.iter().map(terret_core::json::to_text).collect(),
            _ => return Err(files::fault(path, format!("the `args` of `{name}` must be a list"))),
        };
        let old = "it uses HTTP+SSE, which MCP has retired; give its streamable HTTP address, which often ends in /mcp";
        let table = ServerTable {
            url: text(&["url", "serverUrl", "httpUrl"]),
            headers: texts("headers"),
            command: text(&["command"]),
            args,
            env: texts("env"),
            cwd: text(&["cwd"]),
            unsupported: (text(&["type", "transport"]).as_deref() == Some("sse")).then_some(old),
            ..ServerTable::default()
        };
        Ok((name.clone(), table))
    };
    servers.iter().filter(|(_, entry)| entry["disabled"] != true && entry["enabled"] != false).map(read).collect()
}

impl ServerTable {
    /// The files that its command line names. They run unsandboxed, so no plugin may write them.
    pub(crate) fn program_files(&self, root: &Path) -> impl Iterator<Item = PathBuf> {
        let folder = root.join(self.cwd.as_deref().unwrap_or_default());
        self.command.iter().chain(&self.args).map(move |word| folder.join(word)).filter(|path| path.is_file())
    }

    pub(crate) async fn connect(&self, name: &str, root: &Path, environment: &Environment) -> Result<Server, String> {
        let settings = self.settings(name, root, environment)?;
        Server::connect(settings).await
    }

    fn settings(&self, name: &str, root: &Path, environment: &Environment) -> Result<Settings, String> {
        let secrets = RefCell::new(Vec::new());
        let expand = |text: &String| {
            let text = text.replace("${workspaceFolder}", &root.to_string_lossy());
            let variables =
                text.split("${").skip(1).filter_map(|rest| rest.trim_start_matches("env:").split(['}', ':']).next());
            secrets.borrow_mut().extend(variables.filter_map(|variable| environment.get(variable)));
            environment.expand(&text)
        };
        let expand_all = |texts: &BTreeMap<String, String>| {
            texts.iter().map(|(key, text)| Ok((key.clone(), expand(text)?))).collect::<Result<_, String>>()
        };
        let transport = match (&self.url, &self.command, self.unsupported) {
            (.., Some(why)) => return Err(why.into()),
            (Some(url), None, _) => {
                let url = expand(url)?;
                let client = terret_net::client(!url.starts_with("http:")).map_err(|error| error.to_string())?;
                Transport::Http { url, headers: expand_all(&self.headers)?, client }
            }
            (None, Some(command), _) => Transport::Stdio(Program {
                command: expand(command)?,
                arguments: self.args.iter().map(expand).collect::<Result<_, _>>()?,
                env: expand_all(&self.env)?,
                folder: root.join(self.cwd.as_ref().map(expand).transpose()?.unwrap_or_default()),
            }),
            _ => return Err("it needs either a `url` or a `command`".into()),
        };
        let timeout = self.timeout.map_or(TIMEOUT, |limit| limit.0);
        Ok(Settings {
            name: name.to_owned(),
            transport,
            timeout,
            accept_defaults: self.accept_defaults,
            secrets: secrets.take(),
            cache: terret_sandbox::cache_folder(),
        })
    }
}

/// Connects to them side by side. Gives their tools, and those that are down.
pub(crate) async fn connect(
    tables: &BTreeMap<String, ServerTable>,
    root: &Path,
    environment: &Environment,
    findings: &mut Findings,
) -> (Vec<Tool>, Vec<AbsentSource>) {
    let attempts: Vec<_> = tables.iter().map(|(name, table)| table.connect(name, root, environment)).collect();
    let mut tools = Vec::new();
    let mut down = Vec::new();
    for ((name, table), connection) in tables.iter().zip(join_all(attempts).await) {
        let prefix = table.prefix.as_ref().unwrap_or(name);
        match connection {
            Ok(server) => tools.extend(sources::tools(Arc::new(server), "mcp", prefix, &table.tools, findings)),
            Err(cause) => {
                let problem = Problem::error(format!("the MCP server `{name}` is left out: {cause}"));
                findings
                    .others
                    .push(Problem { cause: Cause::Outage { app: root.into(), server: name.clone() }, ..problem });
                down.push(AbsentSource { name: name.clone(), prefix: prefixed(prefix, "") });
            }
        }
    }
    (tools, down)
}
