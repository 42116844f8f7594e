//! The one way in. Every front end builds a `Request`, and the agent accepts or refuses it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Map, Value};
use terret_core::file::Attachment;
use terret_core::ids::{BlobHash, RunId};
use terret_core::json;
use terret_core::limits::{DELEGATION_DEPTH, REQUEST_BYTES};
use terret_core::people::Person;
use terret_core::policy::Stage;
use terret_core::store::{Append, Blob, Opening};
use terret_core::text::{clip, is_fit_for_id};
use terret_core::tool::Metadata;
use terret_core::trigger::{Trigger, TriggerKind};

use crate::agent::Agent;
use crate::attachments::{Enclosures, ReadFile};
use crate::output::check_schema;
use crate::record::{Answer, Output, Record, Task};
use crate::settings::Mode;

/// What a new run is to do, and for whom.
#[derive(Clone)]
pub struct Request {
    /// The run's id, where the caller must know that beforehand.
    pub run: Option<RunId>,
    /// Names the request where it may be sent twice. It is kept if the request turns out to be an answer.
    pub message: Option<String>,
    pub task: Task,
    pub user: Person,
    /// Without one, the run begins a new thread.
    pub thread: Option<String>,
    pub mode: Option<Mode>,
    pub variables: BTreeMap<String, Value>,
    /// The runtime takes these, and has them read.
    pub attachments: Vec<Attachment>,
    /// For tools and policies. It is the caller's claim, and the model never sees it.
    pub metadata: Map<String, Value>,
    /// What the answer must fit, in place of the agent's own schema.
    pub output_schema: Option<Value>,
    /// How many delegations led to it.
    pub depth: u32,
    /// What starts it, if no person does. Such a request names its run, and never answers a question.
    pub trigger: Option<Trigger>,
    /// The targets that are told whenever the run ends or pauses.
    pub notify: Vec<String>,
}

impl Request {
    /// In a new thread, with the agent's own mode.
    pub fn new(task: Task, user: Person) -> Self {
        Self {
            run: None,
            message: None,
            task,
            user,
            thread: None,
            mode: None,
            variables: BTreeMap::new(),
            attachments: Vec::new(),
            metadata: Map::new(),
            output_schema: None,
            depth: 0,
            trigger: None,
            notify: Vec::new(),
        }
    }
}

/// Why a request or a decision is not taken. Nothing of it has been stored.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the request is larger than the limit of 1 MiB\n  pass data with --var")]
    TooLarge,
    #[error("{0}")]
    Invalid(String),
    /// It is not this person's to decide.
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    BadEdit(String),
    #[error("approval {0} has expired, and is denied")]
    Expired(String),
}

/// A request that is fit to begin a run. Its policies have yet to see it.
pub struct Accepted {
    task: Task,
    user: Person,
    mode: Mode,
    enclosures: Enclosures,
    metadata: Metadata,
    output: Option<Box<Output>>,
    blobs: Vec<Blob>,
    /// A policy may change it, so nothing shows it until then.
    is_hidden: bool,
    depth: u32,
    trigger: Option<Trigger>,
    notify: Vec<String>,
    guard: Option<String>,
}

impl Agent {
    /// `files` are the request's attachments, as they have been read.
    pub fn accept(&self, request: Request, files: Vec<ReadFile>) -> Result<Accepted, Refusal> {
        let text = request.task.to_string();
        if text.len() > REQUEST_BYTES {
            return Err(Refusal::TooLarge);
        }
        if text.trim().is_empty() && files.is_empty() {
            return Err(Refusal::Invalid("the request is empty; say what the agent should do".into()));
        }
        if request.thread.is_some_and(|id| !is_fit_for_id(&id)) {
            return Err(Refusal::Invalid("a thread's id must be 1 to 200 bytes with no control characters".into()));
        }
        check_metadata(&request.metadata).map_err(|why| Refusal::Invalid(format!("the metadata {why}")))?;
        let checked = request.output_schema.iter().try_for_each(check_schema);
        checked.map_err(|why| Refusal::Invalid(format!("the schema for the answer {why}")))?;
        let is_requested = request.output_schema.is_some();
        let schema = request.output_schema.or_else(|| self.settings.output_schema.clone());
        let schema = schema.filter(|_| matches!(request.task, Task::Answer(_)));
        let mut blobs = Vec::new();
        let enclosures = Enclosures::new(request.variables, files, self, &mut blobs).map_err(Refusal::Invalid)?;
        let is_hidden = match request.task {
            Task::Answer(_) => self.custom_policies(Stage::Input).next().is_some(),
            Task::Call { .. } => self.may_change_direct_calls(),
        };
        Ok(Accepted {
            task: request.task,
            user: request.user,
            mode: request.mode.unwrap_or(self.settings.mode),
            enclosures,
            metadata: request.metadata.into(),
            output: schema.map(|schema| Output { schema, is_requested }.into()),
            blobs,
            is_hidden,
            depth: request.depth.min(DELEGATION_DEPTH),
            trigger: request.trigger,
            notify: request.notify,
            guard: self.settings.guard.as_ref().map(|guard| guard.version.clone()),
        })
    }
}

impl Accepted {
    /// A run's first record. `base` is the checkpoint that it begins from.
    pub(crate) fn into_record(self, base: Option<BlobHash>, now: Duration) -> (Record, Append) {
        let opening = Opening {
            direct: matches!(self.task, Task::Call { .. }),
            input: if self.is_hidden { String::new() } else { headline(&self.task.to_string()) },
            started_at: now.as_millis() as i64,
            trigger: self.trigger.clone(),
        };
        // A sender that is told 202 never sends again.
        let sync = self.trigger.as_ref().is_some_and(|trigger| trigger.kind == TriggerKind::Webhook);
        let (record, blobs) = self.into_started(base);
        (record, Append { opens: Some(opening), blobs, sync, ..Append::default() })
    }

    /// A specialist's first record. It has no listing of its own, and no event shows its request.
    pub(crate) fn into_specialists_record(self) -> (Record, Append) {
        let (record, blobs) = Self { is_hidden: false, ..self }.into_started(None);
        (record, Append { blobs, ..Append::default() })
    }

    fn into_started(self, base: Option<BlobHash>) -> (Record, Vec<Blob>) {
        let Self { task, user, mode, enclosures, metadata, output, blobs, is_hidden, depth, trigger, notify, guard } =
            self;
        let Enclosures { variables, attachments } = enclosures;
        let Person { roles, via, .. } = user;
        let record = Record::Started {
            task,
            base,
            mode,
            variables,
            attachments,
            hides_request: is_hidden,
            depth,
            metadata,
            output,
            roles,
            via,
            trigger: trigger.map(Box::new),
            notify,
            guard,
        };
        (record, blobs)
    }

    /// As the answer to a question. The run that asked keeps its own mode, metadata and schema.
    pub(crate) fn into_answer(self, id: String, message: Option<String>) -> Option<(Record, Vec<Blob>)> {
        let Task::Answer(text) = self.task else { return None };
        let answer = Some(Answer { text, enclosures: self.enclosures });
        Some((Record::Answered { id, answer, via: self.user.via, message }, self.blobs))
    }
}

fn check_metadata(metadata: &Map<String, Value>) -> Result<(), String> {
    let text = serde_json::to_string(metadata).map_err(|error| error.to_string())?;
    if text.len() > REQUEST_BYTES {
        return Err("is larger than the limit of 1 MiB; send an id, and have the tool look the rest up".into());
    }
    json::parse(&text).map(drop).map_err(|error| error.to_string())
}

/// The start of a request, for listings.
pub(crate) fn headline(request: &str) -> String {
    clip(request, 200).into_owned()
}
