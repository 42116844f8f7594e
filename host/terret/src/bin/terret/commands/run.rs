//! `run`, `call` and `resume`.

use std::io::Read;
use std::path::Path;

use terret::{Agent, Decision, Error, ErrorKind, Model, Request, RunFilter};
use terret_core::limits::REQUEST_BYTES;

use super::approve::see_through;
use super::follow::Output;
use super::{builder, load};
use crate::arguments::{self, Replay, Setting, Thread};
use crate::exit::Exit;

pub async fn request(app: &Path, arguments: arguments::Run) -> Result<Exit, Error> {
    let request = Request::new(text_or_stdin(arguments.prompt)?);
    let mut agent = with_replay(load(builder(app)?).await?, arguments.replay)?;
    let request = in_setting(request, &agent, &arguments.setting).await?;
    if let Some(file) = arguments.record {
        agent = agent.with_model(agent.model()?.record(file)?);
    }
    Ok(see_through(&agent, agent.start(request), arguments.format.into()).await?.status.into())
}

pub async fn call(app: &Path, arguments: arguments::Call) -> Result<Exit, Error> {
    let mut request = Request::call(arguments.tool, &text_or_stdin(arguments.arguments)?.into());
    if let Some(thread) = arguments.thread {
        request = request.thread(thread);
    }
    let agent = load(builder(app)?).await?;
    Ok(see_through(&agent, agent.start(request), Output::Envelope).await?.status.into())
}

pub async fn resume(app: &Path, arguments: arguments::Resume) -> Result<Exit, Error> {
    let agent = with_replay(load(builder(app)?).await?, arguments.replay)?;
    let run = match arguments.run {
        Some(run) => agent.history().run(&run).await?,
        None => agent.history().runs(RunFilter::Resumable, 1).await?.pop().ok_or_else(|| {
            Error::new(ErrorKind::Usage, "there is no run to resume: none is waiting, interrupted or failed")
        })?,
    };
    let output = if run.direct && !arguments.format.json { Output::Envelope } else { arguments.format.into() };
    let mut decision = arguments.approve.then(Decision::approve).or(arguments.deny.then(Decision::deny));
    if let Some(id) = arguments.only {
        decision = decision.map(|decision| decision.only(id));
    }
    if let Some(reason) = arguments.reason {
        decision = decision.map(|decision| decision.reason(reason));
    }
    if !run.direct {
        agent.model()?;
    }
    Ok(see_through(&agent, agent.decide(&run.run, decision), output).await?.status.into())
}

fn with_replay(agent: Agent, Replay { replay }: Replay) -> Result<Agent, Error> {
    Ok(replay.map(Model::replay).transpose()?.map_or(agent.clone(), |model| agent.with_model(model)))
}

/// The request, with the thread, mode and variables that the command line gives it.
pub async fn in_setting(mut request: Request, agent: &Agent, setting: &Setting) -> Result<Request, Error> {
    for variable in &setting.variables {
        let malformed = || Error::new(ErrorKind::Usage, format!("--var {variable} has no `=`; write it as NAME=@FILE"));
        let (name, value) = variable.split_once('=').ok_or_else(malformed)?;
        request = match value.strip_prefix('@') {
            Some(file) => request.variable_from_file(name, file)?,
            None => request.variable(name, terret_core::json::parse(value).unwrap_or(value.into())),
        };
    }
    if let Some(mode) = setting.mode {
        request = request.mode(mode);
    }
    Ok(match chosen_thread(agent, &setting.thread).await? {
        Some(thread) => request.thread(thread),
        None => request,
    })
}

async fn chosen_thread(agent: &Agent, thread: &Thread) -> Result<Option<String>, Error> {
    if !thread.latest {
        return Ok(thread.id.clone());
    }
    match agent.history().runs(RunFilter::Requests, 1).await?.pop() {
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
