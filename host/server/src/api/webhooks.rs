//! `POST /v1/webhooks/{name}`. It takes no token: the webhook's own secret says who is sending.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use terret_runtime::{Delivery, Fired, now_millis};

use super::runs::accepted;
use crate::body::Raw;
use crate::error::Refusal;
use crate::state::Server;

pub(super) async fn receive(
    State(server): State<Arc<Server>>,
    Path(name): Path<String>,
    headers: HeaderMap,
    Raw(body): Raw,
) -> Result<Response, Refusal> {
    let triggers = server.apps.latest().await.agent.triggers;
    let webhook = triggers.webhooks.get(&name).ok_or(Refusal::not_found("webhook"))?;
    let no_secret = || Refusal::unavailable("this webhook has no secret that can be used; `terret check` says why");
    let delivery = webhook.secret.as_ref().ok_or_else(no_secret)?.verify(&headers, &body, now_millis() / 1000);
    let Delivery::Event(id) = delivery.map_err(|why| Refusal::new(StatusCode::UNAUTHORIZED, why))? else {
        return Ok(StatusCode::NO_CONTENT.into_response());
    };
    let text = terret_core::text::decode(&body).map_err(|_| Refusal::bad_request("the body is not UTF-8 text"))?;
    let Fired { run, thread } =
        server.runs.fire(webhook.request(&triggers.app, id.as_deref(), &headers, &text)).await?;
    Ok(accepted(&run, thread))
}
