//! `GET /v1/runs/{run}/requests`. They hold the app's instructions and what policies kept back, so they are for whoever
//! runs the app, and not for the run's user.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::Refusal;
use crate::state::{Server, User};

/// Each has the whole history, so a long run's are large.
const PAGE: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Paging {
    /// How many to pass over.
    #[serde(default)]
    skip: usize,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct RequestPage {
    /// Up to ten, as `terret show --requests` prints them.
    requests: Vec<Value>,
    /// How many the run has.
    total: usize,
}

pub(super) async fn list(
    User(person): User,
    State(server): State<Arc<Server>>,
    Path(run): Path<String>,
    paging: Result<Query<Paging>, QueryRejection>,
) -> Result<Json<RequestPage>, Refusal> {
    let Query(Paging { skip }) = paging?;
    let run = server.find_to_read(&person, &run).await?;
    if !person.runs_the_app() {
        return Err(Refusal::forbidden("only the role `admin` may read what a model was sent"));
    }
    let all = server.history().requests(&run).await?;
    let total = all.len();
    Ok(Json(RequestPage {
        requests: all.into_iter().skip(skip).take(PAGE).map(terret_models::as_sent).collect(),
        total,
    }))
}
