//! The records of a journal. They are private, but they are stored: a field may be added with a
//! default, and anything else needs a new `VERSION` that can still read the old ones.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::approvals::Ruling;
use terret_core::envelope::Failure;
use terret_core::event::{Approval, PlanStep, Question, Status};
use terret_core::file::File;
use terret_core::ids::{ApprovalId, BlobHash, CallId};
use terret_core::json::{self, is_default};
use terret_core::model::{Purpose, Reasoning, Tokens, ToolCall};
use terret_core::policy::{Policy, Stage, Verdict};
use terret_core::remote::RemoteTask;
use terret_core::store::StoreError;
use terret_core::tool::Metadata;
use terret_core::trigger::Trigger;

use crate::attachments::{Attached, Enclosures};
use crate::settings::Mode;
use crate::untrusted::Trust;
use crate::values::StoredValue;

/// Every earlier version is read by the same types.
const VERSION: u32 = 2;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Record {
    Started {
        task: Task,
        /// The checkpoint that the run begins from.
        base: Option<BlobHash>,
        mode: Mode,
        variables: BTreeMap<String, StoredValue>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        attachments: Vec<Attached>,
        hides_request: bool,
        /// How many delegations led to it, here and on other hosts.
        depth: u32,
        /// A specialist has none of its own.
        #[serde(default, skip_serializing_if = "is_default")]
        metadata: Metadata,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        output: Option<Box<Output>>,
        /// The user's. A specialist has none of its own.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        roles: Vec<String>,
        /// The back end that asked for the user.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        via: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        trigger: Option<Box<Trigger>>,
        /// The targets that are told whenever it ends or pauses.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        notify: Vec<String>,
        /// The version of the app's guard against untrusted content.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        guard: Option<String>,
    },
    /// The call `id` gives a specialist its task. `start` is that one's first record.
    Delegated {
        id: CallId,
        agent: String,
        start: Box<Record>,
        /// How many of its oldest messages the specialist forgets first.
        #[serde(default, skip_serializing_if = "is_default")]
        forgets: usize,
    },
    /// A record of the specialist that works for the call `id`. So one journal holds a whole tree.
    Within {
        id: CallId,
        record: Box<Record>,
    },
    /// A remote specialist has taken a call's message, or has stopped to wait.
    Remote {
        id: CallId,
        agent: String,
        #[serde(rename = "place")]
        task: RemoteTask,
        waits: Option<Wait>,
    },
    /// What the triggers made of the request or the answer.
    Triggered {
        stage: Stage,
        firings: Vec<Firing>,
    },
    Admitted(Admission),
    /// The app's policies had changed by the time that the run was resumed, and its request has passed the new ones.
    /// Or an answer to a question has set off a policy that hides more.
    Readmitted {
        oversight: Oversight,
        /// The keys of those whose triggers fired.
        in_force: Vec<String>,
    },
    /// The run is one delegation, and the policies on requests have refused its task.
    TaskRefused,
    /// `again` marks a second look, after a later policy changed the subject.
    Judged {
        #[serde(rename = "question")]
        subject: SubjectKey,
        policy: PolicyName,
        again: bool,
        verdict: Verdict<StoredValue>,
        /// A hash of the policy and of what it was shown. The first format has none.
        #[serde(default)]
        basis: Option<String>,
    },
    Asked {
        #[serde(rename = "question")]
        subject: SubjectKey,
        binding: String,
        approval: Approval,
        /// In milliseconds since 1970. The first format has none.
        #[serde(default)]
        at: Option<i64>,
    },
    Decided {
        id: ApprovalId,
        #[serde(flatten)]
        ruling: Box<Ruling>,
        /// The id of the message that brought it, where one may be sent twice.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        message: Option<String>,
    },
    /// A call of `ask_user` has put its question.
    Questioned {
        call: CallId,
        question: Question,
    },
    /// There is no `answer` if the person would give none.
    Answered {
        id: String,
        answer: Option<Answer>,
        /// The back end that brought it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        via: Option<String>,
        /// The id of the message that brought it, where one may be sent twice.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        message: Option<String>,
    },
    /// From here on, the planner's requests have this prompt before their history.
    Prompted {
        prompt: BlobHash,
    },
    /// A request of the planner's got no reply.
    Unanswered {
        error: String,
    },
    /// A request beside the planner's own, whole. Another record says what came of it.
    AskedAside {
        purpose: Purpose,
        prompt: BlobHash,
        model: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reply: Option<String>,
        error: Option<String>,
    },
    /// A model was asked on a policy's behalf.
    Consulted {
        purpose: Purpose,
        tokens: Tokens,
    },
    /// Only carries large values that a later record refers to.
    Stored,
    Resumed,
    /// The calls of the last step that a limit cut short are made again. Each pair is an old id and its new one.
    Continued {
        calls: Vec<(CallId, CallId)>,
    },
    Replied(Reply),
    Planned {
        steps: Vec<PlanStep>,
        tokens: Tokens,
    },
    /// A second look, at whatever the run's phase puts before it.
    Reflected {
        purpose: Purpose,
        opinion: Opinion,
        text: String,
        tokens: Tokens,
    },
    /// `message` replaces the oldest messages. There are no tokens if no model wrote the summary.
    Compacted {
        dropped: usize,
        summary: String,
        message: String,
        tokens: Option<Tokens>,
    },
    /// The answer fits the run's schema, as this value.
    Fitted {
        answer: StoredValue,
    },
    /// It does not, and goes back to the planner.
    Misfit {
        faults: String,
    },
    /// The harness spoke to the planner.
    Nudged {
        text: String,
    },
    /// A call reached the gate. Its arguments are coerced already.
    CallRequested {
        id: CallId,
        tool: String,
        arguments: StoredValue,
        at: i64,
    },
    /// The arguments that a call may be shown with, where they were hidden.
    CallAnnounced {
        id: CallId,
        arguments: StoredValue,
    },
    /// A person, or a policy that came into force after a call was shown, has changed its arguments.
    CallRevised {
        id: CallId,
        arguments: StoredValue,
    },
    /// A call that may change something is about to run.
    CallStarted {
        id: CallId,
    },
    /// An outcome that policies have yet to see.
    CallReturned {
        id: CallId,
        returned: Returned,
    },
    CallFinished {
        id: CallId,
        returned: Returned,
    },
    Finished {
        ending: Ending,
        millis: u64,
        /// Its answer is the text of the last reply, which `ending` does not repeat.
        #[serde(default, skip_serializing_if = "is_default")]
        as_replied: bool,
    },
}

/// A person's answer to a question, before any policy has seen it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub(crate) text: String,
    #[serde(default, skip_serializing_if = "Enclosures::is_empty")]
    pub(crate) enclosures: Enclosures,
}

/// What a run's answer must fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Output {
    pub(crate) schema: Value,
    /// It came with the request, and not from the app.
    pub(crate) is_requested: bool,
}

/// What a remote specialist waits for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Wait {
    /// The next delegation to it.
    Input,
    Approvals(Vec<Approval>),
}

/// What a run is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// A user's request.
    Answer(String),
    /// One call, with no model.
    Call { tool: String, arguments: String },
}

impl Default for Task {
    fn default() -> Self {
        Self::Answer(String::new())
    }
}

impl fmt::Display for Task {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Answer(text) => formatter.write_str(text),
            Self::Call { tool, arguments } => write!(formatter, "{tool} {arguments}"),
        }
    }
}

/// The planner's reply.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub(crate) text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) calls: Vec<AskedCall>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reasoning: Option<Reasoning>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) cut_off: bool,
    pub(crate) tokens: Tokens,
    /// It came under the code protocol, so its script is a block.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_code: bool,
    /// What the planner is told, where its text is not taken as the answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) sent_back: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Opinion {
    Approved,
    Objected,
    Advised,
    Unavailable,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Admission {
    /// Absent where it is as it was sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) request: Option<String>,
    /// Those that a policy has changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) variables: BTreeMap<String, StoredValue>,
    pub(crate) guidance: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) plan: Vec<PlanStep>,
    /// Those of the facts in the guidance that were remembered after reading something untrusted, by id.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) untrusted_facts: BTreeMap<String, String>,
    #[serde(flatten)]
    pub(crate) oversight: Oversight,
}

/// Which policies a request has passed, and what must be kept out of the events until they have seen it.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Oversight {
    /// A hash of them all. It is empty where there are none.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) policies: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) hides_calls: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) hides_text: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PolicyName {
    pub(crate) key: String,
    pub(crate) name: String,
    pub(crate) kind: String,
}

impl PolicyName {
    pub(crate) fn of(policy: &Policy) -> Self {
        Self { key: policy.key.clone(), name: policy.name.clone(), kind: policy.rule.kind().into() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Firing {
    pub(crate) policy: PolicyName,
    pub(crate) decision: String,
    pub(crate) takes_effect: bool,
    pub(crate) trigger: String,
    pub(crate) score: Option<f32>,
    /// Why its trigger could not be tested.
    pub(crate) untested: Option<String>,
}

/// Identifies what is put before policies.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SubjectKey {
    pub(crate) stage: Stage,
    pub(crate) call: Option<CallId>,
    /// At the stage of the input, one of the variables that came with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) variable: Option<String>,
}

/// What came of a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Returned {
    pub(crate) result: Result<StoredValue, Failure>,
    /// Whether its tool was started, or may have been.
    pub(crate) ran: bool,
    #[serde(rename = "effects", default, skip_serializing_if = "is_default")]
    pub(crate) changes: Changes,
    pub(crate) micros: u64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) output: String,
    /// The plugin whose state it changed, and the keys.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) wrote: Option<(String, Vec<String>)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) files: Vec<File>,
    /// Only an app with a guard sorts its results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) trust: Option<Trust>,
}

impl Returned {
    pub(crate) fn failure(failure: Failure) -> Self {
        Self {
            result: Err(failure),
            ran: false,
            changes: Changes::default(),
            micros: 0,
            output: String::new(),
            wrote: None,
            files: Vec::new(),
            trust: None,
        }
    }
}

/// What a call changes in its run, at the moment that it succeeds. Of failures, only a block's has any.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Changes {
    /// `None` removes one.
    pub(crate) variables: BTreeMap<String, Option<StoredValue>>,
    pub(crate) plan: Option<Vec<PlanStep>>,
    pub(crate) answer: Option<StoredValue>,
    /// For a block's names that are not JSON, the Python that binds each again.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) definitions: BTreeMap<String, String>,
    /// What the history shows in place of a block that failed: one that only finds out what it found out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) stand_in: Option<String>,
    /// What the planner is shown of a block.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) report: Option<String>,
    /// Those that came with the answer to a question.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) attachments: Vec<Attached>,
    /// What the planner is told of the files and variables that came with an answer to a script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) enclosed: Option<String>,
    /// The result has passages, which an answer may cite from now on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) found_passages: bool,
}

/// A call in the planner's reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct AskedCall {
    /// As history shows it, with an id that is unique in the thread.
    pub(crate) written: ToolCall,
    /// The stem of its variable's name, if its tool exists.
    pub(crate) variable_stem: Option<String>,
    pub(crate) may_change_things: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub(crate) status: Status,
    pub(crate) answer: Option<StoredValue>,
    pub(crate) error: Option<String>,
}

impl Ending {
    pub(crate) fn of(status: Status) -> Self {
        Self { status, answer: None, error: None }
    }

    pub(crate) fn answered(answer: StoredValue) -> Self {
        Self { answer: Some(answer), ..Self::of(Status::Answered) }
    }

    /// A policy refuses, in these words.
    pub(crate) fn blocked(refusal: impl Into<String>) -> Self {
        Self { answer: Some(StoredValue::inline(Value::String(refusal.into()))), ..Self::of(Status::Blocked) }
    }

    pub(crate) fn failed(error: impl Into<String>) -> Self {
        Self { error: Some(error.into()), ..Self::of(Status::Failed) }
    }
}

impl Record {
    /// Those of the reply that it records, whichever agent in the tree asked.
    pub(crate) fn tokens(&self) -> Option<&Tokens> {
        match self {
            Self::Within { record, .. } => record.tokens(),
            Self::Replied(Reply { tokens, .. })
            | Self::Consulted { tokens, .. }
            | Self::Planned { tokens, .. }
            | Self::Reflected { tokens, .. } => Some(tokens),
            Self::Compacted { tokens, .. } => tokens.as_ref(),
            _ => None,
        }
    }

    pub(crate) fn encode(&self) -> String {
        serde_json::to_string(&(VERSION, self)).expect("a record's maps all have text keys")
    }

    pub(crate) fn decode(text: &str) -> Result<Self, StoreError> {
        if let Ok((..=VERSION, record)) = json::parse_stored::<(u32, Self)>(text) {
            return Ok(record);
        }
        Err(StoreError::Failed(match json::parse_stored::<(u32, Value)>(text) {
            Ok(_) => "a newer Terret wrote this run; upgrade Terret to read it".into(),
            Err(error) => format!("a record of this run is damaged: it {error}"),
        }))
    }
}
