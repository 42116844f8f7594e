//! A server's table in `agent.toml`, and the settings that it comes to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use terret_core::placeholders;
use terret_remote::mcp::{Address, OAuth, Program, Settings, Transport};

use crate::app::environment::Environment;
use crate::app::values::{Globs, TimeLimit};

const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ServerTable {
    /// The address of a server that speaks streamable HTTP. Give this or `command`.
    pub(super) url: Option<String>,
    /// Sent with every request. A value may hold `${VARIABLE}`.
    pub(super) headers: BTreeMap<String, String>,
    /// For `terret login`, where the service wants you to register a client.
    pub(super) oauth: OAuthTable,
    /// A program that speaks MCP on standard input and output. It runs with no sandbox.
    pub(super) command: Option<String>,
    /// That program's arguments.
    pub(super) args: Vec<String>,
    /// Its environment variables. A value may hold `${VARIABLE}`.
    pub(super) env: BTreeMap<String, String>,
    /// A file with more of them, as NAME=value lines.
    pub(super) env_file: Option<String>,
    /// The folder that it runs in, from the app's folder.
    pub(super) cwd: Option<String>,
    /// For connecting, and for each call. The default is "60s".
    pub(super) timeout: Option<TimeLimit>,
    /// Sends back a form that the server puts to the user, with its default values.
    pub(super) accept_defaults: bool,
    /// Put before each tool's name, in place of the table's name. "" gives none.
    pub(super) prefix: Option<String>,
    /// Names or globs that choose among the server's tools. By default, all.
    pub(super) tools: Globs,
    /// Tools to leave out, whatever `tools` says.
    pub(super) exclude: Globs,
    /// What `mcp_file` leaves out of all its servers.
    #[serde(skip)]
    pub(super) exclude_everywhere: Globs,
    /// Words in its entry that are variables if they are set, and otherwise stay as text.
    #[serde(skip)]
    pub(super) possible_variables: Vec<String>,
    /// Why an entry of `mcp_file` cannot be used.
    #[serde(skip)]
    pub(super) unsupported: Option<String>,
    /// Its keys that are not honoured, and may have been meant to protect something.
    #[serde(skip)]
    pub(super) warnings: Vec<String>,
    /// Its other keys that are not honoured, which only `check` gives.
    #[serde(skip)]
    pub(super) notes: Vec<String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct OAuthTable {
    /// The client that you registered. By default Terret registers itself.
    pub(super) client_id: Option<String>,
    /// Its secret. Write it as `${VARIABLE}`.
    pub(super) client_secret: Option<String>,
    /// The address of a document that describes the client, for servers that read those.
    pub(super) client_metadata_url: Option<String>,
    /// By default, those that the server names.
    pub(super) scopes: Vec<String>,
    /// An address on loopback. By default it has a free port.
    pub(super) redirect_uri: Option<String>,
}

/// Fills in a table's placeholders, and keeps the values of its variables, which may be secret.
struct Expander<'a> {
    root: &'a Path,
    environment: &'a Environment,
    secrets: Vec<String>,
}

impl<'a> Expander<'a> {
    fn new(root: &'a Path, environment: &'a Environment) -> Self {
        Self { root, environment, secrets: Vec::new() }
    }

    /// No shell stands between Terret and a program, so `~/` is read here.
    fn text(&mut self, text: &str) -> Result<String, String> {
        let home = || Some(std::env::home_dir()?.to_string_lossy().into_owned());
        let get = |name: &str| match name {
            "workspaceFolder" => Some(self.root.to_string_lossy().into_owned()),
            "workspaceFolderBasename" => Some(self.root.file_name()?.to_string_lossy().into_owned()),
            "userHome" => home(),
            _ => self.environment.get(name).inspect(|value| self.secrets.push(value.clone())),
        };
        let in_home =
            text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(std::path::is_separator));
        let text = in_home.map_or(text.to_owned(), |rest| format!("${{userHome}}{rest}"));
        placeholders::expand(&text, get, placeholders::required)
    }

    fn optional(&mut self, text: &Option<String>) -> Result<Option<String>, String> {
        text.as_ref().map(|text| self.text(text)).transpose()
    }
}

impl ServerTable {
    /// The files that its command line names. They run unsandboxed, so no plugin may write them.
    pub(crate) fn program_files(&self, root: &Path, environment: &Environment) -> Vec<PathBuf> {
        let mut expander = Expander::new(root, environment);
        let folder = root.join(expander.optional(&self.cwd).ok().flatten().unwrap_or_default());
        let words = self.command.iter().chain(&self.args).filter_map(|word| expander.text(word).ok());
        words.map(|word| folder.join(word)).filter(|path| path.is_file()).collect()
    }

    pub(crate) fn env_file(&self, root: &Path, environment: &Environment) -> Result<Option<PathBuf>, String> {
        Ok(Expander::new(root, environment).optional(&self.env_file)?.map(|file| root.join(file)))
    }

    pub(crate) fn settings(&self, name: &str, root: &Path, environment: &Environment) -> Result<Settings, String> {
        let mut expander = Expander::new(root, environment);
        let transport = match (&self.url, &self.command, &self.unsupported) {
            (.., Some(why)) => return Err(why.clone()),
            (Some(url), None, _) => Transport::Http(self.address(url, &mut expander)?.into()),
            (None, Some(command), _) => Transport::Stdio(self.program(command, &mut expander)?),
            _ => return Err("it needs either a `url` or a `command`".into()),
        };
        Ok(Settings {
            name: name.to_owned(),
            transport,
            timeout: self.timeout.map_or(TIMEOUT, |limit| limit.0),
            accept_defaults: self.accept_defaults,
            secrets: expander.secrets,
            cache: terret_sandbox::cache_folder(),
        })
    }

    fn address(&self, url: &str, expander: &mut Expander<'_>) -> Result<Address, String> {
        let oauth = OAuth {
            client_id: expander.optional(&self.oauth.client_id)?,
            client_secret: expander.optional(&self.oauth.client_secret)?,
            client_metadata_url: self.oauth.client_metadata_url.clone(),
            scopes: self.oauth.scopes.clone(),
            redirect_uri: self.oauth.redirect_uri.clone(),
        };
        let headers = self.headers.iter().map(|(name, value)| Ok((name.clone(), expander.text(value)?)));
        let headers = headers.collect::<Result<_, String>>()?;
        Address::new(&expander.text(url)?, headers, oauth)
    }

    fn program(&self, command: &str, expander: &mut Expander<'_>) -> Result<Program, String> {
        let mut env = BTreeMap::new();
        if let Some(file) = self.env_file(expander.root, expander.environment)? {
            env.extend(Environment::load(&file).map_err(|error| error.to_string())?.into_assignments());
            expander.secrets.extend(env.values().cloned());
        }
        for (name, value) in &self.env {
            env.insert(name.clone(), expander.text(value)?);
        }
        Ok(Program {
            command: expander.text(command)?,
            arguments: self.args.iter().map(|word| expander.text(word)).collect::<Result<_, _>>()?,
            env,
            folder: expander.root.join(expander.optional(&self.cwd)?.unwrap_or_default()),
        })
    }
}
