//! `runs`, `show`, `cancel`, `store copy` and `store prune`, which need the store alone and so work on a broken app.

use std::io::IsTerminal;
use std::path::Path;
use std::time::Duration;

use terret::{Error, ErrorKind, EventKind, History, RunQuery, RunSummary, Status};

use terret_core::text::counted;

use crate::arguments::{Runs, Show};
use crate::console::{self, inert};
use crate::exit::Exit;
use crate::timeline;

pub async fn list(app: &Path, Runs { limit, status, since, user, format }: Runs) -> Result<Exit, Error> {
    let mut query = RunQuery::newest(limit.unwrap_or(usize::MAX));
    query.status = status;
    query.since = since;
    query.user = user;
    for summary in History::open(app).await?.find(query).await? {
        if format.json {
            console::json_line(&summary);
            continue;
        }
        let RunSummary { run, thread, status, input, started_at, trigger, .. } = summary;
        let time = timeline::time(started_at);
        let input = timeline::brief(&terret_core::text::clip(&input, 60));
        let trigger = trigger.map(|trigger| format!("[{trigger}] ")).unwrap_or_default();
        console::line(&format!("{run}  {time}  {:11}  {thread}  {trigger}{input}", status.as_str()));
    }
    Ok(Exit::Done)
}

pub async fn show(app: &Path, Show { run, value, file, requests, format }: Show) -> Result<Exit, Error> {
    let history = History::open(app).await?;
    let run = run.as_str();
    if requests {
        history.requests(run).await?.iter().for_each(console::json_line);
        return Ok(Exit::Done);
    }
    if let Some(reference) = file {
        if std::io::stdout().is_terminal() {
            return Err(Error::new(ErrorKind::Usage, "a file is not written to a terminal; add `> NAME` to save it"));
        }
        console::bytes(&history.file(run, &reference).await?);
        return Ok(Exit::Done);
    }
    if let Some(reference) = value {
        console::json_line(&history.value(run, &reference).await?);
        return Ok(Exit::Done);
    }
    for event in history.events(run).await? {
        if format.json {
            console::json_line(&event);
            continue;
        }
        let lines = match &event.kind {
            EventKind::RunStarted { input, trigger: Some(trigger), .. } => {
                Some(format!("[{trigger}] > {}", inert(input)))
            }
            EventKind::RunStarted { input, .. } if !input.is_empty() => Some(format!("> {}", inert(input))),
            EventKind::Request { text, .. } => Some(format!("> {}", inert(text))),
            EventKind::RunFinished(outcome) => {
                let words = outcome.error.clone().unwrap_or_else(|| outcome.text());
                let lines = [vec![inert(&words).into()], timeline::sources(outcome), vec![timeline::receipt(outcome)]];
                Some(lines.concat().join("\n").trim_start().to_owned())
            }
            _ => timeline::describe(&event),
        };
        lines.iter().for_each(|lines| console::styled_line(lines));
    }
    Ok(Exit::Done)
}

pub async fn cancel(app: &Path, run: &str) -> Result<Exit, Error> {
    let outcome = match terret::Agent::load(app).await {
        Ok(agent) => {
            let outcome = agent.cancel(run).await?;
            agent.send_notifications(run).await;
            outcome
        }
        Err(_) => History::open(app).await?.cancel(run).await?,
    };
    match outcome.status {
        Status::Cancelled => console::progress(&format!("cancelled {}", inert(run))),
        status => {
            return Err(Error::new(ErrorKind::Usage, format!("run {run} had already ended ({})", status.as_str())));
        }
    }
    Ok(Exit::Done)
}

pub async fn copy(app: &Path, from: &Path, to: &str) -> Result<Exit, Error> {
    let runs = History::copy(app, from, to).await?;
    console::line(&format!("copied {}; set TERRET_STORE to use them", counted(runs, "run")));
    Ok(Exit::Done)
}

pub async fn prune(app: &Path, older_than: Duration) -> Result<Exit, Error> {
    let threads = History::open(app).await?.prune(older_than).await?;
    console::line(&format!("deleted {}", counted(threads, "thread")));
    Ok(Exit::Done)
}
