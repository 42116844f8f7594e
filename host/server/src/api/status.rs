//! What the server says of its app and of itself.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use schemars::JsonSchema;
use serde::Serialize;
use terret_core::about::{About, AboutTool};

use crate::error::Refusal;
use crate::metrics;
use crate::state::{Server, User};

#[derive(Serialize, JsonSchema)]
pub(super) struct App {
    #[serde(flatten)]
    about: Arc<About>,
    tools: Vec<AboutTool>,
    /// Who is asking.
    user: String,
    /// Their roles.
    roles: Vec<String>,
    /// They are an admin, or the only user of a server that takes no tokens.
    runs_the_app: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Health {
    status: &'static str,
}

pub(super) async fn app(User(user): User, State(server): State<Arc<Server>>) -> Json<App> {
    let app = server.apps.latest().await;
    let mut seen = BTreeSet::new();
    let tools = app.agent.harness.agent().every_tool().into_iter().filter(|tool| seen.insert(tool.name()));
    let tools = tools.map(|tool| AboutTool { spec: tool.spec().clone(), source: tool.source().into() }).collect();
    Json(App { about: app.about.clone(), tools, runs_the_app: user.runs_the_app(), user: user.name, roles: user.roles })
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
