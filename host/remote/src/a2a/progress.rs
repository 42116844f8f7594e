//! A task as its updates have left it.

use serde_json::{Value, json};
use terret_core::a2a::{Contents, read_result, read_state};
use terret_core::envelope::{Failure, code};
use terret_core::event::Approval;
use terret_core::json::{JsonError, items};
use terret_core::limits::RESULT_BYTES;
use terret_core::remote::{RemoteReply, RemoteTask};

const MOST_APPROVALS: usize = 100;

pub(super) struct Progress {
    name: String,
    pub(super) place: RemoteTask,
    status: Value,
    artifacts: Vec<(Value, Contents)>,
    /// Its status is from before the message that continues it.
    may_be_stale: bool,
    results: usize,
}

impl Progress {
    pub(super) fn new(name: &str, place: RemoteTask) -> Self {
        Self {
            name: name.into(),
            may_be_stale: place.task.is_some(),
            place,
            status: Value::Null,
            artifacts: Vec::new(),
            results: 0,
        }
    }

    pub(super) fn take(&mut self, result: Value) -> Result<(), Failure> {
        let (kind, object) = read_result(result);
        let id = |key: &str| object[key].as_str().filter(|id| !id.is_empty()).map(str::to_owned);
        self.place.context = id("contextId").or(self.place.context.take());
        self.place.task = id(if kind == "task" { "id" } else { "taskId" }).or(self.place.task.take());
        self.may_be_stale &= kind == "task" && self.results == 0;
        self.results += 1;
        match kind {
            "message" => self.status = json!({"state": "completed", "message": object}),
            "artifact-update" => self.add(&object["artifact"], object["append"] == true),
            _ if !object["status"].is_object() => {
                return Err(Failure::new(code::BAD_OUTPUT, format!("`{}` sent something that is not A2A.", self.name)));
            }
            _ => {
                self.status = object["status"].clone();
                items(&object["artifacts"]).iter().for_each(|artifact| self.add(artifact, false));
            }
        }
        Ok(())
    }

    fn add(&mut self, artifact: &Value, appends: bool) {
        let id = &artifact["artifactId"];
        let more = Contents::of(artifact);
        match self.artifacts.iter_mut().find(|(known, _)| known == id) {
            Some((_, contents)) if appends => {
                contents.texts.extend(more.texts);
                contents.data.extend(more.data);
            }
            Some((_, contents)) => *contents = more,
            None => self.artifacts.push((id.clone(), more)),
        }
    }

    pub(super) fn has_stopped(&self) -> bool {
        !matches!(&*read_state(&self.status), "" | "submitted" | "working")
    }

    pub(super) fn is_waiting(&self) -> bool {
        read_state(&self.status) == "input-required"
    }

    /// It has stopped, and no later update is needed to be sure of that.
    pub(super) fn is_settled(&self) -> bool {
        self.has_stopped() && !self.may_be_stale
    }

    pub(super) fn into_reply(self) -> Result<RemoteReply, Failure> {
        let name = &self.name;
        let state = read_state(&self.status);
        let said = Contents::of(&self.status["message"]);
        let words = said.texts.join("\n");
        match &*state {
            "completed" => answer(self.artifacts.into_iter().map(|(_, contents)| contents).collect(), said),
            "input-required" => {
                let approvals = said
                    .data
                    .iter()
                    .find_map(|data| serde_json::from_value::<Vec<_>>(data.get("approvals")?.clone()).ok());
                // Terret is the requester there, so nobody here can decide one that has approvers.
                let decidable = |approvals: Vec<Approval>| {
                    let own = approvals.into_iter().filter(|approval| approval.approvers.is_empty());
                    Vec::from_iter(own)
                };
                Ok(approvals
                    .map(decidable)
                    .filter(|approvals| (1..=MOST_APPROVALS).contains(&approvals.len()))
                    .map_or(RemoteReply::Question(words), RemoteReply::Approvals))
            }
            "rejected" => Err(Failure::new(code::DENIED, format!("`{name}` refused the task: {words}"))),
            "canceled" => Err(Failure::new(code::CANCELLED, format!("The task was cancelled at `{name}`."))),
            _ => Err(Failure::new(code::FAILED, format!("`{name}` stopped as {state}: {words}"))),
        }
    }
}

/// Text alone is text, and one piece of data alone is that value.
fn answer(mut artifacts: Vec<Contents>, said: Contents) -> Result<RemoteReply, Failure> {
    if artifacts.is_empty() {
        artifacts.push(said);
    }
    let files = artifacts
        .iter()
        .any(|contents| !contents.files.is_empty())
        .then(|| "[It also sent files, which are not shown.]".to_owned());
    let texts = artifacts.iter().map(|contents| contents.texts.concat()).filter(|text| !text.is_empty());
    let text = texts.chain(files).collect::<Vec<_>>().join("\n");
    let mut data: Vec<_> = artifacts.into_iter().flat_map(|contents| contents.data).collect();
    let answer = match (text.is_empty(), data.len()) {
        (_, 0) => text.into(),
        (true, 1) => data.remove(0),
        _ => json!({"text": text, "data": data}),
    };
    if answer.to_string().len() > RESULT_BYTES {
        Err(JsonError::TooLarge.in_result())
    } else {
        Ok(RemoteReply::Answer(answer))
    }
}
