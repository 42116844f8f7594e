//! A plugin's table in `agent.toml`, and the rules that keep a grant from undoing the sandbox.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use terret_core::state::StateScope;
use terret_sandbox::{Folder, HostPattern, Secret};

use super::environment::Environment;
use super::files::shown;
use super::layout::{Guarded, resolve};
use super::values::{Globs, Size, TimeLimit};

/// What one plugin may use. The default is nothing.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Grants {
    /// Folders that it may read.
    read: Vec<String>,
    /// Folders that it may read and write. They are created if need be.
    write: Vec<String>,
    /// Its environment variables.
    env: BTreeMap<String, String>,
    /// Hosts that it may reach: `host`, `host:port`, `*.domain`, or `*` for any public address.
    http: Vec<String>,
    /// For a variable, the hosts that may receive its value. The plugin sees only a placeholder.
    secrets: BTreeMap<String, Vec<String>>,
    /// Who shares its state.
    state: StateScope,
    /// The wall time of one call. The default is "30s".
    timeout: Option<TimeLimit>,
    /// The default is "256MiB".
    memory: Option<Size>,
    /// Put before each tool's name.
    pub(crate) prefix: String,
    /// Names or globs that choose among its tools. By default, all.
    pub(crate) tools: Globs,
    /// Its own settings, which it finds in a call's context.
    config: Map<String, Value>,
}

impl Grants {
    /// Whether it may reach hosts that the app has not named one by one.
    pub(super) fn reaches_any_host(&self) -> bool {
        self.http.iter().any(|host| host.starts_with('*'))
    }

    /// Lets the plugin read a folder, which it sees under the same path.
    pub fn read(mut self, folder: impl Into<String>) -> Self {
        self.read.push(folder.into());
        self
    }

    /// Lets the plugin read and write a folder, which is created if need be.
    pub fn write(mut self, folder: impl Into<String>) -> Self {
        self.write.push(folder.into());
        self
    }

    /// Sets a variable in the plugin's environment.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }

    /// Lets the plugin reach `host`, `host:port`, `*.domain`, or with `*` any public address.
    pub fn http(mut self, host: impl Into<String>) -> Self {
        self.http.push(host.into());
        self
    }

    /// Lets the plugin send the value of an environment variable to a host, without seeing it.
    pub fn secret(mut self, variable: impl Into<String>, host: impl Into<String>) -> Self {
        self.secrets.entry(variable.into()).or_default().push(host.into());
        self
    }

    /// The wall time of one call, waits included.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(TimeLimit(limit));
        self
    }

    /// The plugin's memory cap, in bytes.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.memory = Some(Size(bytes));
        self
    }

    pub(crate) fn writable_folders(&self, root: &Path) -> impl Iterator<Item = PathBuf> {
        self.write.iter().map(move |folder| resolve(&root.join(folder)))
    }

    /// Writable folders that are named like files and hold nothing, and so were likely meant to be files.
    pub(super) fn likely_files(&self, root: &Path) -> impl Iterator<Item = &String> {
        let is_empty = |path: &Path| path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        self.write.iter().filter(move |name| Path::new(name).extension().is_some() && is_empty(&root.join(name)))
    }

    pub(crate) fn describe(&self) -> Value {
        let default = terret_sandbox::Grants::default();
        json!({
            "http": self.http,
            "read": self.read,
            "write": self.write,
            "env": Vec::from_iter(self.env.keys()),
            "secrets": self.secrets,
            "state": self.state,
            "timeout": humantime::format_duration(self.timeout.map_or(default.timeout, |limit| limit.0)).to_string(),
            "memory": bytesize::ByteSize(self.memory.map_or(default.memory, |size| size.0) as u64).to_string(),
        })
    }

    pub(crate) fn unset_secrets(&self, environment: &Environment) -> impl Iterator<Item = &String> {
        self.secrets.keys().filter(|name| environment.secret(name).is_none())
    }

    /// Fails with the reason for each thing that must not be granted.
    pub(crate) fn for_sandbox(
        &self,
        plugin: &str,
        rules: &FolderRules<'_>,
        environment: &Environment,
    ) -> Result<terret_sandbox::Grants, Vec<String>> {
        let read_only = self.read.iter().filter(|folder| !self.write.contains(folder));
        let asked = read_only.map(|folder| (folder, false)).chain(self.write.iter().map(|folder| (folder, true)));
        let mut folders = Vec::new();
        let mut refusals = Vec::new();
        for (folder, writable) in asked {
            match rules.open(folder, writable) {
                Ok(folder) => folders.push(folder),
                Err(why) => {
                    refusals.push(format!("cannot {} `{folder}`: {why}", if writable { "write" } else { "read" }))
                }
            }
        }
        let http = patterns(&self.http, &mut refusals);
        let mut secrets = Vec::new();
        for (name, hosts) in &self.secrets {
            let hosts = patterns(hosts, &mut refusals);
            if hosts.iter().any(HostPattern::is_any) {
                refusals
                    .push(format!("cannot send {name} to \"*\": that would let it read the value\n  name the hosts"));
            }
            if self.env.contains_key(name) {
                refusals.push(format!("has {name} under both `env` and `secrets`; keep one"));
            }
            secrets.extend(environment.secret(name).map(|value| Secret { name: name.clone(), value, hosts }));
        }
        if !refusals.is_empty() {
            return Err(refusals);
        }
        let default = terret_sandbox::Grants::default();
        Ok(terret_sandbox::Grants {
            folders,
            env: self.env.clone(),
            http,
            secrets,
            state: self.state,
            state_prefix: rules.state_prefix.into(),
            timeout: self.timeout.map_or(default.timeout, |limit| limit.0),
            memory: self.memory.map_or(default.memory, |size| size.0),
            config: self.config.clone().into(),
            outside: environment.recorded.as_ref().map(|recorded| recorded.source("plugins", plugin)),
        })
    }
}

fn patterns(hosts: &[String], refusals: &mut Vec<String>) -> Vec<HostPattern> {
    let parse = |host: &String| host.parse().map_err(|why| refusals.push(format!("has a bad grant: {why}"))).ok();
    hosts.iter().filter_map(parse).collect()
}

/// Decides which folders an app may grant.
pub(crate) struct FolderRules<'a> {
    pub(crate) root: &'a Path,
    pub(crate) state_prefix: &'a str,
    pub(crate) guarded: &'a [Guarded],
    /// What any of the app's plugins can write.
    pub(crate) writable: Vec<PathBuf>,
}

impl FolderRules<'_> {
    fn open(&self, folder: &str, writable: bool) -> Result<Folder, String> {
        let named = self.root.join(folder);
        let host_path = resolve(&named);
        let overlaps =
            |guarded: &&Guarded| guarded.path.starts_with(&host_path) || host_path.starts_with(&guarded.path);
        if let Some(guarded) = self.guarded.iter().filter(|guarded| writable || guarded.secret).find(overlaps) {
            return Err(format!(
                "that would expose {}\n  grant a folder of its own, such as \"data\"",
                shown(&guarded.path)
            ));
        }
        if cfg!(target_os = "linux") && host_path.starts_with("/proc") {
            return Err("that would expose the host's environment and memory".into());
        }
        // Whoever can write a folder can swap anything in it for a link, which the host would follow.
        let mut parents = named.ancestors().skip(1).map(resolve).chain(host_path.parent().map(Path::to_owned));
        let swappable =
            |parent: &PathBuf| *parent != self.root && self.writable.iter().any(|outer| parent.starts_with(outer));
        if let Some(parent) = parents.find(swappable) {
            let parent = shown(&parent);
            return Err(format!(
                "a plugin can write {parent}, and could swap it for a link\n  \
                 grant {parent} itself, or a folder outside it"
            ));
        }
        if writable {
            std::fs::create_dir_all(&host_path).map_err(|error| format!("it cannot be created ({error})"))?;
        }
        if !host_path.is_dir() {
            return Err(format!(
                "{} is not a folder\n  create it, or grant the folder that holds the file",
                shown(&host_path)
            ));
        }
        let guest_path = folder.trim_start_matches("./").trim_end_matches('/').to_owned();
        Ok(Folder { host_path, guest_path, writable })
    }
}
