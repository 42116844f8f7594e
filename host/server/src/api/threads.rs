//! `/v1/threads`. A thread is looked up under its caller's name, so another user's cannot be found.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, RawQuery, State};
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use terret_core::event::Status;
use terret_core::json::parse;
use terret_core::store::{ThreadKey, ThreadSummary};

use crate::access::User;
use crate::error::Refusal;
use crate::state::Server;

#[derive(Deserialize)]
pub(super) struct Page {
    limit: Option<usize>,
    before: Option<i64>,
}

pub(super) async fn list(
    User(user): User,
    State(server): State<Arc<Server>>,
    page: Result<Query<Page>, QueryRejection>,
) -> Result<Json<Value>, Refusal> {
    let Query(Page { limit, before }) = page.map_err(|rejection| Refusal::bad_request(rejection.body_text()))?;
    let limit = limit.unwrap_or(50).clamp(1, 500);
    let threads = server.history().store().threads(&user, before.unwrap_or(i64::MAX), limit + 1).await?;
    let next = threads.get(limit).map(|thread| (thread.place + 1).to_string());
    let describe = |ThreadSummary { title, latest, .. }| {
        json!({
            "thread": latest.thread,
            "title": title,
            "status": latest.status,
            "run": latest.run,
            "updated_at": latest.started_at,
        })
    };
    Ok(Json(json!({"threads": threads.into_iter().take(limit).map(describe).collect::<Value>(), "next": next})))
}

pub(super) async fn read(
    User(owner): User,
    State(server): State<Arc<Server>>,
    Path(id): Path<String>,
    RawQuery(query): RawQuery,
) -> Result<Json<Value>, Refusal> {
    let thread = ThreadKey { owner, id };
    let wants_messages = !query.unwrap_or_default().split('&').any(|pair| pair == "messages=false");
    let summaries = server.history().store().runs_of(&thread).await?;
    let variables = server
        .history()
        .tail_from_now(summaries.last().ok_or(Refusal::not_found("thread"))?)
        .await?
        .variables()
        .await?;
    let mut messages = Vec::new();
    for summary in summaries.iter().filter(|summary| wants_messages && !summary.direct) {
        let (request, answer) = server.history().exchange(&summary.id()).await?;
        messages.push(json!({"role": "user", "content": request, "run": summary.run}));
        messages.extend(answer.map(|answer| json!({"role": "assistant", "content": answer, "run": summary.run})));
    }
    let state = plugin_state(&server, &thread).await?;
    Ok(Json(
        json!({"thread": thread.id, "runs": summaries, "messages": messages, "variables": variables, "state": state}),
    ))
}

pub(super) async fn delete(
    User(owner): User,
    State(server): State<Arc<Server>>,
    Path(id): Path<String>,
) -> Result<StatusCode, Refusal> {
    let thread = ThreadKey { owner, id };
    let latest = server.history().store().runs_of(&thread).await?.pop().ok_or(Refusal::not_found("thread"))?;
    if matches!(latest.status, Status::Waiting | Status::Interrupted) {
        // Its policies get to release what they reserved.
        server.runs.cancel(&latest).await?;
    }
    server.history().delete(&thread).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// By plugin, then by key. State that the whole app shares may be about other users, so it is not shown.
pub(crate) async fn plugin_state(server: &Server, thread: &ThreadKey) -> Result<Value, Refusal> {
    let states = server.history().store().state_of(thread).await?;
    let shown = server.apps.current().stateful;
    let states = states.into_iter().filter(|(plugin, _)| shown.contains(plugin));
    let values = |entries: std::collections::BTreeMap<_, String>| {
        Value::from_iter(entries.into_iter().map(|(key, json): (String, _)| (key, parse(&json).unwrap_or_default())))
    };
    Ok(states.map(|(plugin, entries)| (plugin, values(entries))).collect())
}
