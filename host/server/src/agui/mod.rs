//! `/agui`: a run for an AG-UI front end. The thread is the server's, so only the newest message is read.

mod events;
mod message;

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use serde::Deserialize;
use serde_json::Value;
use terret_agent::{Decision, Request, Task};
use terret_core::event::{Approval, Outcome, Question};
use terret_core::people::Person;
use terret_core::store::ThreadKey;
use terret_runtime::Follower;

use crate::body::Body;
use crate::error::Refusal;
use crate::sse;
use crate::state::{Server, User};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Input {
    thread_id: String,
    run_id: String,
    #[serde(default)]
    messages: Vec<Value>,
    resume: Option<Vec<Answer>>,
    #[serde(default)]
    forwarded_props: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    interrupt_id: String,
    status: String,
    #[serde(default)]
    payload: Value,
}

pub(crate) async fn run(
    User(user): User,
    State(server): State<Arc<Server>>,
    Body(input): Body<Input>,
) -> Result<Response, Refusal> {
    let thread = ThreadKey { owner: user.name.clone(), id: input.thread_id };
    let follower = match input.resume.filter(|answers| !answers.is_empty()) {
        Some(answers) => resume(&server, &user, &thread, &answers).await?,
        None => {
            let (text, attachments) = message::newest(&input.messages)?;
            let request = Request {
                thread: Some(thread.id.clone()),
                attachments,
                metadata: input.forwarded_props["metadata"].as_object().cloned().unwrap_or_default(),
                output_schema: input.forwarded_props.get("output_schema").filter(|schema| !schema.is_null()).cloned(),
                ..Request::new(Task::Answer(text), user)
            };
            server.runs.start(request).await?
        }
    };
    let mut translator = events::Translator::new(server, thread, input.run_id, follower.run.to_string());
    Ok(sse::respond(follower, translator.opening().await, translator))
}

async fn resume(
    server: &Arc<Server>,
    user: &Person,
    thread: &ThreadKey,
    answers: &[Answer],
) -> Result<Follower, Refusal> {
    let run = server.history().store().runs_of(thread).await?.pop().ok_or(Refusal::not_found("thread"))?;
    let Outcome { approvals, questions, .. } = server.history().outcome_of(&run).await?;
    if approvals.is_empty() && questions.is_empty() {
        return Err(Refusal::conflict("the thread has no open interrupt"));
    }
    let reply_to = |id: &str| {
        let answer = answers.iter().find(|answer| answer.interrupt_id == id);
        answer.ok_or(Refusal::bad_request(format!("`resume` must answer the interrupt {id}")))
    };
    let answer = |question: &Question| {
        let id = events::interrupt_id(&run.run, &question.id);
        let Answer { status, payload, .. } = reply_to(&id)?;
        let decision = match status.as_str() {
            "cancelled" => Some(Decision::decline()),
            "resolved" => payload.as_str().or(payload["answer"].as_str()).map(Decision::answer),
            _ => None,
        };
        let decision =
            decision.ok_or(Refusal::bad_request(format!("resolve {id} with the payload {{\"answer\": \"…\"}}")))?;
        Ok(decision.only(&question.id))
    };
    let decide = |approval: &Approval| {
        let id = events::interrupt_id(&run.run, &approval.id);
        let Answer { status, payload, .. } = reply_to(&id)?;
        let approves = match status.as_str() {
            "cancelled" => Some(false),
            "resolved" => [payload, &payload["approved"], &payload["approve"]].into_iter().find_map(Value::as_bool),
            _ => None,
        };
        let approves = approves
            .ok_or(Refusal::bad_request(format!("resolve {id} with the payload {{\"approved\": true or false}}")))?;
        let decision = Decision::new(approves, payload["reason"].as_str().map(str::to_owned)).only(&approval.id);
        let edit = payload.get("arguments").or(payload.get("editedArgs")).filter(|edit| approves && !edit.is_null());
        Ok(edit.cloned().into_iter().fold(decision, Decision::arguments))
    };
    // One that is for someone else to decide needs no reply. A front end that must give one cancels it.
    let is_replied_to = |approval: &&Approval| {
        let reply = reply_to(&events::interrupt_id(&run.run, &approval.id));
        approval.approvers.is_empty() || reply.is_ok_and(|reply| reply.status != "cancelled")
    };
    let decisions = approvals
        .iter()
        .filter(is_replied_to)
        .map(decide)
        .chain(questions.iter().map(answer))
        .collect::<Result<_, Refusal>>()?;
    Ok(server.runs.resume(&run, user, decisions).await?)
}
