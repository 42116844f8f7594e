//! The app's own parts: its files, its servers, its store and its embedder.

use std::path::Path;
use std::time::Duration;

use terret_core::text::{counted, shown_path};

use super::finding::{Finding, Report, Verdict};
use crate::app::definition::Definition;
use crate::error::Cause;
use crate::progress::{self, OnProgress};
use crate::{Agent, AgentBuilder, Error, Problem, Source};

const CARD_PATIENCE: Duration = Duration::from_secs(10);

/// Loading starts every MCP server, and reads every API's description.
pub(super) async fn load(folder: &Path, on_progress: OnProgress, report: Report<'_>) -> Option<Agent> {
    let agent = match build(folder, on_progress).await {
        Ok(agent) => agent,
        Err(error) => {
            report_problems(error.problems(), report);
            return None;
        }
    };
    report(Finding::new("app", Verdict::Ok, format!("it loads, with {}", counted(agent.tools().count(), "tool"))));
    for Source { table, name, tools, .. } in agent.sources() {
        let tools = counted(*tools, "tool");
        let message = match *table {
            "mcp" => format!("the MCP server `{name}` answers, and gives {tools}"),
            "openapi" => format!("the description of the API `{name}` gives {tools}; none was called"),
            _ => continue,
        };
        report(Finding::new("server", Verdict::Ok, message));
    }
    report_problems(&agent.check_without_model().await, report);
    Some(agent)
}

async fn build(folder: &Path, on_progress: OnProgress) -> Result<Agent, Error> {
    let builder = AgentBuilder::from_app(folder)?.temporary_store();
    builder.on_progress(move |progress| on_progress(progress)).build().await
}

pub(super) fn report_problems(problems: &[Problem], report: Report<'_>) {
    for problem in problems {
        let verdict = if problem.is_error { Verdict::Failed } else { Verdict::Note };
        report(match &problem.cause {
            Cause::Outage { app, .. } => {
                let file = shown_path(&app.join("agent.toml"));
                Finding::new(
                    "server",
                    verdict,
                    format!("{}\n  check the server, and its table in {file}", problem.message),
                )
            }
            _ => Finding::new("app", verdict, &problem.message),
        });
    }
}

/// Loading does not reach a remote agent that has a description in its table.
pub(super) async fn check_remote_agents(app: &Definition, report: Report<'_>) {
    for (name, specialist) in &app.config.agents {
        let Some(url) = &specialist.a2a else { continue };
        // Loading has reported a table that cannot be used.
        let Ok(remote) = specialist.remote(name, url, &app.environment) else { continue };
        let card = match tokio::time::timeout(CARD_PATIENCE, remote.description()).await {
            Ok(card) => card.map_err(|failure| failure.error),
            Err(_) => Err("it does not answer".into()),
        };
        let remedy = format!("check that it is running, and `a2a` and `token` in [agents.{name}]");
        let result = match card {
            Ok(_) => Ok(format!("the agent `{name}` gives its card")),
            Err(why) => Err(format!("the card of the agent `{name}` cannot be read: {why}\n  {remedy}")),
        };
        report(Finding::of("server", result));
    }
}

pub(super) async fn check_store(app: &Definition, report: Report<'_>) {
    report(Finding::of("store", try_store(app).await));
}

/// It makes the store if there is none, as a first run would. Nothing less shows that a run could.
async fn try_store(app: &Definition) -> Result<String, Error> {
    let location = app.layout.store(&app.environment)?;
    app.layout.prepare_store(&location);
    // A URL may hold a password.
    let shown = location.file().map_or("the PostgreSQL database".into(), shown_path);
    let store = location.open(app.config.name.as_deref()).await.map_err(with_remedy)?;
    if !store.is_up().await {
        return Err(with_remedy(Error::app(format!("{shown} opens, but cannot be written"))));
    }
    Ok(format!("{shown} opens, and can be written"))
}

fn with_remedy(error: Error) -> Error {
    const REMEDY: &str = "check that it is there and writable, or point TERRET_STORE at another store";
    let message = error.to_string();
    if message.contains('\n') { error } else { Error::app(format!("{message}\n  {REMEDY}")) }
}

/// Loading has tried it for the policies that need it.
pub(super) async fn check_embedder(app: &Definition, on_progress: OnProgress, report: Report<'_>) {
    let Definition { config, layout, environment, .. } = app;
    if config.documents.is_empty() && config.memory.is_none() {
        return;
    }
    // Loading has reported a table that cannot be used.
    let Ok(embedder) = config.embeddings.embedder(&layout.root, environment, progress::of_downloads(on_progress))
    else {
        return;
    };
    let vectors = embedder.embed_promptly(&["A short sentence.".into()]).await;
    report(Finding::of("embedder", vectors.map(|_| "it turns text into vectors".into())));
}
