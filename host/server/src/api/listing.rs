//! `GET /v1/runs`.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use terret_core::event::Status;
use terret_core::people::ADMIN;
use terret_core::store::{RunQuery, RunSummary};
use terret_core::trigger::TRIGGER_USER;

use crate::error::Refusal;
use crate::state::{Server, User};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Wanted {
    #[schemars(with = "Option<String>")]
    status: Option<Status>,
    /// Such as `2h`, `2026-11-30` or a time in RFC 3339.
    since: Option<String>,
    /// Only an admin may name another, and with none gets every user's runs.
    user: Option<String>,
    /// By default 50, and at most 500.
    limit: Option<usize>,
    /// The `next` of the page before.
    before: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct RunPage {
    runs: Vec<RunSummary>,
    /// Null on the last page.
    next: Option<String>,
}

pub(super) async fn list(
    User(caller): User,
    State(server): State<Arc<Server>>,
    wanted: Result<Query<Wanted>, QueryRejection>,
) -> Result<Json<RunPage>, Refusal> {
    let Query(wanted) = wanted?;
    let is_admin = caller.has_role(ADMIN);
    let may_name = |user: &String| *user == caller.name || (caller.is_sole_user && user.starts_with(TRIGGER_USER));
    if !is_admin && !wanted.user.iter().all(may_name) {
        return Err(Refusal::forbidden("you may list only your own runs, unless you have the role `admin`"));
    }
    let limit = super::paging::page_size(wanted.limit);
    let mut query = RunQuery::newest(limit + 1);
    query.status = wanted.status;
    query.since =
        wanted.since.as_deref().map(terret_runtime::parse_moment).transpose().map_err(Refusal::bad_request)?;
    if let Some(run) = &wanted.before {
        query.before = Some(server.find_to_read(&caller, run).await?.run);
    }
    query.or_triggered = caller.is_sole_user && wanted.user.is_none();
    query.user = if is_admin { wanted.user } else { wanted.user.or(Some(caller.name)) };
    let mut runs = server.history().store().runs(query).await?;
    let next = (runs.len() > limit).then(|| runs[limit - 1].run.clone());
    runs.truncate(limit);
    Ok(Json(RunPage { runs, next }))
}
