//! An app's REST APIs. One that cannot be loaded is reported, and the agent works without it.

use std::sync::Arc;

use futures_util::future::join_all;
use terret_agent::Tool;
use terret_core::tool::ToolSource;
use terret_openapi::Api;
use terret_policy::AbsentSource;

use super::api_table::ApiTable;
use super::definition::Definition;
use super::findings::Findings;
use super::recorded::RecordedTools;
use super::sources::{self, Choice};
use super::values::prefixed;
use crate::Problem;
use crate::error::Cause;

/// Gives their tools, and those that are left out.
pub(super) async fn load(app: &Definition, findings: &mut Findings) -> (Vec<Tool>, Vec<AbsentSource>) {
    let tables = &app.config.openapi;
    let attempts: Vec<_> = tables.iter().map(|(name, table)| source(name, table, app)).collect();
    let mut tools = Vec::new();
    let mut absent = Vec::new();
    for ((name, table), loaded) in tables.iter().zip(join_all(attempts).await) {
        let prefix = table.prefix.as_ref().unwrap_or(name);
        match loaded {
            Ok((api, doubts)) => {
                findings.others.extend(doubts.others);
                findings.notes.extend(doubts.notes);
                tools.extend(chosen_tools(api, prefix, table, app, findings));
            }
            Err(why) => {
                let mut problem = Problem::error(format!("the API `{name}` is left out: {why}"));
                if table.file().is_none() {
                    problem.cause = Cause::Outage { app: app.layout.root.clone(), server: name.clone() };
                }
                findings.others.push(problem);
                absent.push(AbsentSource { name: name.clone(), prefix: prefixed(prefix, "") });
            }
        }
    }
    (tools, absent)
}

/// With what is doubtful about it. In a replay, a description that would be fetched is as it was recorded.
async fn source(name: &str, table: &ApiTable, app: &Definition) -> Result<(Arc<dyn ToolSource>, Findings), String> {
    let mut doubts = Findings::default();
    if let Some(recorded) = app.environment.replayed().filter(|_| table.file().is_none()) {
        return Ok((RecordedTools::listed(name, true, &*recorded.source("openapi", name))?, doubts));
    }
    let api = load_one(name, table, app).await?;
    if app.environment.replayed().is_none() {
        report_doubts(&api, &mut doubts);
    }
    Ok((Arc::new(api), doubts))
}

pub(crate) async fn load_one(name: &str, table: &ApiTable, app: &Definition) -> Result<Api, String> {
    Api::load(table.settings(name, &app.layout.root, &app.environment)?).await
}

fn report_doubts(api: &Api, findings: &mut Findings) {
    let name = api.name();
    if api.lacks_server() {
        findings.others.push(Problem::error(format!(
            "the API `{name}` cannot be called, since its description has no whole address for it\n  \
             add to [openapi.{name}]:\n    base_url = \"https://api.example.com\""
        )));
    }
    if api.is_unencrypted() {
        let doubt = format!("the API `{name}` is sent its credentials unencrypted; use https in `base_url`");
        findings.notes.push(Problem::warning(doubt));
    }
}

fn chosen_tools(
    api: Arc<dyn ToolSource>,
    prefix: &str,
    table: &ApiTable,
    app: &Definition,
    findings: &mut Findings,
) -> Vec<Tool> {
    report_idle_exclusions(&*api, prefix, table, findings);
    let is_excluded = |own: &str| table.exclude.names(own) || table.exclude.names(&prefixed(prefix, own));
    let choice = Choice { table: "openapi", prefix, chosen: &table.tools, is_excluded: &is_excluded };
    sources::remote_tools(api, table.file().is_none(), &choice, &app.environment, findings)
}

/// A slip there leaves in what was meant to be left out.
fn report_idle_exclusions(api: &dyn ToolSource, prefix: &str, table: &ApiTable, findings: &mut Findings) {
    if !table.exclude.is_given() {
        return;
    }
    let names = Vec::from_iter(api.tools().iter().flat_map(|tool| [tool.name.clone(), prefixed(prefix, &tool.name)]));
    for pattern in table.exclude.unmatched(&names) {
        let guess = terret_core::text::did_you_mean(pattern, names.iter().map(String::as_str));
        findings.others.push(Problem::warning(format!("`{}` has no tool `{pattern}` to leave out{guess}", api.name())));
    }
}
