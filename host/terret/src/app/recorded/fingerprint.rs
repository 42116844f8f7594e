//! What a recording notes of an app, so that a replay can tell that a model would now be asked something else.
//!
//! It holds only what the app's author wrote. Terret's own prompts and a plugin's code are left out, so an upgrade or a
//! new build makes no recording stale.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use terret_agent::{Agent, Tool};
use terret_core::tool::HARNESS;
use terret_models::Fingerprint;

use crate::app::definition::Definition;
use crate::app::files;

pub(crate) fn of(app: &Definition, agent: &Agent, policy_files: &[PathBuf]) -> Fingerprint {
    let mut parts = Vec::new();
    add_agent(agent, "", &mut parts);
    for file in policy_files {
        let text = files::read_text(file).unwrap_or_default();
        parts.push((format!("the policy {}", within(file, &app.layout.root)), text.trim().into()));
    }
    for config in app.tree().into_iter().map(|app| &app.config) {
        parts.extend(config.untrusted.as_ref().map(|table| ("[untrusted]".into(), json!(table))));
        // One that is added has no tools in an older recording, so nothing else would show it.
        parts.extend(config.mcp.keys().map(|name| (format!("[mcp.{name}]"), Value::Null)));
        parts.extend(config.openapi.keys().map(|name| (format!("[openapi.{name}]"), Value::Null)));
    }
    parts.extend(
        app.config
            .schedules
            .iter()
            .map(|(name, table)| (format!("the prompt of [schedules.{name}]"), json!(table.prompt))),
    );
    parts.extend(
        app.config
            .webhooks
            .iter()
            .map(|(name, table)| (format!("the prompt of [webhooks.{name}]"), json!(table.prompt))),
    );
    let mut fingerprint = Fingerprint::new();
    for (name, mut content) in parts {
        content.sort_all_objects();
        // Two apps of a team may each have a part of one name.
        let hash = fingerprint.entry(name).or_default();
        *hash = blake3::hash(format!("{hash}{content}").as_bytes()).to_hex()[..12].to_owned();
    }
    fingerprint
}

/// `owner` is empty for the app's own agent, and otherwise such as ` of scout`.
fn add_agent(agent: &Agent, owner: &str, parts: &mut Vec<(String, Value)>) {
    let settings = agent.settings();
    parts.push((format!("the instructions{owner}"), settings.instructions.trim().into()));
    parts.extend(settings.output_schema.clone().map(|schema| (format!("the answer's schema{owner}"), schema)));
    parts.extend(settings.may_ask.then(|| (format!("the tool ask_user{owner}"), Value::Null)));
    parts.extend(agent.toolbox().listed().map(|tool| (format!("the tool {}{owner}", tool.name()), described(tool))));
    for skill in agent.skills() {
        parts.push((format!("the skill {}{owner}", skill.name), json!([skill.description, skill.body.trim()])));
    }
    for (name, specialist) in agent.local_specialists() {
        add_agent(specialist, &format!(" of {name}{owner}"), parts);
    }
}

fn described(tool: &Tool) -> Value {
    match tool.specialist() {
        Some(_) => json!(tool.spec().description),
        None if tool.source() == HARNESS => Value::Null,
        None => json!(tool.spec()),
    }
}

/// The same on every system, and from whatever folder the command is run.
fn within(file: &Path, root: &Path) -> String {
    let whole = |path: &Path| std::path::absolute(path).unwrap_or(path.into());
    let file = whole(file);
    let inside = file.strip_prefix(whole(root)).ok().or(file.file_name().map(Path::new)).unwrap_or(&file);
    inside.display().to_string().replace('\\', "/")
}
