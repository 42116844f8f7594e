//! `/v1/reminders`. They are looked up for their caller, so another person's cannot be found.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::Serialize;
use terret_core::reminder::Reminder;

use crate::error::Refusal;
use crate::state::{Server, User};

#[derive(Serialize, JsonSchema)]
pub(super) struct Reminders {
    /// The soonest first.
    reminders: Vec<Reminder>,
}

pub(super) async fn list(User(person): User, State(server): State<Arc<Server>>) -> Result<Json<Reminders>, Refusal> {
    Ok(Json(Reminders { reminders: server.history().reminders(&person).await? }))
}

pub(super) async fn cancel(
    User(person): User,
    State(server): State<Arc<Server>>,
    Path(id): Path<String>,
) -> Result<StatusCode, Refusal> {
    let was_there = server.history().cancel_reminder(&person, &id).await?;
    if was_there { Ok(StatusCode::NO_CONTENT) } else { Err(Refusal::not_found("reminder")) }
}
