//! Writes a case from a stored run: its thread's requests, the model's replies, and the tools' results as stubs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value, json};
use terret_agent::{Given, Task};
use terret_core::envelope::code;
use terret_core::store::LOCAL_USER;
use terret_core::tool::HARNESS;
use terret_core::trigger::EVENT_VARIABLE;
use terret_models::Tape;

use super::expectations::{Happened, MadeCall};
use super::stubs::ANY_OTHER;
use crate::app::files;
use crate::error::from_store;
use crate::{Agent, AgentBuilder, Envelope, Error, ErrorKind, EventKind, History, RunSummary, Status, TriggerKind};

const HEADING: &str = "# Written from a real run, so it expects what happened. Change that to what should have happened.\n\
    # It holds what users wrote and tools returned, so read it before you commit it.\n";
/// A call that failed so never reached its tool.
const REFUSALS: [&str; 4] = [code::DENIED, code::UNKNOWN_TOOL, code::REPEATED, code::CANCELLED];

/// Gives the case's file. Without a name, it takes the run's.
pub async fn write_case(app: &Path, builder: AgentBuilder, run: &str, name: Option<&str>) -> Result<PathBuf, Error> {
    let history = History::open(app).await?;
    let last = history.run(run).await?;
    let usage = |why: String| Error::new(ErrorKind::Usage, why);
    if last.direct || matches!(last.status, Status::Running | Status::Interrupted) {
        return Err(usage(format!(
            "run {run} is one call of a tool, or has not ended; choose another from `terret runs`"
        )));
    }
    let name = name.unwrap_or(run);
    let folder = super::folder_of(app);
    let [path, recording] = ["toml", "replies.json"].map(|ending| folder.join(format!("{name}.{ending}")));
    if name.contains(['/', '\\']) || path.exists() || recording.exists() {
        return Err(usage(format!(
            "{} is there already, or is no name for a case\n  give another after the run",
            files::shown(&path)
        )));
    }
    std::fs::create_dir_all(&folder).map_err(|error| files::fault(&folder, error))?;
    let tape = Tape::create(&recording).map_err(usage)?;
    let written = async {
        let agent = builder.temporary_store().record_on(tape.clone()).build().await?;
        let mut draft = Draft { name, agent, history, tape, stubs: Map::new(), files: Vec::new() };
        let case = draft.case(&last).await?;
        draft.files.push((format!("{name}.toml"), format!("{HEADING}{case}").into()));
        for (file, content) in &draft.files {
            let file = folder.join(file);
            let made = file.parent().map_or(Ok(()), std::fs::create_dir_all);
            made.and_then(|()| std::fs::write(&file, content)).map_err(|error| files::fault(&file, error))?;
        }
        draft.tape.save().map_err(usage)
    };
    written.await.inspect_err(|_| drop(std::fs::remove_file(&recording))).map(|()| path)
}

struct Draft<'a> {
    name: &'a str,
    agent: Agent,
    history: History,
    tape: Arc<Tape>,
    stubs: Map<String, Value>,
    /// By their paths from `tests/`.
    files: Vec<(String, Vec<u8>)>,
}

impl Draft<'_> {
    /// The earlier runs of the thread are turns too, since the model had them before it.
    async fn case(&mut self, last: &RunSummary) -> Result<String, Error> {
        let runs = self.history.runs.store().runs_of(&last.thread_key()).await.map_err(from_store)?;
        let earlier = runs
            .iter()
            .take_while(|run| run.run != last.run)
            .filter(|run| !run.direct && run.status != Status::Cancelled);
        let mut turns = Vec::new();
        for run in earlier.chain([last]) {
            turns.push(self.turn(run, turns.len() + 1).await?);
        }
        self.stubs.insert(
            ANY_OTHER.into(),
            json!({"ok": false, "code": code::UNAVAILABLE, "error": "This test has no stub for it."}),
        );
        let recording = format!("{}.replies.json", self.name);
        let mut case = json!({"version": 1, "recording": recording, "turns": turns, "stubs": self.stubs});
        self.tape.hide_in(&mut case);
        toml::to_string(&case).map_err(|error| Error::app(format!("the case cannot be written as TOML: {error}")))
    }

    async fn turn(&mut self, run: &RunSummary, number: usize) -> Result<Value, Error> {
        let stored = &self.history.runs;
        for request in stored.requests(run).await.map_err(from_store)? {
            if let Some(reply) = &request.reply {
                self.tape.add_reply(&request.agent, request.purpose, None, reply).map_err(Error::app)?;
            }
        }
        let given = stored.given(run).await.map_err(from_store)?;
        let events = self.history.events(&run.run).await?.into_iter().map(|event| event.kind).collect();
        let happened = Happened { outcome: stored.outcome(&run.id()).await.map_err(crate::error::from_run)?, events };
        for call in happened.calls() {
            self.add_stub(&call, run).await?;
        }
        let mut turn = self.request(run, given, number);
        let decisions = happened.events.iter().filter_map(|event| match event {
            EventKind::ApprovalDecided { id, approved, .. } => Some((id, *approved)),
            _ => None,
        });
        let decisions = Vec::from_iter(decisions);
        let in_order = happened.events.iter().filter_map(|event| match event {
            EventKind::ApprovalRequested(asked) => {
                decisions.iter().find(|(id, _)| **id == asked.id).map(|(_, approved)| *approved)
            }
            _ => None,
        });
        turn["approve"] = in_order.collect();
        turn["expect"] = without_empty(expectations(&happened));
        Ok(without_empty(turn))
    }

    fn request(&mut self, run: &RunSummary, given: Given<Value>, number: usize) -> Value {
        let Given { task, mode, metadata, output_schema, mut variables, attachments, answers } = given;
        let mut turn = match &run.trigger {
            Some(trigger) if trigger.kind == TriggerKind::Schedule => {
                json!({"schedule": trigger.name, "thread": "test"})
            }
            Some(trigger) if trigger.kind == TriggerKind::Webhook => {
                let event = variables.remove(EVENT_VARIABLE).map(|event| terret_core::json::to_text(&event));
                json!({"webhook": trigger.name, "event": event, "thread": "test"})
            }
            _ => json!({"request": if let Task::Answer(text) = task { text } else { String::new() }}),
        };
        turn["user"] = json!((run.user != LOCAL_USER).then_some(&run.user));
        turn["mode"] = json!((mode != self.agent.harness.agent().settings().mode).then_some(mode));
        turn["metadata"] = metadata.into_iter().filter(|(_, value)| !is_beyond_toml(value)).collect();
        turn["answers"] = json!(answers);
        turn["schema"] = json!(output_schema.map(|schema| self.add_json(number, "answer.schema", schema)));
        turn["variables"] =
            variables.into_iter().map(|(name, value)| (name.clone(), self.add_json(number, &name, value))).collect();
        let attachments = attachments.into_iter().map(|(name, media_type, content)| match content {
            Value::String(encoded) if media_type.starts_with("image/") => {
                self.add_file(number, &name, terret_core::file::decode_base64(&encoded).unwrap_or_default())
            }
            // Only what a document said was kept.
            Value::String(text) => self.add_file(number, &format!("{name}.txt"), text.into()),
            value => self.add_json(number, &name, value),
        });
        turn["attachments"] = attachments.collect();
        turn
    }

    fn add_json(&mut self, turn: usize, stem: &str, mut value: Value) -> String {
        self.tape.hide_in(&mut value);
        self.add_file(turn, &format!("{stem}.json"), format!("{value:#}\n").into())
    }

    fn add_file(&mut self, turn: usize, name: &str, content: Vec<u8>) -> String {
        let path = format!("{}/{turn}/{name}", self.name);
        self.files.push((path.clone(), content));
        path
    }

    /// Terret's own tools and its local specialists run again. So does a call that was refused before its tool.
    async fn add_stub(&mut self, call: &MadeCall<'_>, run: &RunSummary) -> Result<(), Error> {
        let agent = self.agent.harness.agent();
        let is_remote = |name: &str| agent.is_remote_specialist(name);
        let is_outside =
            |tool: &&terret_agent::Tool| tool.source() != HARNESS || tool.specialist().is_some_and(is_remote);
        let is_stubbed = agent.every_tool().into_iter().filter(is_outside).any(|tool| tool.name() == call.tool);
        let mut stub = match call.result.filter(|_| is_stubbed) {
            None => return Ok(()),
            Some((Envelope::Failed(failure), _)) if REFUSALS.contains(&failure.code.as_str()) => return Ok(()),
            Some((Envelope::Ok(_), Some(reference))) => {
                Envelope::Ok(self.history.value(&run.run, reference).await?).into_json()
            }
            Some((result, _)) => result.clone().into_json(),
        };
        if let Some(fields) = stub.as_object_mut().filter(|fields| fields.get("data").is_some_and(is_beyond_toml)) {
            let data = fields.shift_remove("data").unwrap_or_default();
            fields.insert("json".into(), data.to_string().into());
        }
        // A delegation's events have its variables' names, and a stub would be shown their values.
        let is_comparable = |(name, value): &(&String, &Value)| !is_beyond_toml(value) && *name != "variables";
        let arguments = call.arguments.as_object().into_iter().flatten().filter(is_comparable);
        stub["arguments"] = arguments.map(|(name, value)| (name.clone(), value.clone())).collect();
        if let Value::Array(stubs) = self.stubs.entry(call.tool).or_insert(json!([])) {
            stubs.push(stub);
        }
        Ok(())
    }
}

fn expectations(happened: &Happened) -> Value {
    let outcome = &happened.outcome;
    let calls = happened.calls().into_iter().filter(|call| call.tool != terret_core::tool::RUN_PYTHON);
    let mut tools = Vec::new();
    for call in calls {
        if !tools.contains(&call.tool) {
            tools.push(call.tool);
        }
    }
    json!({
        "status": (outcome.status != Status::Cancelled).then_some(outcome.status),
        "answer": (!is_beyond_toml(&outcome.answer)).then_some(&outcome.answer),
        "approvals": happened.approvals(),
        "calls": Value::from_iter(tools.iter().map(|tool| json!({"tool": tool}))),
    })
}

/// TOML has no null, and no number past 63 bits.
fn is_beyond_toml(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Number(number) => number.is_u64() && !number.is_i64(),
        Value::Array(items) => items.iter().any(is_beyond_toml),
        Value::Object(fields) => fields.values().any(is_beyond_toml),
        Value::Bool(_) | Value::String(_) => false,
    }
}

fn without_empty(mut table: Value) -> Value {
    let is_empty = |value: &Value| value.is_null() || *value == json!([]) || *value == json!({});
    table.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !is_empty(value)));
    table
}
