//! `/a2a`: the agent for other agents, in versions 1.0 and 0.3. A context is a thread, and a task is a run.

mod card;
mod messages;
mod task;

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
pub(crate) use card::card;
use serde_json::{Value, json};
use task::Speaker;
use terret_agent::Request;
use terret_core::a2a::{Contents, Method, Version};
use terret_core::event::{Outcome, Status};
use terret_core::people::Person;
use terret_core::store::RunSummary;
use terret_runtime::{Follower, RunError};

use crate::access::text;
use crate::body::Body;
use crate::error::Refusal;
use crate::sse;
use crate::state::{Server, User};

enum RpcError {
    Rpc(i32, String),
    /// A2A leaves it to HTTP to say that a caller may not do something, or must slow down.
    Http(Refusal),
}

impl From<Refusal> for RpcError {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal.status.as_u16() {
            403 => return Self::Http(refusal),
            404 => -32001,
            409 => -32004,
            400 | 413 => -32602,
            _ => -32603,
        };
        Self::Rpc(code, refusal.message)
    }
}

/// The names of A2A's own codes.
const REASONS: [(i32, &str); 6] = [
    (-32001, "TASK_NOT_FOUND"),
    (-32002, "TASK_NOT_CANCELABLE"),
    (-32003, "PUSH_NOTIFICATION_NOT_SUPPORTED"),
    (-32004, "UNSUPPORTED_OPERATION"),
    (-32005, "CONTENT_TYPE_NOT_SUPPORTED"),
    (-32009, "VERSION_NOT_SUPPORTED"),
];

impl From<RunError> for RpcError {
    fn from(error: RunError) -> Self {
        match error {
            RunError::UserIsFull(_) => Self::Http(error.into()),
            error => Refusal::from(error).into(),
        }
    }
}

pub(crate) async fn call(
    User(user): User,
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    body: Result<Body<Value>, Refusal>,
) -> Response {
    let (id, answered) = match body {
        Ok(Body(request)) => (request["id"].clone(), dispatch(&server, &user, &headers, &request).await),
        Err(refusal) if refusal.status == StatusCode::BAD_REQUEST => {
            (Value::Null, Err(RpcError::Rpc(-32700, refusal.message)))
        }
        Err(refusal) => return refusal.into_response(),
    };
    match answered {
        Ok(response) => response,
        Err(RpcError::Http(refusal)) => refusal.into_response(),
        Err(RpcError::Rpc(code, message)) => {
            let mut error = json!({"code": code, "message": message});
            if let Some((_, reason)) = REASONS.iter().find(|(known, _)| *known == code) {
                let kind = "type.googleapis.com/google.rpc.ErrorInfo";
                error["data"] = json!([{"@type": kind, "reason": reason, "domain": "a2a-protocol.org"}]);
            }
            Json(json!({"jsonrpc": "2.0", "id": id, "error": error})).into_response()
        }
    }
}

async fn dispatch(
    server: &Arc<Server>,
    user: &Person,
    headers: &HeaderMap,
    request: &Value,
) -> Result<Response, RpcError> {
    if text(headers, "a2a-version").is_some_and(|asked| !asked.is_empty() && Version::numbered(asked).is_none()) {
        return Err(RpcError::Rpc(-32009, "this agent speaks A2A 1.0 and 0.3".into()));
    }
    let name = request["method"].as_str().ok_or(RpcError::Rpc(-32600, "the request has no `method`".into()))?;
    let unknown = match name {
        "GetExtendedAgentCard" | "ListTasks" => -32004,
        _ if name.contains("ushNotification") => -32003,
        _ => -32601,
    };
    let (method, version) =
        Method::named(name).ok_or(RpcError::Rpc(unknown, format!("this agent does not offer {name:?}")))?;
    let speaker = Speaker { version, id: request["id"].clone(), origin: card::origin(headers) };
    let params = &request["params"];
    if matches!(method, Method::Get | Method::Cancel | Method::Subscribe) && !params["id"].is_string() {
        return Err(RpcError::Rpc(-32602, "the request needs the task's `id`".into()));
    }
    let task = params["id"].as_str().unwrap_or_default();
    let result = match method {
        Method::Get => speaker.task(&outcome(server, &server.find_to_read(user, task).await?).await?),
        Method::Cancel => match server.runs.cancel(&server.find(user, task).await?).await? {
            outcome if outcome.status == Status::Cancelled => speaker.task(&outcome),
            _ => return Err(RpcError::Rpc(-32002, "the task has ended already".into())),
        },
        Method::Subscribe => {
            return Ok(speaker.stream(from_now(server, &server.find_to_read(user, task).await?).await?));
        }
        Method::Stream => return Ok(speaker.stream(take(server, user, params).await?)),
        Method::Send => {
            let follower = take(server, user, params).await?;
            let wishes = &params["configuration"];
            let run = server.runs.find(&user.name, &follower.run).await?;
            if wishes["returnImmediately"] != true && wishes["blocking"] != false {
                follower.last().await?;
            }
            version.result("task", speaker.task(&outcome(server, &run).await?))
        }
    };
    Ok(Json(speaker.reply(result)).into_response())
}

async fn outcome(server: &Server, run: &RunSummary) -> Result<Outcome, Refusal> {
    Ok(server.history().outcome_of(run).await?)
}

/// From its newest event, so that a pause which is over does not end the stream.
async fn from_now(server: &Arc<Server>, run: &RunSummary) -> Result<Follower, Refusal> {
    let seen = server.history().events(&run.id()).await?.len().saturating_sub(1);
    Ok(server.runs.follow(run, seen as u64))
}

/// A message begins a task, or replies to one that waits.
async fn take(server: &Arc<Server>, user: &Person, params: &Value) -> Result<Follower, RpcError> {
    let message = &params["message"];
    let contents = Contents::of(message);
    let only_inline = || RpcError::Rpc(-32005, "send a file's content in base64; this agent fetches no address".into());
    let attachments = messages::attachments(&contents).ok_or_else(only_inline)?;
    let Some(task) = messages::id(message, "taskId") else {
        return Ok(server.runs.start(messages::request(params, contents, attachments, user)).await?);
    };
    let run = server.find(user, task).await?;
    if messages::id(message, "contextId").is_some_and(|context| context != run.thread) {
        return Err(RpcError::Rpc(-32602, "that task belongs to another `contextId`".into()));
    }
    // A yes that is sent again must not approve whatever the task has asked since.
    let sent = messages::id(message, "messageId").map(str::to_owned);
    let tail = server.history().tail_from_now(&run).await.map_err(Refusal::from)?;
    if sent.as_ref().is_some_and(|sent| tail.journal().has_heeded(sent)) {
        return Ok(from_now(server, &run).await?);
    }
    if run.status != Status::Waiting {
        return Err(RpcError::Rpc(-32004, "that task does not wait for input; send a message without its id".into()));
    }
    let waiting = tail.outcome().await.map_err(Refusal::from)?;
    if waiting.questions.len() == 1 && waiting.approvals.is_empty() {
        let answer = Request { thread: Some(run.thread), ..messages::request(params, contents, attachments, user) };
        return Ok(server.runs.start(answer).await?);
    }
    if !attachments.is_empty() {
        return Err(RpcError::Rpc(-32005, "a file can come only with the answer to a task's one question".into()));
    }
    let unclear = || RpcError::Rpc(-32602, format!("the task waits for approval. {}", task::HOW_TO_DECIDE));
    let decisions = messages::decisions(&contents, &waiting).ok_or_else(unclear)?;
    let decisions = decisions.into_iter().map(|decision| decision.in_message(sent.clone()));
    Ok(server.runs.resume(&run, user, decisions.collect()).await?)
}

impl Speaker {
    fn stream(self, follower: Follower) -> Response {
        let working =
            Outcome::new(follower.run.to_string(), follower.thread.clone(), Status::Running, Default::default());
        let opening = sse::message(&self.reply(self.version.result("task", self.task(&working))));
        sse::respond(follower, vec![opening], task::Updates { speaker: self, working })
    }
}
