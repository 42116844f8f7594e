//! `/v1/runs`.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, Path, RawPathParams, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use terret_agent::{Decision, Mode, Request, Task};
use terret_core::event::{EventKind, Outcome, Status};
use terret_core::ids::{BlobHash, RunId};
use terret_core::people::Person;
use terret_core::store::RunSummary;
use terret_runtime::Follower;

use super::files::{self, Attached};
use crate::access::text;
use crate::body::{Body, Upload};
use crate::error::Refusal;
use crate::sse::{self, Verbatim};
use crate::state::{Server, User};

type Reply = Result<Response, Refusal>;

/// The run in the path, which is the caller's own or one that they stand in for.
pub(super) struct Own(RunSummary, Person);

/// The run in the path, which the caller may read.
pub(super) struct Readable(RunSummary);

impl FromRequestParts<Arc<Server>> for Own {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Server>) -> Result<Self, Refusal> {
        let (user, run) = named(parts, server).await?;
        Ok(Self(server.runs.find_to_steer(&user, &RunId::new(run)).await?, user))
    }
}

impl FromRequestParts<Arc<Server>> for Readable {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Server>) -> Result<Self, Refusal> {
        let (user, run) = named(parts, server).await?;
        server.find_to_read(&user, &run).await.map(Self)
    }
}

/// The caller, and the run in the path.
async fn named(parts: &mut Parts, server: &Arc<Server>) -> Result<(Person, String), Refusal> {
    let User(user) = User::from_request_parts(parts, server).await?;
    let path = RawPathParams::from_request_parts(parts, server).await.map_err(|_| Refusal::not_found("run"))?;
    Ok((user, path.iter().next().map_or("", |(_, run)| run).to_owned()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewRun {
    /// What the agent is to do, or the answer to the one question that the thread waits for. It may be empty only if
    /// there are attachments.
    input: String,
    /// The thread to continue or to begin. By default, a new one.
    #[schemars(length(min = 1, max = 200))]
    thread: Option<String>,
    mode: Option<Mode>,
    /// Values for scripts, by name. The model sees a preview of a large one.
    #[serde(default)]
    variables: BTreeMap<String, Value>,
    /// Files, of 20 MiB in all.
    #[serde(default)]
    attachments: Vec<Attached>,
    /// For this run's tools and policies. The model never sees it.
    #[serde(default)]
    metadata: Map<String, Value>,
    /// A JSON Schema that the answer must fit, in place of the app's.
    output_schema: Option<Value>,
    /// False responds as soon as this is stored. The default is true.
    wait: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Answer {
    /// Any text, whether or not it is among the question's choices.
    answer: String,
    /// False responds as soon as this is stored. The default is true.
    wait: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Resumption {
    /// False responds as soon as this is stored. The default is true.
    wait: Option<bool>,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it only describes the header")]
pub(super) struct StartHeaders {
    /// A repeat of the request with this key gives the same run.
    #[serde(rename = "Idempotency-Key")]
    key: String,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it only describes the header")]
pub(super) struct EventsHeaders {
    /// The `seq` to go on after.
    #[serde(rename = "Last-Event-ID")]
    seen: u64,
}

/// A run that goes on.
#[derive(Serialize, JsonSchema)]
pub(super) struct Running {
    run: String,
    thread: String,
    #[schemars(extend("const" = "running"))]
    status: &'static str,
}

/// The `run_finished` event of a run that has ended or paused.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Outcome")]
pub(super) struct Finished {
    #[serde(rename = "type")]
    #[schemars(extend("const" = "run_finished"))]
    kind: &'static str,
    #[serde(flatten)]
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    seq: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Standing {
    Finished(Box<Finished>),
    Running(Running),
}

impl Running {
    fn new(run: String, thread: String) -> Self {
        Self { run, thread, status: Status::Running.as_str() }
    }
}

impl Finished {
    fn new(outcome: Outcome, seq: Option<u64>) -> Self {
        Self { kind: "run_finished", outcome, seq }
    }
}

pub(super) async fn start(
    User(user): User,
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    Upload(new): Upload<NewRun>,
) -> Reply {
    let NewRun { input, thread, mode, variables, attachments, metadata, output_schema, wait } = new;
    let attachments = attachments.into_iter().map(Into::into).collect();
    let request = Request {
        thread,
        mode,
        variables,
        attachments,
        metadata,
        output_schema,
        ..Request::new(Task::Answer(input), user)
    };
    let follower = match headers.get("idempotency-key") {
        Some(key) => Box::pin(server.runs.start_once(request, key.as_bytes())).await?,
        None => server.runs.start(request).await?,
    };
    deliver(follower, wait, &headers).await
}

/// For a run that is stored, and goes on.
pub(super) fn accepted(run: &RunId, thread: String) -> Response {
    let body = Running::new(run.to_string(), thread);
    (StatusCode::ACCEPTED, [(header::LOCATION, format!("/v1/runs/{run}"))], Json(body)).into_response()
}

pub(super) async fn deliver(follower: Follower, wait: Option<bool>, headers: &HeaderMap) -> Reply {
    Ok(if wait == Some(false) {
        accepted(&follower.run, follower.thread.clone())
    } else if text(headers, header::ACCEPT).is_some_and(|accept| accept.contains("text/event-stream")) {
        sse::respond(follower, Vec::new(), Verbatim)
    } else {
        let last = follower.last().await?;
        let EventKind::RunFinished(outcome) = &last.kind else {
            return Err(Refusal::unavailable("the run was interrupted"));
        };
        Json(Finished::new(outcome.clone(), last.seq)).into_response()
    })
}

pub(super) async fn read(
    Readable(run): Readable,
    State(server): State<Arc<Server>>,
) -> Result<Json<Standing>, Refusal> {
    if run.status != Status::Running {
        let tail = server.history().tail_from_now(&run).await?;
        if tail.journal().is_at_rest() && !server.runs.is_driving(&run.id()) {
            let finished = Finished::new(tail.outcome().await?, Some(tail.journal().events()));
            return Ok(Json(Standing::Finished(finished.into())));
        }
    }
    Ok(Json(Standing::Running(Running::new(run.run, run.thread))))
}

pub(super) async fn events(Readable(run): Readable, State(server): State<Arc<Server>>, headers: HeaderMap) -> Reply {
    let seen = text(&headers, "last-event-id").filter(|id| !id.is_empty()).map_or(Ok(0), |id| id.trim().parse());
    let seen = seen.map_err(|_| Refusal::bad_request("Last-Event-ID must be the `seq` of an event"))?;
    Ok(sse::respond(server.runs.follow(&run, seen), Vec::new(), Verbatim))
}

pub(super) async fn answer(
    Own(run, user): Own,
    State(server): State<Arc<Server>>,
    Path((_, id)): Path<(String, String)>,
    headers: HeaderMap,
    Body(Answer { answer, wait }): Body<Answer>,
) -> Reply {
    deliver(server.runs.answer(&run, &id, &user, Decision::answer(answer)).await?, wait, &headers).await
}

pub(super) async fn resume(
    Own(run, user): Own,
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    Body(body): Body<Resumption>,
) -> Reply {
    deliver(server.runs.resume(&run, &user, Vec::new()).await?, body.wait, &headers).await
}

pub(super) async fn cancel(Own(run, _): Own, State(server): State<Arc<Server>>) -> Result<Json<Finished>, Refusal> {
    Ok(Json(Finished::new(server.runs.cancel(&run).await?, None)))
}

pub(super) async fn value(
    Readable(run): Readable,
    State(server): State<Arc<Server>>,
    Path((_, reference)): Path<(String, String)>,
) -> Reply {
    let value = server.history().value(&run, &BlobHash::new(reference)).await?;
    Ok(Json(value.ok_or(Refusal::not_found("value"))?).into_response())
}

pub(super) async fn file(
    Readable(run): Readable,
    State(server): State<Arc<Server>>,
    Path((_, reference)): Path<(String, String)>,
) -> Reply {
    let (file, content) = server.history().file(&run, &reference).await?.ok_or(Refusal::not_found("file"))?;
    Ok(files::download(file, content))
}
