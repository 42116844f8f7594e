//! What the server says of its app and of itself.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use schemars::JsonSchema;
use serde::Serialize;
use terret_core::about::About;

use crate::error::Refusal;
use crate::metrics;
use crate::state::{Server, User};

#[derive(Serialize, JsonSchema)]
pub(super) struct App {
    #[serde(flatten)]
    about: Arc<About>,
    /// Who is asking.
    user: String,
    /// Their roles.
    roles: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Health {
    status: &'static str,
}

pub(super) async fn app(User(user): User, State(server): State<Arc<Server>>) -> Json<App> {
    Json(App { about: server.apps.latest().await.about, user: user.name, roles: user.roles })
}

pub(super) async fn health(State(server): State<Arc<Server>>) -> Result<Json<Health>, Refusal> {
    if server.runs.is_draining() {
        return Err(Refusal::unavailable("the server is shutting down"));
    }
    if !server.history().store().is_up().await {
        return Err(Refusal::unavailable("the store cannot be reached or written"));
    }
    Ok(Json(Health { status: "ok" }))
}

pub(super) async fn metrics(_: User, State(server): State<Arc<Server>>) -> impl IntoResponse {
    ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], server.metrics.render(server.runs.in_progress()))
}
