//! `/v1/memory`. Facts are looked up under their caller's name, so another user's cannot be found.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::Serialize;
use terret_core::memory::Fact;

use crate::error::Refusal;
use crate::state::{Server, User};

#[derive(Serialize, JsonSchema)]
pub(super) struct Memory {
    /// The oldest first.
    facts: Vec<Fact>,
}

pub(super) async fn list(User(person): User, State(server): State<Arc<Server>>) -> Result<Json<Memory>, Refusal> {
    Ok(Json(Memory { facts: server.history().facts(&person.name).await? }))
}

pub(super) async fn forget(
    User(person): User,
    State(server): State<Arc<Server>>,
    Path(id): Path<String>,
) -> Result<StatusCode, Refusal> {
    let was_there = server.history().store().forget(&person.name, &id).await?;
    if was_there { Ok(StatusCode::NO_CONTENT) } else { Err(Refusal::not_found("fact")) }
}
