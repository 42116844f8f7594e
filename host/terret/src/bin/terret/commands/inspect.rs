//! `tools`, `check`, `schema` and `completions`, which describe things and run nothing.

use std::io::IsTerminal;
use std::path::Path;

use terret::command::{self, TestCase};
use terret::{Error, History, Source, ToolSpec};
use terret_core::about::AboutTool;
use terret_core::text::counted;

use super::loading::{builder, load};
use crate::arguments::{Arguments, Format};
use crate::console;
use crate::exit::Exit;

pub async fn tools(app: &Path, format: Format) -> Result<Exit, Error> {
    let agent = load(builder(app)?.temporary_store()).await?;
    for tool in agent.tools() {
        if format.json {
            let source = agent.source_of(&tool.name).unwrap_or_default().into();
            console::json_line(&AboutTool { spec: tool.clone(), source });
        } else {
            console::line(&format!("{}  {}", signature(tool), tool.description.lines().next().unwrap_or_default()));
        }
    }
    // A program may take anything on standard error for a warning, so it is told only what it could have missed.
    let is_worth_telling =
        |source: &&Source| std::io::stderr().is_terminal() || source.table == "openapi" || !source.left_out.is_empty();
    agent.sources().iter().filter(is_worth_telling).for_each(|source| console::progress(&account_of(source)));
    if agent.tools().next().is_none() {
        console::progress("this app has no tools; begin one with `terret plugin new`, or put a component in plugins/");
    }
    Ok(Exit::Done)
}

/// Such as `openapi.orders: 12 tools of 30, and 1 that cannot be used`, with a line for each of those.
fn account_of(Source { table, name, tools, offered, left_out, .. }: &Source) -> String {
    let mut line = format!("{table}.{name}: {}", counted(*tools, "tool"));
    if tools != offered {
        line += &format!(" of {offered}");
    }
    if !left_out.is_empty() {
        line += &format!(", and {} that cannot be used", left_out.len());
    }
    for (name, reason) in left_out {
        line += &format!("\n  {name}: {reason}");
    }
    console::inert(&line).into_owned()
}

/// Such as `forecast(city, days?)`.
pub fn signature(tool: &ToolSpec) -> String {
    let names = tool
        .parameters()
        .map(|name| if tool.required().any(|known| known == name) { name.to_owned() } else { format!("{name}?") });
    format!("{}({})", tool.name, names.collect::<Vec<_>>().join(", "))
}

pub async fn check(app: &Path) -> Result<Exit, Error> {
    let agent = builder(app)?.temporary_store().build().await?;
    let mut problems = agent.check().await;
    problems.extend(History::open(app).await.err().iter().flat_map(Error::problems).cloned());
    agent.sources().iter().for_each(|source| console::line(&account_of(source)));
    problems.iter().for_each(console::report);
    // Only a warning, since the app runs whatever is in its tests.
    if let Err(error) = TestCase::all(app) {
        console::warning(&error.to_string());
    }
    if problems.iter().any(|problem| problem.is_error) {
        return Ok(Exit::BadUsage);
    }
    console::line(&format!("ok: {}", counted(agent.tools().count(), "tool")));
    Ok(Exit::Done)
}

pub fn schema() -> Exit {
    console::out(&command::config_schema());
    Exit::Done
}

pub fn completions(shell: clap_complete::Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut <Arguments as clap::CommandFactory>::command(), "terret", &mut script);
    console::out(&String::from_utf8_lossy(&script));
    Exit::Done
}
