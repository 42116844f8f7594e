//! `/v1/threads`. A thread is looked up under its caller's name, so another user's cannot be found.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_agent::Variable;
use terret_core::event::Status;
use terret_core::json::parse;
use terret_core::store::{RunSummary, ThreadKey, ThreadQuery, ThreadSummary};

use crate::body::Body;
use crate::error::Refusal;
use crate::state::{Server, User};

/// By plugin, then by key.
type PluginState = BTreeMap<String, BTreeMap<String, Value>>;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Paging {
    /// By default 50, and at most 500.
    limit: Option<usize>,
    /// The `next` of the page before.
    #[schemars(with = "Option<String>")]
    before: Option<i64>,
    /// Only those that have this, in any case, in their title or in the first 200 characters of a request.
    search: Option<String>,
    /// True gives only those that wait for a person.
    waiting: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Renaming {
    /// An empty one gives it its first request's again.
    #[schemars(length(max = 200))]
    title: String,
}

#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct Wanted {
    /// False leaves them out.
    messages: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ThreadPage {
    threads: Vec<ListedThread>,
    /// Null on the last page.
    next: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct ListedThread {
    thread: String,
    /// The one that it was given, or else the start of its first request that was not blocked.
    title: String,
    /// That of its newest run.
    status: Status,
    run: String,
    /// When that run began, in milliseconds since 1970.
    updated_at: i64,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Thread {
    thread: String,
    title: String,
    runs: Vec<RunSummary>,
    messages: Vec<Message>,
    variables: BTreeMap<String, Variable>,
    /// By plugin, then by key.
    state: PluginState,
}

#[derive(Serialize, JsonSchema)]
struct Message {
    role: Role,
    content: Value,
    run: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Role {
    User,
    Assistant,
}

pub(super) async fn list(
    User(user): User,
    State(server): State<Arc<Server>>,
    paging: Result<Query<Paging>, QueryRejection>,
) -> Result<Json<ThreadPage>, Refusal> {
    let Query(Paging { limit, before, search, waiting }) = paging?;
    let limit = super::paging::page_size(limit);
    let search = search.map(|search| search.trim().to_owned()).filter(|search| !search.is_empty());
    let only_waiting = waiting == Some(true);
    let query = ThreadQuery { owner: user.name, id: None, search, only_waiting, before, limit: limit + 1 };
    let threads = server.history().store().threads(query).await?;
    let next = threads.get(limit).map(|thread| (thread.place + 1).to_string());
    let listed = |ThreadSummary { title, latest, .. }| ListedThread {
        thread: latest.thread,
        title,
        status: latest.status,
        run: latest.run,
        updated_at: latest.started_at,
    };
    Ok(Json(ThreadPage { threads: threads.into_iter().take(limit).map(listed).collect(), next }))
}

pub(super) async fn read(
    User(user): User,
    State(server): State<Arc<Server>>,
    Path(id): Path<String>,
    wanted: Result<Query<Wanted>, QueryRejection>,
) -> Result<Json<Thread>, Refusal> {
    let thread = ThreadKey { owner: user.name, id };
    let wants_messages = wanted.unwrap_or_default().messages != Some(false);
    let runs = server.history().store().runs_of(&thread).await?;
    let newest = runs.last().ok_or(Refusal::not_found("thread"))?;
    let variables = server.history().tail_from_now(newest).await?.variables().await?;
    let mut messages = Vec::new();
    for summary in runs.iter().filter(|summary| wants_messages && !summary.direct) {
        let (request, answer) = server.history().exchange(&summary.id()).await?;
        let message = |role, content| Message { role, content, run: summary.run.clone() };
        messages.push(message(Role::User, request.into()));
        messages.extend(answer.map(|answer| message(Role::Assistant, answer)));
    }
    let state = plugin_state(&server, &thread).await?;
    let query = ThreadQuery { owner: thread.owner, id: Some(thread.id.clone()), limit: 1, ..ThreadQuery::default() };
    let title = server.history().store().threads(query).await?.pop().map(|listed| listed.title).unwrap_or_default();
    Ok(Json(Thread { thread: thread.id, title, runs, messages, variables, state }))
}

pub(super) async fn rename(
    User(user): User,
    State(server): State<Arc<Server>>,
    Path(id): Path<String>,
    Body(Renaming { title }): Body<Renaming>,
) -> Result<StatusCode, Refusal> {
    let thread = ThreadKey { owner: user.name, id };
    let store = server.history().store();
    store.runs_of(&thread).await?.pop().ok_or(Refusal::not_found("thread"))?;
    let title = title.trim();
    if title.chars().count() > 200 || title.contains(char::is_control) {
        return Err(Refusal::bad_request("a title is one line of at most 200 characters"));
    }
    store.rename(&thread, Some(title).filter(|title| !title.is_empty())).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn delete(
    User(user): User,
    State(server): State<Arc<Server>>,
    Path(id): Path<String>,
) -> Result<StatusCode, Refusal> {
    let thread = ThreadKey { owner: user.name, id };
    let latest = server.history().store().runs_of(&thread).await?.pop().ok_or(Refusal::not_found("thread"))?;
    if matches!(latest.status, Status::Waiting | Status::Interrupted) {
        // Its policies get to release what they reserved.
        server.runs.cancel(&latest).await?;
    }
    server.history().delete(&thread).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// State that the whole app shares may be about other users, so it is not shown.
pub(crate) async fn plugin_state(server: &Server, thread: &ThreadKey) -> Result<PluginState, Refusal> {
    let states = server.history().store().state_of(thread).await?;
    let shown = server.apps.current().stateful;
    let states = states.into_iter().filter(|(plugin, _)| shown.contains(plugin));
    let values = |entries: BTreeMap<String, String>| {
        entries.into_iter().map(|(key, json)| (key, parse(&json).unwrap_or_default())).collect()
    };
    Ok(states.map(|(plugin, entries)| (plugin, values(entries))).collect())
}
