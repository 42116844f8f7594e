//! What a reader can ask of a run.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use terret_core::event::{Outcome, Status};
use terret_core::file::File;
use terret_core::ids::{ApprovalId, BlobHash, RunId};
use terret_core::people::Person;
use terret_core::store::{StoreError, ThreadKey};

use super::events;
use super::log::Journal;
use crate::attachments::Attached;
use crate::record::{Record, Task};
use crate::request::Request;
use crate::settings::Mode;
use crate::state::{PutQuestion, RunState};
use crate::values::{Deferred, StoredValue};

/// One of a thread's variables.
#[derive(Serialize, JsonSchema)]
pub struct Variable {
    description: String,
    value: Value,
    /// Where `value` is only a preview, this fetches it whole.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    reference: Option<String>,
}

impl Journal {
    pub fn run(&self) -> &RunId {
        &self.state().run
    }

    pub fn thread(&self) -> &ThreadKey {
        &self.state().thread
    }

    /// How many records it has.
    pub fn records(&self) -> u64 {
        self.state().seq
    }

    /// Whether the run has ended or paused.
    pub fn is_at_rest(&self) -> bool {
        self.state().ending.is_some()
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.state().ending.as_ref().is_some_and(|ending| ending.status != Status::Waiting)
    }

    pub fn outcome(&self) -> Deferred<Outcome> {
        events::outcome(self.state())
    }

    /// The request as it was sent, and the variables that came with it, but for those that its attachments became.
    pub fn request(&self) -> (String, Vec<(String, Deferred<Value>)>) {
        let given = &self.state().given;
        let own = given.variables.iter().filter(|(name, _)| !given.is_from_a_file(name));
        let variables = own.map(|(name, value)| (name.clone(), value.deferred()));
        (self.state().task.to_string(), variables.collect())
    }

    /// The digests of the files that came with its request.
    pub fn attachment_digests(&self) -> Vec<&str> {
        self.state().given.attachments.iter().map(|attached| attached.digest.as_str()).collect()
    }

    /// An image that was let in, or a file that a tool returned and that no policy kept back.
    pub fn file(&self, reference: &str) -> Option<File> {
        let of_agent = |state: &RunState| {
            let attached = state.attachments.iter().filter_map(Attached::file);
            state.files.iter().cloned().chain(attached).find(|file| file.reference == reference)
        };
        self.state().tree().into_iter().find_map(of_agent)
    }

    pub fn mode(&self) -> Mode {
        self.state().mode
    }

    /// What its caller told its tools and policies.
    pub fn metadata(&self) -> &serde_json::Map<String, Value> {
        &self.state().metadata
    }

    /// A later request in its thread, from the same caller as its own.
    pub fn sequel(&self, text: String) -> Request {
        let state = self.state();
        let via = state.back_ends.first().cloned();
        let user = Person { roles: state.roles.to_vec(), via, ..Person::named(&state.thread.owner) };
        Request {
            thread: Some(state.thread.id.clone()),
            metadata: (*state.metadata).clone(),
            notify: state.notify.clone(),
            ..Request::new(Task::Answer(text), user)
        }
    }

    /// The schema for its answer, if its request brought one.
    pub fn requested_schema(&self) -> Option<&Value> {
        self.state().output.as_ref().filter(|output| output.is_requested).map(|output| &output.schema)
    }

    /// Whether a message with this id has decided something already.
    pub fn has_heeded(&self, message: &str) -> bool {
        self.state().screening.deciding_messages.iter().any(|known| known == message)
    }

    /// Whether a person has yet to answer a question. `None` if the run never put it.
    pub fn awaits_answer(&self, id: &str) -> Option<bool> {
        let state = self.state();
        let is_it = |put: &PutQuestion| put.question.id == id;
        let was_put = state.tree().iter().flat_map(|state| &state.questions).any(is_it);
        was_put.then(|| !self.has_ended() && state.pending_questions().into_iter().any(is_it))
    }

    /// Whether a person has yet to decide an approval. `None` if the run never asked for it.
    pub fn awaits(&self, id: &ApprovalId) -> Option<bool> {
        let state = self.state();
        let was_asked = self.approval(id).is_some();
        was_asked.then(|| !self.has_ended() && state.pending_approvals().any(|asked| asked.id() == *id))
    }

    /// The thread's variables, as this run has left them so far.
    pub fn variables(&self) -> BTreeMap<String, Deferred<Variable>> {
        let variable = |value: &StoredValue| {
            let description = value.description();
            events::for_event(value).map(|(value, reference)| Variable { description, value, reference })
        };
        self.state().conversation.variables.iter().map(|(name, value)| (name.clone(), variable(value))).collect()
    }

    /// Only a result or a variable can be fetched, and nothing that a policy kept back.
    pub fn may_show(&self, hash: &BlobHash) -> bool {
        let calls = self.state().tree().into_iter().flat_map(|state| state.calls.values());
        let results = calls.filter_map(|call| call.result()?.as_ref().ok());
        let mut values = results.chain(self.state().conversation.variables.values());
        values.any(|value| value.blob.as_ref().is_some_and(|blob| blob.hash == *hash))
    }
}

/// The id of the question that a message answered, and the message's whole id, if that begins so. It folds nothing.
pub fn answered_by(start: &str, records: &[String]) -> Result<Option<(String, String)>, StoreError> {
    for record in records.iter().filter(|record| record.contains(start)) {
        if let Record::Answered { id, message: Some(message), .. } = Record::decode(record)?
            && message.starts_with(start)
        {
            return Ok(Some((id, message)));
        }
    }
    Ok(None)
}

/// A run's request and its answer, as their policies left them. It folds nothing, so it is cheap.
pub fn exchange(records: &[String]) -> Result<(String, Option<Deferred<Value>>), StoreError> {
    let mut sent = String::new();
    let mut request = String::new();
    let mut last_reply = String::new();
    let mut answer = None;
    for record in records {
        match Record::decode(record)? {
            Record::Started { task, hides_request: true, .. } => sent = task.to_string(),
            Record::Started { task, .. } => {
                sent = task.to_string();
                request.clone_from(&sent);
            }
            Record::Admitted(admission) => request = admission.request.unwrap_or(sent.clone()),
            Record::Replied(reply) => last_reply = reply.text,
            Record::Finished { as_replied: true, .. } => answer = Some(StoredValue::inline(last_reply.clone().into())),
            Record::Finished { ending, .. } => answer = ending.answer,
            _ => {}
        }
    }
    Ok((request, answer.map(|answer| answer.deferred())))
}
