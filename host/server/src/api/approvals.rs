//! The queue of approvals, and decisions on them.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use terret_agent::Decision;
use terret_core::approvals::{ApprovalFilter, ApprovalQuery, ListedApproval, Ruling};
use terret_core::ids::{ApprovalId, RunId};
use tracing::Instrument;

use super::runs::{Finished, deliver};
use crate::body::Body;
use crate::error::Refusal;
use crate::state::{Server, User};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Paging {
    /// By default 50, and at most 500.
    limit: Option<usize>,
    /// The `next` of the page before.
    #[schemars(with = "Option<String>")]
    after: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ApprovalPage {
    approvals: Vec<ListedApproval>,
    /// Null on the last page.
    next: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Newest {
    /// By default 50, and at most 500.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Decisions {
    decisions: Vec<DecidedApproval>,
}

#[derive(Serialize, JsonSchema)]
struct DecidedApproval {
    #[serde(flatten)]
    listed: ListedApproval,
    #[serde(flatten)]
    ruling: Ruling,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Verdict {
    approve: bool,
    reason: Option<String>,
    /// The requester's own, in place of the call's. They pass its policies again.
    arguments: Option<Map<String, Value>>,
    /// False responds as soon as this is stored. The default is true.
    wait: Option<bool>,
}

/// All that an approver is told of another user's run.
#[derive(Serialize, JsonSchema)]
pub(super) struct Decided {
    run: String,
    id: String,
    approved: bool,
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only describes the response")]
pub(super) enum AfterDecision {
    ForRequester(Box<Finished>),
    ForApprover(Decided),
}

pub(super) async fn list(
    User(person): User,
    State(server): State<Arc<Server>>,
    paging: Result<Query<Paging>, QueryRejection>,
) -> Result<Json<ApprovalPage>, Refusal> {
    let Query(Paging { limit, after }) = paging?;
    let limit = super::paging::page_size(limit);
    let filter = ApprovalFilter::OpenTo(person, terret_runtime::now_millis());
    let found =
        server.history().approvals(ApprovalQuery { filter, after: after.unwrap_or(0), limit: limit + 1 }).await?;
    let next = (found.len() > limit).then(|| found[limit - 1].0.to_string());
    Ok(Json(ApprovalPage { approvals: found.into_iter().take(limit).map(|(_, listed)| listed).collect(), next }))
}

pub(super) async fn decisions(
    User(person): User,
    State(server): State<Arc<Server>>,
    wanted: Result<Query<Newest>, QueryRejection>,
) -> Result<Json<Decisions>, Refusal> {
    let Query(Newest { limit }) = wanted?;
    let query =
        ApprovalQuery { filter: ApprovalFilter::WasOpenTo(person), after: 0, limit: super::paging::page_size(limit) };
    let decided =
        |(_, mut listed): (i64, ListedApproval)| Some(DecidedApproval { ruling: listed.ruling.take()?, listed });
    Ok(Json(Decisions {
        decisions: server.history().approvals(query).await?.into_iter().filter_map(decided).collect(),
    }))
}

pub(super) async fn decide(
    User(person): User,
    State(server): State<Arc<Server>>,
    Path((run, id)): Path<(String, String)>,
    headers: HeaderMap,
    Body(Verdict { approve, reason, arguments, wait }): Body<Verdict>,
) -> Result<Response, Refusal> {
    let run = server.history().summary(&RunId::new(run)).await?;
    let decision = arguments.map(Value::Object).into_iter().fold(Decision::new(approve, reason), Decision::arguments);
    let is_requester = person.name == run.user;
    let decided = Decided { run: run.run.clone(), id: id.clone(), approved: approve };
    // It may have to wait until the run pauses again, and must not be lost if its sender has left by then.
    let deciding = async move { server.runs.decide(&run, &ApprovalId::new(id), &person, decision).await };
    let follower = tokio::spawn(deciding.in_current_span())
        .await
        .map_err(|_| Refusal::unavailable("the decision was not stored"))??;
    if is_requester {
        return deliver(follower, wait, &headers).await;
    }
    Ok(Json(decided).into_response())
}
