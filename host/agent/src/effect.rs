//! What a run asks of the world, and what the world gives back.

use serde_json::Value;
use terret_core::envelope::Failure;
use terret_core::event::{Event, EventKind};
use terret_core::ids::BlobHash;
use terret_core::memory::Fact;
use terret_core::model::{Delta, ModelError, ModelRequest, Reply};
use terret_core::policy::{Check, Match, Stage, Triggers, Verdict};
use terret_core::recall::Recall;
use terret_core::remote::{PendingReply, RemoteAgent, RemoteMessage, RemoteReply, RemoteTask};
use terret_core::script::{self, Interpreter, Paused, Script};
use terret_core::search::Search;
use terret_core::skill::Skill;
use terret_core::state::StateChange;
use terret_core::tool::{Metadata, ToolOutcome};
use tracing::Span;

use crate::gate::permit::Permit;
use crate::journal::Commit;
use crate::state::Delegation;
use crate::values::StoredValue;

/// Commands are obeyed in order: an effect must not begin until the commits before it are stored.
pub enum Command<'a> {
    Commit(Box<Commit>),
    /// Begin this, and give the run its result under this id.
    Perform {
        id: EffectId,
        effect: Box<Effect<'a>>,
        span: Span,
    },
    /// Drop every effect that is under way. Their results are no longer wanted.
    StopEffects,
}

/// Unique in one stretch of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EffectId {
    /// The task that waits for it.
    pub(crate) task: usize,
    pub(crate) number: usize,
}

/// Each has its result in the [`EffectResult`] that its comment names.
pub enum Effect<'a> {
    /// `Replied`.
    AskModel { request: ModelRequest, live: Option<LiveEvents> },
    /// `Matched`.
    TestTriggers {
        triggers: &'a dyn Triggers,
        request: String,
        variables: Vec<String>,
        earlier: String,
        answer: Option<String>,
    },
    /// `Judged`.
    CheckPolicy { check: &'a dyn Check, stage: Stage, subject: Value, request: String, caller: Caller },
    /// `Returned`.
    RunTool { permit: Permit<'a>, caller: Caller },
    /// `Returned`, with the file's text.
    ReadSkillFile { skill: &'a Skill, path: String },
    /// `Ranked`.
    Search { index: &'a dyn Search, query: String },
    /// `Recalled`, with facts of the thread's owner.
    Recall { memory: &'a dyn Recall, request: String },
    /// `Stepped`. The script is given these variables, whole.
    StartScript { interpreter: &'a dyn Interpreter, script: Script, variables: Vec<(String, StoredValue)> },
    /// `Stepped`. The script is given these results, whole.
    ResumeScript { script: Box<dyn Paused>, results: Vec<Result<StoredValue, Failure>> },
    /// `Sent`.
    SendToRemote { agent: &'a dyn RemoteAgent, to: RemoteTask, message: RemoteMessage },
    /// `RemoteReplied`.
    AwaitRemote(PendingReply),
    /// `Done`.
    CancelRemoteTasks(Vec<(&'a dyn RemoteAgent, String)>),
    /// `Loaded`.
    Load(BlobHash),
}

pub enum EffectResult {
    /// The request comes back with its reply, to be journalled.
    Replied(ModelRequest, Result<Reply, ModelError>),
    Matched(Vec<Match>),
    Judged(Verdict, Option<StateChange>),
    Returned(ToolOutcome),
    Ranked(Vec<usize>),
    Recalled(Vec<Fact>),
    Stepped(Result<script::Step, Failure>),
    Sent(Result<(RemoteTask, PendingReply), Failure>),
    RemoteReplied(Result<RemoteReply, Failure>),
    Loaded(Value),
    Done,
}

/// For a result that is not of its effect's kind, which only a bug in the runtime can give.
pub(crate) fn wrong_result() -> ! {
    unreachable!("an effect was given the result of another kind of effect")
}

/// On whose behalf a tool or a policy runs.
pub struct Caller {
    /// Unique, and the same when a run resumes.
    pub id: String,
    pub agent: String,
    pub roles: std::sync::Arc<[String]>,
    pub metadata: Metadata,
    pub has_read_untrusted: bool,
}

/// Makes events of a reply that is still being written. They are shown, and never stored.
pub struct LiveEvents {
    pub(crate) delegation: Option<Delegation>,
    pub(crate) shows_text: bool,
}

impl LiveEvents {
    pub fn event(&self, delta: Delta<'_>) -> Option<Event> {
        let kind = match delta {
            Delta::Text(text) | Delta::Reasoning(text) if text.is_empty() || !self.shows_text => return None,
            Delta::Text(text) => EventKind::TextDelta { text: text.into(), reasoning: false },
            Delta::Reasoning(text) => EventKind::TextDelta { text: text.into(), reasoning: true },
            Delta::Retry(reason) => EventKind::Retry { reason: reason.into() },
        };
        Some(Delegation::event(self.delegation.as_ref(), kind))
    }
}
