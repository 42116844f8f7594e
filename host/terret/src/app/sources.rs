//! From any source of tools to the tools that an app has of it.

use std::sync::Arc;

use terret_agent::Tool;
use terret_core::tool::ToolSource;

use super::environment::Environment;
use super::findings::{Findings, Source};
use super::recorded::{RecordedTools, record_listing};
use super::values::{Globs, prefixed};

/// What a source's table in `agent.toml` takes of it. Tools are chosen by the source's own names for them.
pub(super) struct Choice<'a> {
    /// The kind of table, such as `mcp`.
    pub(super) table: &'static str,
    pub(super) prefix: &'a str,
    pub(super) chosen: &'a Globs,
    pub(super) is_excluded: &'a dyn Fn(&str) -> bool,
}

pub(super) fn tools(source: Arc<dyn ToolSource>, choice: &Choice<'_>, findings: &mut Findings) -> Vec<Tool> {
    let Choice { table, prefix, chosen, is_excluded } = *choice;
    let all = Tool::all_of(&source, |name| prefixed(prefix, name));
    let mut tools = chosen.choose(all, Tool::own_name, &format!("{table}.{}.tools", source.name()), findings);
    tools.retain(|tool| !is_excluded(tool.own_name()));
    let is_wanted = |name: &str| (!chosen.is_given() || chosen.names(name)) && !is_excluded(name);
    let left_out = source.left_out().iter().filter(|each| is_wanted(&each.name));
    findings.sources.push(Source {
        table,
        name: source.name().into(),
        tools: tools.len(),
        offered: source.tools().len(),
        left_out: left_out.map(|each| (prefixed(prefix, &each.name), each.reason.clone())).collect(),
    });
    tools
}

/// The same, for a source that is reached over a connection, and so is part of any recording. `is_listed_there` says
/// whether it must be reached to list its tools too.
pub(super) fn remote_tools(
    source: Arc<dyn ToolSource>,
    is_listed_there: bool,
    choice: &Choice<'_>,
    environment: &Environment,
    findings: &mut Findings,
) -> Vec<Tool> {
    let Some(recorded) = &environment.recorded else { return tools(source, choice, findings) };
    let outside = recorded.source(choice.table, source.name());
    let chosen = tools(RecordedTools::around(source.clone(), outside.clone()), choice, findings);
    if is_listed_there && !outside.is_replayed() {
        record_listing(&*source, &chosen, &*outside);
    }
    chosen
}

/// Adds the harness's own tools to an app's. A tool of the app's keeps its name, and the harness's gets a prefix.
pub(super) fn add_own_tools(source: impl ToolSource + 'static, tools: &mut Vec<Tool>) {
    let source: Arc<dyn ToolSource> = Arc::new(source);
    let is_taken = |name: &str| tools.iter().any(|tool| tool.name() == name);
    let added = Tool::all_of(&source, |name| if is_taken(name) { format!("terret_{name}") } else { name.into() });
    tools.extend(added);
}
