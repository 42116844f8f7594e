//! Makes an app's guard from `[untrusted]`, and advises an app that lacks the table.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use terret_agent::{Agent, Guard, Tool, is_gateway};
use terret_core::policy::Terms;
use terret_core::text::did_you_mean;

use super::definition::Definition;
use super::findings::Findings;
use super::untrusted_table::UntrustedTable;
use super::values::Globs;
use crate::error::Cause;
use crate::{Error, Problem};

fn tables(app: &Definition) -> Vec<&UntrustedTable> {
    app.tree().into_iter().filter_map(|app| app.config.untrusted.as_ref()).collect()
}

/// A thread and its specialists share what they have read. So the tables of all the apps in a tree make one guard, which
/// asks as the strictest of them does, and whom each of them names.
pub(crate) fn guard(app: &Definition) -> Result<Option<Arc<Guard>>, Error> {
    let tables = tables(app);
    if tables.is_empty() {
        return Ok(None);
    }
    let tools = Vec::from_iter(tables.iter().flat_map(|table| table.tools.clone()));
    let ask = tables.iter().map(|table| table.ask).max().unwrap_or_default();
    let mut destinations = BTreeMap::<_, Vec<_>>::new();
    for (tool, arguments) in tables.iter().flat_map(|table| table.destinations.clone()) {
        destinations.entry(tool).or_default().extend(arguments);
    }
    let terms = |table: &&UntrustedTable| Terms {
        approvers: table.approvers.clone(),
        expires: table.expires.map(|limit| limit.0),
    };
    let terms = tables.iter().map(terms).collect();
    let guard = Guard::new(&tools, ask, destinations, terms);
    Ok(Some(guard.map_err(|error| Error::app(format!("agent.toml: `tools` in [untrusted]: {error}")))?.into()))
}

/// A slip in the table would leave the app unguarded, with nothing to show for it.
pub(crate) fn check(app: &Definition, agent: &Agent, findings: &mut Findings) {
    let tables = tables(app);
    let tools = agent.every_tool();
    if tables.iter().all(|table| table.tools.is_empty()) {
        findings.notes.extend(advice(app, &tools, !tables.is_empty()));
    }
    let names = Vec::from_iter(tools.iter().map(|tool| tool.name().to_owned()));
    // The tool may be one of a server that is down, which has been reported.
    let is_complete = !findings.others.iter().any(|problem| matches!(problem.cause, Cause::Outage { .. }));
    let mut unknown = Vec::new();
    for table in tables {
        unknown.extend(Globs::try_from(table.tools.clone()).unwrap_or_default().unmatched(&names).map(String::from));
        for (name, arguments) in &table.destinations {
            match tools.iter().find(|tool| tool.name() == name) {
                Some(tool) => findings.fatal.extend(arguments.iter().filter_map(|path| unknown_argument(tool, path))),
                None => unknown.push(name.clone()),
            }
        }
    }
    for name in unknown.iter().filter(|_| is_complete) {
        let guess = did_you_mean(name, names.iter().map(String::as_str));
        let message = format!("agent.toml: `{name}` in [untrusted] matches no tool, so it guards nothing{guess}");
        findings.others.push(Problem { cause: Cause::Gap, ..Problem::error(message) });
    }
}

fn unknown_argument(tool: &Tool, path: &str) -> Option<Problem> {
    let mut known = Vec::from_iter(tool.spec().parameters());
    let mut schema = &tool.spec().input_schema;
    if known.contains(&path) {
        return None;
    }
    for key in path.split('.') {
        // A schema that lists no fields here may allow any.
        let fields = schema.get("items").unwrap_or(schema)["properties"].as_object()?;
        known = fields.keys().map(String::as_str).collect();
        let Some(field) = fields.get(key) else {
            return Some(Problem::error(format!(
                "agent.toml: [untrusted] names the destination `{path}`, which `{}` does not take\n  it takes: {}",
                tool.name(),
                known.join(", ")
            )));
        };
        schema = field;
    }
    None
}

fn advice(app: &Definition, tools: &[&Tool], has_table: bool) -> Option<Problem> {
    let apps = app.tree();
    let reaches_any_host = |tool: &Tool| {
        apps.iter().any(|app| app.config.plugins.get(tool.source()).is_some_and(|grants| grants.reaches_any_host()))
    };
    let is_reader = |tool: &&&Tool| is_gateway(tool) || (tool.is_read_only() && reaches_any_host(tool));
    let own_tools = || tools.iter().filter(|tool| tool.specialist().is_none());
    let mut readers = Vec::from_iter(own_tools().filter(is_reader).map(|tool| tool.name()));
    // Several specialists may have the same tool.
    let mut seen = HashSet::new();
    readers.retain(|name| seen.insert(*name));
    let actor = own_tools().find(|tool| !tool.is_read_only() && !readers.contains(&tool.name()))?;
    let source = match (readers.first(), app.config.webhooks.keys().next()) {
        (Some(reader), _) => format!("`{reader}` reads"),
        (None, Some(webhook)) if !has_table => format!("the webhook `{webhook}` brings in"),
        (None, _) => return None,
    };
    Some(Problem::warning(format!(
        "{source} what outsiders can write, and that could talk the agent into calling `{}`\n  \
         to have a person approve such calls, add to agent.toml:\n    [untrusted]\n    tools = {:?}",
        actor.name(),
        &readers[..readers.len().min(10)],
    )))
}
