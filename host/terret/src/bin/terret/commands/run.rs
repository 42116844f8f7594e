//! `run` and `call`.

use std::io::Read;
use std::path::Path;

use terret::{Agent, Error, ErrorKind, Model, Request, RunFilter};
use terret_core::limits::REQUEST_BYTES;

use super::follow::{Output, follow};
use super::{builder, load};
use crate::arguments::{self, Replies, Thread};
use crate::exit::Exit;

pub async fn request(app: &Path, arguments: arguments::Run) -> Result<Exit, Error> {
    let mut request = Request::new(text_or_stdin(arguments.prompt)?);
    let agent = with_replies(load(builder(app)?).await?, &arguments.replies)?;
    if let Some(thread) = chosen_thread(&agent, arguments.thread).await? {
        request = request.thread(thread);
    }
    Ok(follow(agent.start(request), arguments.format.into()).await?.status.into())
}

pub async fn call(app: &Path, arguments: arguments::Call) -> Result<Exit, Error> {
    let mut request = Request::call(arguments.tool, &text_or_stdin(arguments.arguments)?.into());
    if let Some(thread) = arguments.thread {
        request = request.thread(thread);
    }
    let agent = load(builder(app)?).await?;
    Ok(follow(agent.start(request), Output::Envelope).await?.status.into())
}

fn with_replies(mut agent: Agent, replies: &Replies) -> Result<Agent, Error> {
    if let Some(file) = &replies.replay {
        agent = agent.with_model(Model::replay(file)?);
    }
    if let Some(file) = &replies.record {
        agent = agent.with_model(agent.model()?.record(file)?);
    }
    Ok(agent)
}

async fn chosen_thread(agent: &Agent, thread: Thread) -> Result<Option<String>, Error> {
    if !thread.latest {
        return Ok(thread.id);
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
