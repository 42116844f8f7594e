//! `tools`, `check` and `completions`, which describe things and run nothing.

use std::path::Path;

use terret::{Error, History, ToolSpec};
use terret_core::text::counted;

use super::loading::{builder, load};
use crate::arguments::{Arguments, Format};
use crate::console;
use crate::exit::Exit;

pub async fn tools(app: &Path, format: Format) -> Result<Exit, Error> {
    let agent = load(builder(app)?.temporary_store()).await?;
    for tool in agent.tools() {
        if format.json {
            console::json_line(tool);
        } else {
            console::line(&format!("{}  {}", signature(tool), tool.description.lines().next().unwrap_or_default()));
        }
    }
    if agent.tools().next().is_none() {
        console::progress("this app has no tools; begin one with `terret plugin new`, or put a component in plugins/");
    }
    Ok(Exit::Done)
}

/// Such as `forecast(city, days?)`.
pub fn signature(tool: &ToolSpec) -> String {
    let required = tool.input_schema["required"].as_array().map_or(&[][..], Vec::as_slice);

    let names = tool
        .parameters()
        .map(|name| if required.iter().any(|known| known == name) { name.to_owned() } else { format!("{name}?") });
    format!("{}({})", tool.name, names.collect::<Vec<_>>().join(", "))
}

pub async fn check(app: &Path) -> Result<Exit, Error> {
    let agent = builder(app)?.temporary_store().build().await?;
    let mut problems = agent.check().await;
    problems.extend(History::open(app).await.err().iter().flat_map(Error::problems).cloned());
    problems.iter().for_each(console::report);
    if problems.iter().any(|problem| problem.is_error) {
        return Ok(Exit::BadUsage);
    }
    console::line(&format!("ok: {}", counted(agent.tools().count(), "tool")));
    Ok(Exit::Done)
}

pub fn completions(shell: clap_complete::Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut <Arguments as clap::CommandFactory>::command(), "terret", &mut script);
    console::out(&String::from_utf8_lossy(&script));
    Exit::Done
}
