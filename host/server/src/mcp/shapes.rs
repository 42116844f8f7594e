//! Tools, approvals and outcomes as MCP has them. Its shapes read more plainly as JSON than through builders.

use std::collections::BTreeMap;

use rmcp::ErrorData;
use rmcp::model::CallToolResult;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use terret_agent::Decision;
use terret_core::envelope::{Envelope, Failure, code};
use terret_core::event::{Approval, Outcome, Question, Status};

use crate::App;
use crate::error::Refusal;

pub(super) fn shaped<T: DeserializeOwned>(value: Value) -> Result<T, ErrorData> {
    serde_json::from_value(value).map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

/// The name of the tool that stands for the agent itself.
pub(super) fn agent_tool(app: &App) -> String {
    let mut name = String::from("ask_agent");
    while app.agent.harness.agent().toolbox().listed().any(|tool| tool.name() == name) {
        name += "_";
    }
    name
}

pub(super) fn tools(app: &App) -> Value {
    let tools = app.agent.harness.agent().toolbox().listed().map(|tool| {
        let mut schema = tool.spec().input_schema.clone();
        let tool = tool.spec();
        schema["type"] = json!("object");
        json!({
            "name": tool.name,
            "description": tool.description,
            "inputSchema": schema,
            "annotations": tool.annotations,
        })
    });
    let schema = json!({"type": "object", "properties": {"request": {"type": "string"}}, "required": ["request"]});
    let own = &app.about.description;
    let description = format!("Gives a request in plain words to an agent that has these tools. {own}");
    tools.chain([json!({"name": agent_tool(app), "description": description.trim(), "inputSchema": schema})]).collect()
}

/// Whether a run waits, and for nothing that its own user can give.
pub(super) fn waits_for_others(outcome: &Outcome) -> bool {
    let is_for_others = |approval: &Approval| !approval.approvers.is_empty();
    outcome.questions.is_empty() && !outcome.approvals.is_empty() && outcome.approvals.iter().all(is_for_others)
}

/// A form for each thing that a run waits for from its user, by that thing's id.
pub(super) fn forms(waiting: &Outcome) -> Vec<(String, Value)> {
    let own = waiting.approvals.iter().filter(|approval| approval.approvers.is_empty());
    let approvals = own.map(|approval| (approval.id.clone(), approval_form(approval)));
    let questions = waiting.questions.iter().map(|question| (question.id.clone(), question_form(question)));
    approvals.chain(questions).collect()
}

/// What has no reply is denied, or left unanswered, unless it is for someone else to decide.
pub(super) fn decisions(waiting: &Outcome, replies: &BTreeMap<String, Value>) -> Vec<Decision> {
    let is_put = |approval: &&Approval| approval.approvers.is_empty() || replies.contains_key(&approval.id);
    let verdicts =
        waiting.approvals.iter().filter(is_put).map(|approval| decision(approval, replies.get(&approval.id)));
    let answers = waiting.questions.iter().map(|question| {
        let reply = replies.get(&question.id).filter(|reply| reply["action"] == "accept");
        let text = reply.and_then(|reply| reply["content"]["answer"].as_str()).filter(|text| !text.trim().is_empty());
        text.map_or_else(Decision::decline, Decision::answer).only(&question.id)
    });
    verdicts.chain(answers).collect()
}

fn question_form(question: &Question) -> Value {
    let fields = json!({"answer": {"type": "string", "title": "Answer"}});
    let schema = json!({"type": "object", "properties": fields, "required": ["answer"]});
    json!({"mode": "form", "message": question.in_words(), "requestedSchema": schema})
}

/// The default is no, since a client may fill in defaults with no person looking.
fn approval_form(approval: &Approval) -> Value {
    let schema =
        json!({"type": "object", "properties": {"approve": {"type": "boolean", "title": "Approve", "default": false}}});
    json!({
        "mode": "form",
        "message": approval.in_words("\n\n"),
        "requestedSchema": schema,
    })
}

fn decision(approval: &Approval, reply: Option<&Value>) -> Decision {
    let decision = match reply {
        Some(reply) => Decision::new(
            reply["action"] == "accept" && reply["content"].get("approve").is_none_or(|approve| approve == true),
            None,
        ),
        None => Decision::deny().reason("it needs approval, which could not be asked for through this MCP client"),
    };
    decision.only(&approval.id)
}

pub(super) fn result(outcome: Result<Outcome, Refusal>, is_direct: bool) -> Result<CallToolResult, ErrorData> {
    let envelope = envelope(outcome, is_direct);
    let with = |content: &Value| {
        shaped(json!({
            "resultType": "complete",
            "content": content,
            "isError": envelope["ok"] != true,
            "structuredContent": envelope,
        }))
    };
    // Data that is nothing but MCP's own content blocks, such as an image, is passed on as those.
    let blocks = envelope["data"].as_object().filter(|data| data.len() == 1).and_then(|data| data.get("content"));
    let own = blocks.filter(|blocks| blocks[0].is_object()).and_then(|blocks| with(blocks).ok());
    own.map_or_else(|| with(&json!([{"type": "text", "text": envelope.to_string()}])), Ok)
}

fn envelope(outcome: Result<Outcome, Refusal>, is_direct: bool) -> Value {
    let failure = match outcome {
        Ok(outcome) if waits_for_others(&outcome) => {
            let error = format!("Someone else must approve this. It goes on by itself then, as {}.", outcome.run);
            Failure::new(Status::Waiting.as_str(), error + " Do not make the call again.")
        }
        Ok(outcome) if is_direct && !outcome.answer.is_null() => return outcome.answer,
        Ok(outcome) if outcome.status == Status::Answered => {
            let mut envelope = Envelope::Ok(outcome.answer).into_json();
            if !outcome.citations.is_empty() {
                envelope["citations"] = json!(outcome.citations);
            }
            return envelope;
        }
        Ok(outcome) if outcome.status == Status::Blocked => Failure::new(code::DENIED, outcome.text()),
        Ok(outcome) => Failure::new(outcome.status.as_str(), outcome.error.unwrap_or("The run was cancelled.".into())),
        Err(refusal) => Failure::new(refusal.code(), refusal.message),
    };
    Envelope::Failed(failure).into_json()
}
