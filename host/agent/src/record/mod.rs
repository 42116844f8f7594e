//! The records of a journal. They are private, but they are stored: a field may be added with a
//! default, and anything else needs a new `VERSION` that can still read the old ones.

mod call;
mod ending;
mod reply;
mod request;
mod screening;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::approvals::Ruling;
use terret_core::event::{Approval, PlanStep, Question};
use terret_core::ids::{ApprovalId, BlobHash, CallId};
use terret_core::json::{self, is_default};
use terret_core::model::{Purpose, Tokens};
use terret_core::policy::{Stage, Verdict};
use terret_core::remote::RemoteTask;
use terret_core::store::StoreError;
use terret_core::tool::Metadata;
use terret_core::trigger::Trigger;

pub(crate) use call::{Changes, Returned, Wait};
pub(crate) use ending::Ending;
pub(crate) use reply::{AskedCall, Opinion, Reply};
pub use request::Task;
pub(crate) use request::{Answer, Output};
pub(crate) use screening::{Admission, Firing, Oversight, PolicyName, SubjectKey};

use crate::attachments::Attached;
use crate::settings::Mode;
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
