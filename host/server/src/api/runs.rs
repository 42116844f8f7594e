//! `/v1/runs`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::{FromRequestParts, Path, RawPathParams, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use terret_agent::{Decision, Mode, Start, Task};
use terret_core::event::{Event, EventKind, Status};
use terret_core::store::RunSummary;

use crate::access::{User, text};
use crate::error::{Body, Refusal};
use crate::feed::Follower;
use crate::runs::Runs;
use crate::sse::{self, Verbatim};

const TWIN_PATIENCE: Duration = Duration::from_millis(500);

type Reply = Result<Response, Refusal>;

/// The run in the path, which is the caller's own.
pub(super) struct Own(RunSummary);

impl FromRequestParts<Arc<Runs>> for Own {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, runs: &Arc<Runs>) -> Result<Self, Refusal> {
        let User(user) = User::from_request_parts(parts, runs).await?;
        let path = RawPathParams::from_request_parts(parts, runs).await.map_err(|_| Refusal::not_found("run"))?;
        runs.find(&user, path.iter().next().map_or("", |(_, run)| run)).await.map(Self)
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
    State(runs): State<Arc<Runs>>,
    headers: HeaderMap,
    Body(new): Body<NewRun>,
) -> Reply {
    let NewRun { input, thread, mode, variables, wait } = new;
    let start = Start { thread, mode, variables, ..Start::new(Task::Answer(input), &user) };
    let follower = match headers.get("idempotency-key") {
        Some(key) => Box::pin(start_once(&runs, start, key.as_bytes())).await?,
        None => runs.start(start).await?,
    };
    deliver(follower, wait, &headers).await
}

/// The run's id is made from the key, so the store itself remembers the key, for every host and for as long as the run.
async fn start_once(runs: &Arc<Runs>, mut start: Start, key: &[u8]) -> Result<Follower, Refusal> {
    let hash = blake3::hash(json!([start.user, key]).to_string().as_bytes()).to_hex();
    let (run, thread) =
        (format!("run_{}", &hash[..32]), start.thread.take().unwrap_or(format!("thread_{}", &hash[32..])));
    let (user, input, variables) = (start.user.clone(), start.task.to_string(), start.variables.clone());
    let earlier = async || {
        let Some(summary) = runs.history.0.run(&run).await? else { return Ok(None) };
        if summary.user != user
            || summary.thread != thread
            || !runs.history.tail(&summary).await?.0.began_with(&input, &variables).await?
        {
            return Err(Refusal::new(
                StatusCode::UNPROCESSABLE_ENTITY,
                "that Idempotency-Key came with another request; use a new one",
            ));
        }
        Ok(Some(Follower::after(runs.clone(), &summary, 0)))
    };
    if let Some(follower) = earlier().await? {
        return Ok(follower);
    }
    let refusal = match runs.start(Start { run: Some(run.clone()), thread: Some(thread.clone()), ..start }).await {
        Err(refusal) if matches!(refusal.status.as_u16(), 409 | 429 | 503) => refusal,
        started => return started,
    };
    // Its twin may have come first. One that holds the thread may have yet to write its first record.
    let deadline = Instant::now() + if refusal.status == StatusCode::CONFLICT { TWIN_PATIENCE } else { Duration::ZERO };
    loop {
        match earlier().await? {
            Some(follower) => return Ok(follower),
            None if Instant::now() >= deadline => return Err(refusal),
            None => tokio::time::sleep(TWIN_PATIENCE / 20).await,
        }
    }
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

pub(super) async fn read(Own(run): Own, State(runs): State<Arc<Runs>>) -> Reply {
    if run.status != Status::Running {
        let (tail, events) = runs.history.tail(&run).await?;
        // A run that still has its feed has yet to let go of its thread.
        if tail.is_at_rest() && runs.feed(&run.run).is_none() {
            return Ok(Json(events.last()).into_response());
        }
    }
    Ok(Json(json!({"run": run.run, "thread": run.thread, "status": "running"})).into_response())
}

pub(super) async fn events(Own(run): Own, State(runs): State<Arc<Runs>>, headers: HeaderMap) -> Reply {
    let seen = text(&headers, "last-event-id").filter(|id| !id.is_empty()).map_or(Ok(0), |id| id.trim().parse());
    let seen = seen.map_err(|_| Refusal::bad_request("Last-Event-ID must be the `seq` of an event"))?;
    Ok(sse::respond(Follower::after(runs, &run, seen), Vec::new(), Verbatim))
}

pub(super) async fn decide(
    Own(run): Own,
    State(runs): State<Arc<Runs>>,
    Path((_, id)): Path<(String, String)>,
    headers: HeaderMap,
    Body(Verdict { approve, reason, wait }): Body<Verdict>,
) -> Reply {
    deliver(runs.decide(&run, &id, Decision::new(approve, reason)).await?, wait, &headers).await
}

pub(super) async fn resume(
    Own(run): Own,
    State(runs): State<Arc<Runs>>,
    headers: HeaderMap,
    Body(body): Body<Resumption>,
) -> Reply {
    deliver(runs.resume(&run, Vec::new()).await?, body.wait, &headers).await
}

pub(super) async fn cancel(Own(run): Own, State(runs): State<Arc<Runs>>) -> Reply {
    Ok(Json(Event::new(EventKind::RunFinished(runs.cancel(&run).await?), None)).into_response())
}

pub(super) async fn value(
    Own(run): Own,
    State(runs): State<Arc<Runs>>,
    Path((_, reference)): Path<(String, String)>,
) -> Reply {
    let value = runs.history.tail(&run).await?.0.value(&reference).await?;
    Ok(Json(value.ok_or(Refusal::not_found("value"))?).into_response())
}
