//! `/v1/runs`.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, Path, RawPathParams, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use terret_agent::{Decision, Mode, Request, Task};
use terret_core::event::{Event, EventKind, Status};
use terret_core::ids::{ApprovalId, BlobHash};
use terret_core::store::RunSummary;
use terret_runtime::Follower;

use crate::access::{User, text};
use crate::error::{Body, Refusal};
use crate::sse::{self, Verbatim};
use crate::state::Server;

type Reply = Result<Response, Refusal>;

/// The run in the path, which is the caller's own.
pub(super) struct Own(RunSummary);

impl FromRequestParts<Arc<Server>> for Own {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Server>) -> Result<Self, Refusal> {
        let User(user) = User::from_request_parts(parts, server).await?;
        let path = RawPathParams::from_request_parts(parts, server).await.map_err(|_| Refusal::not_found("run"))?;
        server.find(&user, path.iter().next().map_or("", |(_, run)| run)).await.map(Self)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NewRun {
    input: String,
    thread: Option<String>,
    mode: Option<Mode>,
    #[serde(default)]
    variables: BTreeMap<String, Value>,
    wait: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Verdict {
    approve: bool,
    reason: Option<String>,
    wait: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Resumption {
    wait: Option<bool>,
}

pub(super) async fn start(
    User(user): User,
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    Body(new): Body<NewRun>,
) -> Reply {
    let NewRun { input, thread, mode, variables, wait } = new;
    let request = Request { thread, mode, variables, ..Request::new(Task::Answer(input), &user) };
    let follower = match headers.get("idempotency-key") {
        Some(key) => Box::pin(server.runs.start_once(request, key.as_bytes())).await?,
        None => server.runs.start(request).await?,
    };
    deliver(follower, wait, &headers).await
}

async fn deliver(follower: Follower, wait: Option<bool>, headers: &HeaderMap) -> Reply {
    Ok(if wait == Some(false) {
        let body = json!({"run": follower.run, "thread": follower.thread, "status": "running"});
        (StatusCode::ACCEPTED, [(header::LOCATION, format!("/v1/runs/{}", follower.run))], Json(body)).into_response()
    } else if text(headers, header::ACCEPT).is_some_and(|accept| accept.contains("text/event-stream")) {
        sse::respond(follower, Vec::new(), Verbatim)
    } else {
        Json(follower.last().await?).into_response()
    })
}

pub(super) async fn read(Own(run): Own, State(server): State<Arc<Server>>) -> Reply {
    if run.status != Status::Running {
        let tail = server.history().tail_from_now(&run).await?;
        if tail.journal().is_at_rest() && !server.runs.is_driving(&run.id()) {
            let finished = Event::new(EventKind::RunFinished(tail.outcome().await?), Some(tail.journal().events()));
            return Ok(Json(finished).into_response());
        }
    }
    Ok(Json(json!({"run": run.run, "thread": run.thread, "status": "running"})).into_response())
}

pub(super) async fn events(Own(run): Own, State(server): State<Arc<Server>>, headers: HeaderMap) -> Reply {
    let seen = text(&headers, "last-event-id").filter(|id| !id.is_empty()).map_or(Ok(0), |id| id.trim().parse());
    let seen = seen.map_err(|_| Refusal::bad_request("Last-Event-ID must be the `seq` of an event"))?;
    Ok(sse::respond(server.runs.follow(&run, seen), Vec::new(), Verbatim))
}

pub(super) async fn decide(
    Own(run): Own,
    State(server): State<Arc<Server>>,
    Path((_, id)): Path<(String, String)>,
    headers: HeaderMap,
    Body(Verdict { approve, reason, wait }): Body<Verdict>,
) -> Reply {
    deliver(server.runs.decide(&run, &ApprovalId::new(id), Decision::new(approve, reason)).await?, wait, &headers).await
}

pub(super) async fn resume(
    Own(run): Own,
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    Body(body): Body<Resumption>,
) -> Reply {
    deliver(server.runs.resume(&run, Vec::new()).await?, body.wait, &headers).await
}

pub(super) async fn cancel(Own(run): Own, State(server): State<Arc<Server>>) -> Reply {
    Ok(Json(Event::new(EventKind::RunFinished(server.runs.cancel(&run).await?), None)).into_response())
}

pub(super) async fn value(
    Own(run): Own,
    State(server): State<Arc<Server>>,
    Path((_, reference)): Path<(String, String)>,
) -> Reply {
    let value = server.history().value(&run, &BlobHash::new(reference)).await?;
    Ok(Json(value.ok_or(Refusal::not_found("value"))?).into_response())
}
