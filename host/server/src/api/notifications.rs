//! `GET /v1/notifications`.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::Serialize;
use terret_core::outbox::Notification;

use crate::error::Refusal;
use crate::state::{Server, User};

const MOST_LISTED: usize = 500;

#[derive(Serialize, JsonSchema)]
pub(super) struct Outbox {
    /// The oldest 500. `terret notifications` lists them all.
    notifications: Vec<Notification>,
}

pub(super) async fn list(User(person): User, State(server): State<Arc<Server>>) -> Result<Json<Outbox>, Refusal> {
    if !person.runs_the_app() {
        return Err(Refusal::forbidden("only the role `admin` may list notifications"));
    }
    Ok(Json(Outbox { notifications: server.history().store().notifications(MOST_LISTED).await? }))
}
