//! A case's `[stubs]`: results that stand in for tools, which then do not run.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Deserialize;
use serde_json::{Map, Value};
use terret_agent::Tool;
use terret_core::envelope::{Failure, code};
use terret_core::text::{clip, did_you_mean};
use terret_core::tool::HARNESS;

use super::expectations::has_part;
use crate::Agent;
use crate::app::toml_file::explain;

/// As a stub's name, it stands for each of the app's own tools that has no stub.
pub(super) const ANY_OTHER: &str = "*";

#[derive(Debug)]
pub(super) struct Stubs(BTreeMap<String, Vec<Stub>>);

#[derive(Debug)]
struct Stub {
    arguments: Value,
    result: Result<Value, Failure>,
    is_used: AtomicBool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { ok = true, data = 1 }")]
struct StubTable {
    /// It is only for calls that have these.
    #[serde(default)]
    arguments: Map<String, Value>,
    ok: bool,
    #[serde(default)]
    data: Value,
    /// The data as JSON, since TOML has no null.
    json: Option<String>,
    code: Option<String>,
    error: Option<String>,
}

impl Stub {
    fn read(table: &Value) -> Result<Self, String> {
        let table = StubTable::deserialize(table).map_err(|error| explain(&error.to_string()))?;
        let result = match (table.ok, table.json) {
            (true, Some(json)) => Ok(terret_core::json::parse(&json).map_err(|error| format!("its `json` {error}"))?),
            (true, None) => Ok(table.data),
            (false, _) => Err(Failure::new(table.code.unwrap_or_default(), table.error.unwrap_or_default())),
        };
        Ok(Self { arguments: table.arguments.into(), result, is_used: false.into() })
    }
}

impl Stubs {
    pub(super) fn read(tables: &Map<String, Value>) -> Result<Self, String> {
        let of_tool = |(tool, tables): (&String, &Value)| {
            let tables = terret_core::json::one_or_many(tables);
            let stubs = tables.iter().map(Stub::read).collect::<Result<_, _>>();
            Ok((tool.clone(), stubs.map_err(|why| format!("the stub for `{tool}`: {why}"))?))
        };
        tables.iter().map(of_tool).collect::<Result<_, _>>().map(Self)
    }

    /// With a slip in a name, the real tool would run.
    pub(super) fn check_names(&self, agent: &Agent) -> Result<(), String> {
        let tools = Vec::from_iter(agent.harness.agent().every_tool().into_iter().map(Tool::name));
        match self.0.keys().find(|name| *name != ANY_OTHER && !tools.contains(&name.as_str())) {
            Some(name) => {
                Err(format!("it has a stub for `{name}`, which is no tool of the app{}", did_you_mean(name, tools)))
            }
            None => Ok(()),
        }
    }
}

impl terret_agent::Stubs for Stubs {
    /// The stubs that fit a call are used in order, and then the last again.
    fn result(&self, tool: &Tool, arguments: &Value) -> Option<Result<Value, Failure>> {
        let stubs = self.0.get(tool.name()).or_else(|| self.0.get(ANY_OTHER).filter(|_| tool.source() != HARNESS))?;
        let mut fitting = stubs.iter().filter(|stub| has_part(arguments, &stub.arguments));
        let unused = fitting.clone().find(|stub| !stub.is_used.swap(true, Ordering::Relaxed));
        Some(unused.or_else(|| fitting.next_back()).map_or_else(
            || {
                Err(Failure::new(
                    code::UNAVAILABLE,
                    format!("The test has no stub for {}.", clip(&arguments.to_string(), 300)),
                ))
            },
            |stub| stub.result.clone(),
        ))
    }
}
