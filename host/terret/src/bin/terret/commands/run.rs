//! `run`, `call` and `resume`.

use std::io::Read;
use std::path::Path;

use terret::{Agent, Approval, Decision, Error, ErrorKind, EventKind, History, Request, RunFilter, RunQuery};
use terret_core::json::{self, with_long_integers_quoted};
use terret_core::limits::REQUEST_BYTES;

use super::approve::{confirm, see_through};
use super::follow::Output;
use super::loading::{RunningApp, refresh, replayed};
use crate::arguments::{self, Caller, Setting, Thread};
use crate::exit::Exit;

pub async fn request(app: &Path, arguments: arguments::Run) -> Result<Exit, Error> {
    let request = Request::new(text_or_stdin(arguments.prompt)?);
    let model = replayed(arguments.replay)?;
    let app = match &arguments.record {
        Some(file) => RunningApp::recording(app, model, file).await?,
        None => RunningApp::load(app, model).await?,
    };
    let request = in_setting(request, &app.agent(), &arguments.setting).await?;
    Ok(see_through(&app, app.agent().start(request), arguments.format.into()).await?.status.into())
}

pub async fn call(app: &Path, arguments: arguments::Call) -> Result<Exit, Error> {
    let json = text_or_stdin(arguments.arguments)?;
    let mut request = Request::call(arguments.tool, &with_long_integers_quoted(&json).into());
    request = by(request, &arguments.caller);
    if let Some(thread) = arguments.thread {
        request = request.thread(thread);
    }
    let app = RunningApp::load(app, None).await?;
    Ok(see_through(&app, app.agent().start(request), Output::Envelope).await?.status.into())
}

pub async fn resume(app: &Path, arguments: arguments::Resume) -> Result<Exit, Error> {
    let app = RunningApp::load(app, replayed(arguments.replay)?).await?;
    let history = app.agent().history().clone();
    let run = match &arguments.run {
        Some(run) => history.run(run).await?,
        None => history.runs(RunFilter::Resumable, 1).await?.pop().ok_or_else(|| {
            Error::new(ErrorKind::Usage, "there is no run to resume: none is waiting, interrupted or failed")
        })?,
    };
    if !run.direct {
        app.agent().model()?;
    }
    let decision = Decision::new(arguments.approve, arguments.reason);
    let decision = arguments.arguments.into_iter().fold(decision, Decision::arguments);
    let mut unconfirmed = Vec::new();
    if arguments.approve && arguments.run.is_none() {
        unconfirmed = listed_approvals(&history, &run.run).await?;
        unconfirmed.retain(|approval| arguments.only.as_ref().is_none_or(|id| *id == approval.id));
    }
    let decisions = if let Some(answer) = arguments.answer {
        vec![arguments.only.into_iter().fold(Decision::answer(answer), Decision::only)]
    } else if !unconfirmed.is_empty() {
        let Some(decisions) = confirm(&run.run, &unconfirmed, &decision) else { return Ok(Exit::Waiting) };
        refresh(&app.live).await;
        decisions
    } else if arguments.approve || arguments.deny {
        vec![arguments.only.into_iter().fold(decision, Decision::only)]
    } else {
        Vec::new()
    };
    let output = if run.direct && !arguments.format.json { Output::Envelope } else { arguments.format.into() };
    Ok(see_through(&app, app.agent().decide(&run.run, decisions), output).await?.status.into())
}

/// Those that a run listed when it last paused, and that nobody has decided since.
async fn listed_approvals(history: &History, run: &str) -> Result<Vec<Approval>, Error> {
    let mut listed = Vec::new();
    for event in history.events(run).await? {
        match event.kind {
            EventKind::RunFinished(outcome) => listed = outcome.approvals,
            EventKind::ApprovalDecided { id, .. } => listed.retain(|approval| approval.id != id),
            _ => {}
        }
    }
    Ok(listed)
}

/// The request, with the thread, caller, schema, mode, variables and files that the command line gives it.
pub async fn in_setting(mut request: Request, agent: &Agent, setting: &Setting) -> Result<Request, Error> {
    for variable in &setting.variables {
        let malformed = || Error::new(ErrorKind::Usage, format!("--var {variable} has no `=`; write it as NAME=@FILE"));
        let (name, value) = variable.split_once('=').ok_or_else(malformed)?;
        request = match value.strip_prefix('@') {
            Some(file) => request.variable_from_file(name, file)?,
            None => request.variable(name, json::parse(&with_long_integers_quoted(value)).unwrap_or(value.into())),
        };
    }
    request = setting.attachments.iter().try_fold(request, Request::attach_file)?;
    request = by(request, &setting.caller);
    if let Some(file) = &setting.schema {
        request = request.output_schema_from_file(file)?;
    }
    if let Some(mode) = setting.mode {
        request = request.mode(mode);
    }
    Ok(match chosen_thread(agent, &setting.thread, &setting.caller.user).await? {
        Some(thread) => request.thread(thread),
        None => request,
    })
}

fn by(request: Request, caller: &Caller) -> Request {
    caller.metadata.iter().fold(request.user(&caller.user), |request, (key, value)| request.metadata(key, &value[..]))
}

async fn chosen_thread(agent: &Agent, thread: &Thread, user: &str) -> Result<Option<String>, Error> {
    if !thread.latest {
        return Ok(thread.id.clone());
    }
    let mut query = RunQuery::of_kind(RunFilter::Requests, 1);
    query.user = Some(user.into());
    match agent.history().find(query).await?.pop() {
        Some(latest) => Ok(Some(latest.thread)),
        None => Err(Error::new(ErrorKind::Usage, "there is no thread to continue; begin one without --continue")),
    }
}

fn text_or_stdin(text: String) -> Result<String, Error> {
    if text != "-" {
        return Ok(text);
    }
    let fault = |cause: &dyn std::fmt::Display| Error::new(ErrorKind::Usage, format!("standard input: {cause}"));
    let mut bytes = Vec::new();
    if std::io::stdin().take(REQUEST_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| fault(&error))?
        > REQUEST_BYTES
    {
        return Err(fault(&"the request is larger than the limit of 1 MiB\n  pass data with --var"));
    }
    Ok(terret_core::text::decode(&bytes).map_err(|error| fault(&error))?.trim_end().to_owned())
}
