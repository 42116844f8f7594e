//! A run in A2A's words.

use axum::response::sse::Event as Message;
use serde_json::{Value, json};
use terret_core::a2a::Version;
use terret_core::event::{Approval, Event, EventKind, Outcome, Status};

use crate::sse::{self, Translate};

pub(super) const HOW_TO_DECIDE: &str =
    "Reply \"approve\" or \"deny\", or with the data {\"approve\": true or false, \"reason\": \"…\"}.";
const FOR_OTHERS: &str = "Someone else must approve this. The task goes on by itself once they have decided.";

/// Answers one JSON-RPC request.
pub(super) struct Speaker {
    pub(super) version: Version,
    pub(super) id: Value,
    pub(super) origin: String,
}

impl Speaker {
    pub(super) fn reply(&self, result: Value) -> Value {
        json!({"jsonrpc": "2.0", "id": self.id, "result": result})
    }

    pub(super) fn task(&self, outcome: &Outcome) -> Value {
        let artifacts = self.artifacts(outcome);
        self.version.tagged(
            "task",
            json!({
                "id": outcome.run,
                "contextId": outcome.thread,
                "status": self.status(outcome),
                "artifacts": artifacts,
            }),
        )
    }

    /// The answer, its sources, and the files that tools returned on the way to it.
    fn artifacts(&self, outcome: &Outcome) -> Vec<Value> {
        if outcome.status != Status::Answered {
            return Vec::new();
        }
        let answer =
            json!({"artifactId": "answer", "name": "answer", "parts": [self.version.part(outcome.answer.clone())]});
        let files = outcome.files.iter().map(|file| {
            let address = format!("{}/v1/runs/{}/files/{}", self.origin, outcome.run, file.reference);
            json!({"artifactId": file.reference, "name": file.name, "parts": [self.version.file_part(&address, file)]})
        });
        let citations = (!outcome.citations.is_empty()).then(|| {
            let part = self.version.part(json!({"citations": outcome.citations}));
            json!({"artifactId": "citations", "name": "citations", "parts": [part]})
        });
        [answer].into_iter().chain(citations).chain(files).collect()
    }

    fn status(&self, outcome: &Outcome) -> Value {
        let question = |approval: &Approval| approval.in_words("\n") + "\n";
        let (state, contents) = match outcome.status {
            Status::Answered => ("completed", Vec::new()),
            Status::Blocked => ("rejected", vec![outcome.text().into()]),
            Status::Failed => ("failed", vec![outcome.error.clone().unwrap_or_default().into()]),
            Status::Cancelled => ("canceled", Vec::new()),
            // One question at a time, since a reply in plain text must have one meaning.
            Status::Waiting if let Some(first) = outcome.questions.first() => {
                ("input-required", vec![first.in_words().into(), json!({"questions": outcome.questions})])
            }
            Status::Waiting => {
                let has_own = outcome.approvals.iter().any(|approval| approval.approvers.is_empty());
                let advice = if has_own { HOW_TO_DECIDE } else { FOR_OTHERS };
                let questions = String::from_iter(outcome.approvals.iter().map(question)) + advice;
                ("input-required", vec![questions.into(), json!({"approvals": outcome.approvals})])
            }
            _ => ("working", Vec::new()),
        };
        self.saying(outcome, state, contents)
    }

    fn saying(&self, outcome: &Outcome, state: &str, contents: Vec<Value>) -> Value {
        let mut status = json!({"state": self.version.state(state)});
        if !contents.is_empty() {
            let id = blake3::hash(json!([outcome.run, contents]).to_string().as_bytes()).to_hex();
            let mut message = self.version.message(&id[..32], "agent", contents);
            message["taskId"] = json!(outcome.run);
            message["contextId"] = json!(outcome.thread);
            status["message"] = message;
        }
        status
    }
}

/// A stream's events after its first.
pub(super) struct Updates {
    pub(super) speaker: Speaker,
    pub(super) working: Outcome,
}

impl Translate for Updates {
    async fn translate(&mut self, event: &Event) -> Vec<Message> {
        let Self { speaker, working } = &*self;
        let update = |kind: &str, mut fields: Value, is_final: bool| {
            fields["taskId"] = json!(working.run);
            fields["contextId"] = json!(working.thread);
            if speaker.version == Version::V03 && kind == "status-update" {
                fields["final"] = is_final.into();
            }
            sse::message(&speaker.reply(speaker.version.result(kind, fields)))
        };
        match &event.kind {
            EventKind::ToolCall { tool, parent: None, .. } => {
                let status = speaker.saying(working, "working", vec![format!("Calling {tool}").into()]);
                vec![update("status-update", json!({"status": status}), false)]
            }
            EventKind::RunFinished(outcome) => {
                let whole =
                    |artifact| update("artifact-update", json!({"artifact": artifact, "lastChunk": true}), false);
                let status = update("status-update", json!({"status": speaker.status(outcome)}), true);
                speaker.artifacts(outcome).into_iter().map(whole).chain([status]).collect()
            }
            _ => Vec::new(),
        }
    }
}
