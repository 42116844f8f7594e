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
use super::sources::{self, Choice};
use super::values::prefixed;
use crate::Problem;
use crate::error::Cause;

/// Gives their tools, and those that are left out.
pub(super) async fn load(app: &Definition, findings: &mut Findings) -> (Vec<Tool>, Vec<AbsentSource>) {
    let tables = &app.config.openapi;
    let attempts: Vec<_> = tables.iter().map(|(name, table)| load_one(name, table, app)).collect();
    let mut tools = Vec::new();
    let mut absent = Vec::new();
    for ((name, table), loaded) in tables.iter().zip(join_all(attempts).await) {
        let prefix = table.prefix.as_ref().unwrap_or(name);
        match loaded {
            Ok(api) => {
                report_doubts(&api, findings);
                tools.extend(chosen_tools(api, prefix, table, findings));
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

fn chosen_tools(api: Api, prefix: &str, table: &ApiTable, findings: &mut Findings) -> Vec<Tool> {
    report_idle_exclusions(&api, prefix, table, findings);
    let is_excluded = |own: &str| table.exclude.names(own) || table.exclude.names(&prefixed(prefix, own));
    let choice = Choice { table: "openapi", prefix, chosen: &table.tools, is_excluded: &is_excluded };
    sources::tools(Arc::new(api), &choice, findings)
}

/// A slip there leaves in what was meant to be left out.
fn report_idle_exclusions(api: &Api, prefix: &str, table: &ApiTable, findings: &mut Findings) {
    if !table.exclude.is_given() {
        return;
    }
    let names = Vec::from_iter(api.tools().iter().flat_map(|tool| [tool.name.clone(), prefixed(prefix, &tool.name)]));
    for pattern in table.exclude.unmatched(&names) {
        let guess = terret_core::text::did_you_mean(pattern, names.iter().map(String::as_str));
        findings.others.push(Problem::warning(format!("`{}` has no tool `{pattern}` to leave out{guess}", api.name())));
    }
}
