//! `/v1`. `openapi.json` describes it.

mod runs;
mod threads;

use std::sync::Arc;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::Value;
pub(crate) use threads::plugin_state;

use crate::access::User;
use crate::state::Server;

pub(crate) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/app", get(app))
        .route("/runs", post(runs::start))
        .route("/runs/{run}", get(runs::read))
        .route("/runs/{run}/events", get(runs::events))
        .route("/runs/{run}/approvals/{id}", post(runs::decide))
        .route("/runs/{run}/resume", post(runs::resume))
        .route("/runs/{run}/cancel", post(runs::cancel))
        .route("/runs/{run}/values/{ref}", get(runs::value))
        .route("/threads", get(threads::list))
        .route("/threads/{thread}", get(threads::read).delete(threads::delete))
}

async fn app(User(user): User, State(server): State<Arc<Server>>) -> Json<Value> {
    let mut about = Value::clone(&server.apps.latest().await.about);
    about["user"] = user.into();
    Json(about)
}
