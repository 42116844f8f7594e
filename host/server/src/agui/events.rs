//! Terret's events in AG-UI's words. Its client is strict: whatever is started must be ended, in order.

use std::sync::Arc;

use axum::response::sse::Event as Message;
use serde_json::{Value, json};
use terret_core::event::{Approval, Event, EventKind, Outcome, Question, Status};
use terret_core::store::ThreadKey;
use terret_core::unseen::{reveal, reveal_in_prose};

use crate::api::plugin_state;
use crate::sse::{self, Translate};
use crate::state::Server;

pub(super) struct Translator {
    server: Arc<Server>,
    thread: ThreadKey,
    /// The client's id for this stretch, and Terret's for the whole run.
    client_run: String,
    run: String,
    /// The id of the message that is being streamed, and whether it is reasoning.
    open: Option<(String, bool)>,
    streamed: String,
    messages: usize,
    out: Vec<Value>,
}

impl Translate for Translator {
    async fn translate(&mut self, event: &Event) -> Vec<Message> {
        if let EventKind::TextDelta { text, reasoning } = &event.kind {
            if event.within.is_none() {
                self.stream(text, *reasoning);
            }
            return self.flush();
        }
        self.close();
        match &event.kind {
            EventKind::RunStarted { .. } | EventKind::RunResumed { .. } => {}
            // A specialist's words and plan are not the conversation's own.
            EventKind::Text { .. } | EventKind::Plan { .. } if event.within.is_some() => self.pass_on(event),
            EventKind::Text { text } => self.say(text),
            EventKind::ToolCall { id, tool, arguments, .. } => {
                let id = self.call_id(id);
                self.out.extend([
                    json!({"type": "TOOL_CALL_START", "toolCallId": id, "toolCallName": tool}),
                    json!({"type": "TOOL_CALL_ARGS", "toolCallId": id, "delta": arguments.to_string()}),
                    json!({"type": "TOOL_CALL_END", "toolCallId": id}),
                ]);
            }
            EventKind::ToolResult { id, result, files, .. } => {
                let id = self.call_id(id);
                let content = json!(result).to_string();
                self.out.push(json!({
                    "type": "TOOL_CALL_RESULT",
                    "messageId": format!("{id}:result"),
                    "toolCallId": id,
                    "role": "tool",
                    "content": content,
                }));
                if !files.is_empty() {
                    let value = json!({"run": self.run, "toolCallId": id, "files": files});
                    self.out.push(json!({"type": "CUSTOM", "name": "terret.files", "value": value}));
                }
            }
            EventKind::Plan { steps } => {
                let id = format!("{}:plan", self.run);
                self.out.push(json!({
                    "type": "ACTIVITY_SNAPSHOT",
                    "messageId": id,
                    "activityType": "plan",
                    "content": {"steps": steps},
                }));
            }
            EventKind::State { .. } => self.share_state().await,
            EventKind::RunFinished(outcome) => self.finish(outcome),
            _ => self.pass_on(event),
        }
        self.streamed.clear();
        self.flush()
    }
}

impl Translator {
    pub(super) fn new(server: Arc<Server>, thread: ThreadKey, client_run: String, run: String) -> Self {
        Self { server, thread, client_run, run, open: None, streamed: String::new(), messages: 0, out: Vec::new() }
    }

    pub(super) async fn opening(&mut self) -> Vec<Message> {
        self.out.push(json!({
            "type": "RUN_STARTED",
            "threadId": self.thread.id,
            "runId": self.client_run,
            "protocolVersion": "1.0",
        }));
        self.share_state().await;
        self.flush()
    }

    fn flush(&mut self) -> Vec<Message> {
        self.out.drain(..).map(|event| sse::message(&event)).collect()
    }

    fn call_id(&self, id: &str) -> String {
        format!("{}:{id}", self.run)
    }

    fn pass_on(&mut self, event: &Event) {
        let value = json!(event);
        self.out.push(json!({
            "type": "CUSTOM",
            "name": format!("terret.{}", value["type"].as_str().unwrap_or_default()),
            "value": value,
        }));
    }

    async fn share_state(&mut self) {
        let snapshot = plugin_state(&self.server, &self.thread).await.ok();
        self.out.extend(snapshot.map(|snapshot| json!({"type": "STATE_SNAPSHOT", "snapshot": snapshot})));
    }

    fn stream(&mut self, text: &str, is_reasoning: bool) {
        let (kind, role) = if is_reasoning { ("REASONING", "reasoning") } else { ("TEXT", "assistant") };
        if self.open.as_ref().is_none_or(|(_, was_reasoning)| *was_reasoning != is_reasoning) {
            self.close();
            self.messages += 1;
            let id = format!("{}:{}:{}", self.run, self.client_run, self.messages);
            self.out.extend(is_reasoning.then(|| json!({"type": "REASONING_START", "messageId": id})));
            self.out.push(json!({"type": format!("{kind}_MESSAGE_START"), "messageId": id, "role": role}));
            self.open = Some((id, is_reasoning));
        }
        let id = self.open.as_ref().map(|(id, _)| id);
        self.out.push(json!({"type": format!("{kind}_MESSAGE_CONTENT"), "messageId": id, "delta": text}));
        if !is_reasoning {
            self.streamed += text;
        }
    }

    fn close(&mut self) {
        let Some((id, is_reasoning)) = self.open.take() else { return };
        let ends: &[&str] =
            if is_reasoning { &["REASONING_MESSAGE_END", "REASONING_END"] } else { &["TEXT_MESSAGE_END"] };
        self.out.extend(ends.iter().map(|kind| json!({"type": kind, "messageId": id})));
    }

    /// Unless it has just been streamed.
    fn say(&mut self, text: &str) {
        if !text.is_empty() && text.trim() != self.streamed.trim() {
            self.stream(text, false);
            self.close();
        }
    }

    fn finish(&mut self, outcome: &Outcome) {
        self.say(&outcome.text());
        if !outcome.citations.is_empty() {
            self.out.push(json!({"type": "CUSTOM", "name": "terret.citations", "value": outcome.citations}));
        }
        let mut finished = json!({"type": "RUN_FINISHED", "threadId": self.thread.id, "runId": self.client_run});
        finished["outcome"] = match outcome.status {
            Status::Failed => {
                return self.out.push(
                    json!({"type": "RUN_ERROR", "message": outcome.error.as_deref().unwrap_or("The run failed.")}),
                );
            }
            Status::Waiting => {
                let approvals = outcome.approvals.iter().map(|approval| self.interrupt(approval));
                let questions = outcome.questions.iter().map(|question| self.input_interrupt(question));
                json!({"type": "interrupt", "interrupts": Value::from_iter(approvals.chain(questions))})
            }
            Status::Cancelled => json!({"type": "cancelled"}),
            _ => json!({"type": "success"}),
        };
        if !outcome.answer.is_null() {
            finished["result"] = outcome.answer.clone();
        }
        self.out.push(finished);
    }

    fn interrupt(&self, approval: &Approval) -> Value {
        let fields = json!({"approved": {"type": "boolean"}, "reason": {"type": "string"}});
        let mut interrupt = json!({
            "id": interrupt_id(&self.run, &approval.id),
            "reason": if approval.call.is_some() { "tool_call" } else { "confirmation" },
            "message": question(approval),
            "responseSchema": {"type": "object", "properties": fields, "required": ["approved"]},
            "metadata": approval,
        });
        if let Some(call) = &approval.call {
            interrupt["toolCallId"] = self.call_id(call).into();
        }
        interrupt
    }

    fn input_interrupt(&self, question: &Question) -> Value {
        let fields = json!({"answer": {"type": "string", "examples": question.choices}});
        json!({
            "id": interrupt_id(&self.run, &question.id),
            "reason": "input_required",
            "message": reveal_in_prose(&question.message),
            "responseSchema": {"type": "object", "properties": fields, "required": ["answer"]},
            "metadata": question,
        })
    }
}

/// An id is unique only in its run, and an old answer must not settle a new question.
pub(super) fn interrupt_id(run: &str, id: &str) -> String {
    format!("{run}:{id}")
}

/// A front end shows the call from its own events. Where that would hide something, the question spells it out.
fn question(approval: &Approval) -> String {
    let call = json!([approval.tool, approval.arguments]).to_string();
    if reveal(&call) == call { reveal_in_prose(&approval.message) } else { approval.in_words("\n\n") }
}
