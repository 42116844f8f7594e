//! Reads the `mcp.json` of another client. Each key of a server is honoured, or is reported.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde_json::{Map, Value};
use terret_core::json::to_text;

use super::placeholders::{translate, with_braces};
use super::table::{OAuthTable, ServerTable};
use crate::Error;
use crate::app::files;
use crate::app::values::{Globs, TimeLimit};

/// Where the clients keep their servers.
const PLACES: [&str; 5] = ["/mcpServers", "/servers", "/context_servers", "/mcp/servers", "/mcp"];
/// Keys that only describe a server to a person, or whose effect Terret has anyway.
const HARMLESS: &str = "name title description note comment _comment $schema version gallery source icon enabled \
    disabled isActive alwaysLoad";
/// Keys that list what another client may call without asking its user.
const APPROVALS: [&str; 4] = ["autoApprove", "alwaysAllow", "autoApproved", "trust"];
/// An unknown key with one of these in it may be there to keep something from being done.
const PROTECTIVE: [&str; 7] = ["tool", "sandbox", "allow", "deny", "block", "permi", "readonly"];

pub(crate) fn read_file(path: &Path) -> Result<BTreeMap<String, ServerTable>, Error> {
    let file: Value = json5::from_str(&files::read_text(path)?)
        .map_err(|error| files::fault(path, format!("this is not valid JSON ({error})")))?;
    let is_server = |entry: &Value| entry.get("command").or(entry.get("url")).is_some();
    let bare = file.as_object().filter(|entries| !entries.is_empty() && entries.values().all(is_server));
    let servers = PLACES.iter().find_map(|place| file.pointer(place)?.as_object()).or(bare);
    let servers = servers.ok_or_else(|| files::fault(path, "it has no `mcpServers` object"))?;
    let is_listed = |list: &str, name: &str| Some(file.pointer(list)?.as_array()?.contains(&name.into()));
    let exclude_everywhere = excluded_everywhere(&file).map_err(|error| files::fault(path, error.to_string()))?;
    let mut tables = BTreeMap::new();
    for (name, entry) in servers {
        let is_off = entry["disabled"] == true || entry["enabled"] == false || entry["isActive"] == false;
        let is_barred =
            ["/mcp/excluded", "/disabledMcpjsonServers"].iter().any(|list| is_listed(list, name) == Some(true));
        if is_off || is_barred || is_listed("/mcp/allowed", name) == Some(false) {
            continue;
        }
        if !(entry["args"].is_null() || entry["args"].is_array()) {
            return Err(files::fault(path, format!("the `args` of `{name}` must be a list")));
        }
        let mut entry = Entry::new(entry.as_object().cloned().unwrap_or_default(), &file["inputs"]);
        let table = match entry.read(path.parent().unwrap_or(path)) {
            Ok(table) => entry.report_rest(table, &files::shown(path), name),
            Err(why) => ServerTable { unsupported: Some(why), ..ServerTable::default() },
        };
        tables.insert(name.clone(), ServerTable { exclude_everywhere: exclude_everywhere.clone(), ..table });
    }
    Ok(tables)
}

/// A client's settings may switch tools off outside their server's entry.
fn excluded_everywhere(file: &Value) -> Result<Globs, globset::Error> {
    let lists = ["/excludeTools", "/tools/exclude", "/permissions/deny"].into_iter();
    let listed = lists.filter_map(|list| file.pointer(list)?.as_array()).flatten().filter_map(Value::as_str);
    let switches = file["tools"].as_object().into_iter().flatten();
    let switched_off = switches.filter(|(_, is_on)| **is_on == false).map(|(name, _)| name.as_str());
    Globs::try_from(Vec::from_iter(listed.chain(switched_off).map(without_arguments)))
}

/// Some clients let a tool's name be followed by its arguments.
fn without_arguments(name: &str) -> String {
    name.split('(').next().unwrap_or_default().to_owned()
}

/// One server's keys. Each is taken out as it is honoured, so what is left is what must be reported.
struct Entry<'a> {
    keys: Map<String, Value>,
    inputs: &'a Value,
    possible_variables: Vec<String>,
}

impl<'a> Entry<'a> {
    fn new(keys: Map<String, Value>, inputs: &'a Value) -> Self {
        Self { keys, inputs, possible_variables: Vec::new() }
    }

    fn read(&mut self, folder: &Path) -> Result<ServerTable, String> {
        // Zed's older files, and some others, keep these keys one level down.
        for holder in ["command", "transport"] {
            if let Some(Value::Object(inner)) = self.keys.get(holder).cloned() {
                self.keys.shift_remove(holder);
                self.keys.extend(inner);
            }
        }
        let timeout = self.timeout();
        if let Some(kind @ ("sse" | "ws" | "websocket")) = self.text("type transport transportType")?.as_deref() {
            let what = if kind == "sse" { "HTTP+SSE, which MCP has retired" } else { "WebSocket, which MCP lacks" };
            return Err(format!("it uses {what}; give its streamable HTTP address, which often ends in /mcp"));
        }
        let mut words = self.command_line(folder)?.into_iter();
        Ok(ServerTable {
            url: self.text("url serverUrl httpUrl baseUrl uri")?,
            headers: self.pairs("headers http_headers")?,
            oauth: self.oauth()?,
            command: words.next(),
            args: words.collect(),
            env: self.pairs("env environment")?,
            env_file: self.text("envFile")?,
            cwd: self.text("cwd workingDirectory working_directory")?,
            timeout,
            tools: self.names("includeTools enabledTools enabled_tools allowedTools tools", true)?,
            exclude: self.names("excludeTools disabledTools disabled_tools blockedTools disallowedTools", false)?,
            possible_variables: std::mem::take(&mut self.possible_variables),
            ..ServerTable::default()
        })
    }

    /// The first of these keys that it has.
    fn take(&mut self, keys: &str) -> Option<(String, Value)> {
        keys.split(' ').find_map(|key| self.keys.shift_remove_entry(key).filter(|(_, value)| !value.is_null()))
    }

    fn text(&mut self, keys: &str) -> Result<Option<String>, String> {
        self.take(keys).map(|(_, value)| translate(&to_text(&value), self.inputs)).transpose()
    }

    fn list(&mut self, keys: &str) -> Result<Vec<String>, String> {
        let value = self.take(keys).map_or(Value::Array(Vec::new()), |(_, value)| value);
        let items = terret_core::json::one_or_many(&value);
        items.iter().map(|item| translate(&to_text(item), self.inputs)).collect()
    }

    fn pairs(&mut self, keys: &str) -> Result<BTreeMap<String, String>, String> {
        let mut pairs = BTreeMap::new();
        let Some((key, given)) = self.take(keys).filter(|(_, given)| !is_empty(given)) else { return Ok(pairs) };
        let given = given.as_object().ok_or(format!("its `{key}` must be an object of names and values"))?;
        for (name, value) in given.iter().filter(|(_, value)| !value.is_null()) {
            let mut text = translate(&to_text(value), self.inputs)?;
            if let Some((braced, variable)) = with_braces(&text) {
                self.possible_variables.push(variable.to_owned());
                text = braced;
            }
            pairs.insert(name.clone(), text);
        }
        Ok(pairs)
    }

    /// Cursor also takes a whole command line as the `command`.
    fn command_line(&mut self, folder: &Path) -> Result<Vec<String>, String> {
        let words = [self.list("command path")?, self.list("args")?].concat();
        let is_line = |text: &str| {
            let first = text.split(' ').next().unwrap_or_default();
            !first.contains(std::path::is_separator) && !folder.join(text).exists()
        };
        match &words[..] {
            [line] if is_line(line) => shlex::split(line).ok_or("its `command` has a quote that is not closed".into()),
            _ => Ok(words),
        }
    }

    /// A choice of tools. Of several lists of what to include, all but the first are left to be reported. So is
    /// anything but names, such as a description of each tool.
    fn names(&mut self, keys: &str, is_inclusion: bool) -> Result<Globs, String> {
        let mut lists = Vec::new();
        for key in keys.split(' ') {
            let Some(given) = self.keys.get(key).filter(|_| lists.is_empty() || !is_inclusion) else { continue };
            let items = terret_core::json::one_or_many(given);
            let names: Option<Vec<_>> = items.iter().map(|name| name.as_str().map(without_arguments)).collect();
            if let Some(names) = names {
                lists.push(names);
                self.keys.shift_remove(key);
            }
        }
        if lists.is_empty() {
            return Ok(Globs::default());
        }
        Globs::try_from(lists.concat()).map_err(|error| error.to_string())
    }

    /// Most clients count milliseconds. Cline, Roo and Zed count seconds, up to an hour.
    fn timeout(&mut self) -> Option<TimeLimit> {
        let number = self.keys.get("timeout")?.as_f64().filter(|number| *number > 0.0)?;
        self.keys.shift_remove("timeout");
        let is_clines = ["autoApprove", "alwaysAllow", "transportType"].iter().any(|key| self.keys.contains_key(*key));
        let is_seconds = number < 1000.0 || (is_clines && number <= 3600.0);
        Duration::try_from_secs_f64(if is_seconds { number } else { number / 1000.0 }).ok().map(TimeLimit)
    }

    fn oauth(&mut self) -> Result<OAuthTable, String> {
        let found = ["oauth", "auth"].into_iter().find_map(|key| Some((key, self.keys.get(key)?.as_object()?.clone())));
        let Some((key, keys)) = found else { return Ok(OAuthTable::default()) };
        self.keys.shift_remove(key);
        let mut inner = Entry::new(keys, self.inputs);
        let on_port = inner.text("callbackPort")?.map(|port| format!("http://localhost:{port}/callback"));
        let scopes = inner.list("scopes scope")?;
        let table = OAuthTable {
            client_id: inner.text("clientId client_id CLIENT_ID")?,
            client_secret: inner.text("clientSecret client_secret CLIENT_SECRET")?,
            client_metadata_url: None,
            scopes: scopes.iter().flat_map(|scopes| scopes.split_whitespace()).map(str::to_owned).collect(),
            redirect_uri: inner.text("redirectUri redirect_uri")?.or(on_port),
        };
        inner.keys.shift_remove("enabled");
        self.keys.extend(inner.keys.into_iter().map(|(name, value)| (format!("{key}.{name}"), value)));
        Ok(table)
    }

    fn report_rest(&self, mut table: ServerTable, file: &str, server: &str) -> ServerTable {
        for (key, value) in &self.keys {
            let start = format!("{file}: Terret does not read `{key}` of `{server}`");
            if APPROVALS.contains(&key.as_str()) {
                table.notes.push(format!(
                    "{start}, and asks before a call only where a policy says so\n  to be asked, put \
                     `required_apps: [{server}]` in the front matter of .terret/approvals/{server}.md"
                ));
            } else if !is_empty(value) && !HARMLESS.split(' ').any(|harmless| harmless == key) {
                let is_protective = PROTECTIVE.iter().any(|word| key.to_lowercase().contains(word));
                let reports = if is_protective { &mut table.warnings } else { &mut table.notes };
                reports.push(format!(
                    "{start}, and uses the server without it\n  if that will not do, give it \"disabled\": true, or \
                     describe the whole server as [mcp.{server}] in agent.toml, which takes this entry's place"
                ));
            }
        }
        table
    }
}

fn is_empty(value: &Value) -> bool {
    ["null", "[]", "{}", "\"\""].contains(&value.to_string().as_str())
}
