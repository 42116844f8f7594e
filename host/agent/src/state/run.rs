//! The state of one agent in a run. A specialist has a whole state of its own, inside its caller's.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use terret_core::envelope::{Failure, code};
use terret_core::event::{PlanStep, Usage};
use terret_core::file::File;
use terret_core::ids::{ApprovalId, CallId, RunId};
use terret_core::model::Purpose;
use terret_core::policy::{Policy, Timing};
use terret_core::store::ThreadKey;
use terret_core::tool::Metadata;
use terret_core::trigger::{self, Trigger};

use super::call::{CallState, PATIENCE, Streak};
use super::question::PutQuestion;
use super::screening::{Asked, Screening};
use super::specialist::Delegation;
use super::spending::Spending;
use super::step::{Step, StepCall};
use crate::attachments::{Attached, Enclosures};
use crate::conversation::Conversation;
use crate::record::{Ending, Output, Task};
use crate::settings::Mode;
use crate::values::StoredValue;

/// The id of the call in a run that is only that call.
pub(crate) fn sole_call() -> CallId {
    CallId::new("call_1")
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct RunState {
    pub(crate) run: RunId,
    pub(crate) thread: ThreadKey,
    /// How many records have been folded.
    pub(crate) seq: u64,
    pub(crate) task: Task,
    pub(crate) depth: u32,
    pub(crate) metadata: Metadata,
    /// The user's, when the run began.
    pub(crate) roles: Arc<[String]>,
    /// Those that have spoken for the user in this run.
    pub(crate) back_ends: BTreeSet<String>,
    pub(crate) trigger: Option<Trigger>,
    /// The targets that its request named.
    pub(crate) notify: Vec<String>,
    pub(crate) output: Option<Box<Output>>,
    /// Answers that were sent back because they did not fit it.
    pub(crate) misfits: u32,
    /// Present in a specialist's state.
    pub(crate) delegation: Option<Delegation>,
    /// Its specialists' states, by the calls that they work for.
    pub(crate) children: BTreeMap<CallId, RunState>,
    /// The user's words, after any replacement.
    pub(crate) request: String,
    /// What came with them, as it was sent.
    pub(crate) given: Enclosures,
    /// The files that have been let in, with the request or with an answer.
    pub(crate) attachments: Vec<Attached>,
    /// Those that its own tools have returned.
    pub(crate) files: Vec<File>,
    pub(crate) questions: Vec<PutQuestion>,
    pub(crate) screening: Screening,
    pub(crate) mode: Mode,
    pub(crate) conversation: Conversation,
    pub(crate) began_with_variables: bool,
    /// The message that put the request to the planner, and its place in the history.
    pub(crate) opening: String,
    pub(crate) opening_at: usize,
    pub(crate) plan: Vec<PlanStep>,
    pub(crate) phase: Phase,
    pub(crate) step: Step,
    /// Every call that has reached the gate.
    pub(crate) calls: HashMap<CallId, CallState>,
    pub(crate) streak: Option<Streak>,
    /// Unusable replies in a row.
    pub(crate) stumbles: u32,
    /// What the planner was told each time that its text was not taken as the answer.
    pub(crate) sent_back: Vec<String>,
    /// Blocks that have failed in a row.
    pub(crate) failed_blocks: u32,
    /// The last block failed, and the history has what it found in its place.
    pub(crate) shows_findings: bool,
    /// The code of the last block that succeeded, without its comments, if it changed something.
    pub(crate) acting_block: Option<String>,
    /// By the id of a call that takes over from one that a limit cut short, that one's id.
    pub(crate) continues: HashMap<CallId, CallId>,
    /// Compactions since the planner last replied.
    pub(crate) compactions: u32,
    /// The tokens of the planner's last request as its provider counted them, and the messages in it.
    pub(crate) last_prompt: (usize, usize),
    /// Bytes that previews of prose have taken beyond the usual size.
    pub(crate) prose_shown: usize,
    /// How many replies the model has given, by their purpose.
    pub(crate) replies: HashMap<Purpose, usize>,
    /// With that of its specialists.
    pub(crate) usage: Usage,
    pub(crate) spending: Spending,
    /// What its usage was when the run last failed, if it has been resumed since.
    pub(crate) usage_at_failure: Usage,
    /// Present while the run is finished or paused.
    pub(crate) ending: Option<Ending>,
}

/// Where the loop stands.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Phase {
    /// The request has yet to pass its policies.
    Admitting,
    /// It is the planner's turn.
    #[default]
    Thinking,
    /// The step's calls wait for a second look.
    Reviewing,
    /// Some of the step's calls have no result yet.
    Calling,
    /// The last reply was unusable.
    Stumbled { cut_off: bool },
    /// There is an answer, which has not been given yet.
    Answering { answer: StoredValue, checked: bool },
}

impl RunState {
    pub(crate) fn new(run: RunId, thread: ThreadKey, conversation: Conversation) -> Self {
        Self { run, thread, conversation, ..Self::default() }
    }

    /// How many replies the run has had for a purpose.
    pub(crate) fn replies_for(&self, purpose: Purpose) -> usize {
        self.replies.get(&purpose).copied().unwrap_or(0)
    }

    /// What its answer must fit.
    pub(crate) fn output_schema(&self) -> Option<&serde_json::Value> {
        self.output.as_ref().map(|output| &output.schema)
    }

    /// Whether the run is one call, with no request and no model.
    pub(crate) fn is_direct(&self) -> bool {
        matches!(self.task, Task::Call { .. })
    }

    pub(crate) fn is_unattended(&self) -> bool {
        trigger::is_unattended(&self.thread.owner, self.trigger.as_ref())
    }

    /// A call with no request has no text to test, so every policy is in force for it.
    pub(crate) fn is_bound_by(&self, policy: &Policy) -> bool {
        policy.timing == Timing::Always || self.is_direct() || self.screening.fired.contains_key(&policy.key)
    }
}

/// Its calls.
impl RunState {
    pub(crate) fn result_of(&self, id: &CallId) -> Option<&Result<StoredValue, Failure>> {
        self.calls.get(id)?.result()
    }

    /// The step's calls that have no result, in the order asked.
    pub(crate) fn pending(&self) -> impl Iterator<Item = &StepCall> {
        self.step.calls.iter().filter(|call| self.result_of(&call.id).is_none())
    }

    /// The calls that have reached the gate and have no result, the oldest first.
    pub(crate) fn open_calls(&self) -> Vec<(&CallId, &CallState)> {
        let mut open: Vec<_> = self.calls.iter().filter(|(_, call)| call.result().is_none()).collect();
        open.sort_by_key(|(_, call)| call.seq);
        open
    }

    /// The other calls of a call's tool that reached the gate before it.
    pub(crate) fn earlier_calls(&self, id: &CallId) -> impl Iterator<Item = &CallState> {
        let call = self.calls.get(id);
        self.calls
            .values()
            .filter(move |other| call.is_some_and(|call| other.tool == call.tool && other.seq < call.seq))
    }

    /// The id that a call asks for, or if that will not do, another that is new to the thread and not yet `taken`.
    pub(crate) fn free_call_id(&self, wanted: &str, taken: &mut HashSet<CallId>) -> CallId {
        let mut id = CallId::new(wanted);
        let mut number = self.calls.len() + taken.len();
        while !is_fit_id(id.as_str())
            || self.calls.contains_key(&id)
            || self.conversation.has_call(id.as_str())
            || !taken.insert(id.clone())
        {
            number += 1;
            id = CallId::new(format!("call_{number}"));
        }
        id
    }

    pub(crate) fn question_of(&self, call: &CallId) -> Option<&PutQuestion> {
        self.questions.iter().find(|put| put.call == *call)
    }

    /// Whether a policy or a person has said no to a call in this run.
    pub(crate) fn was_refused_a_call(&self) -> bool {
        self.calls.values().any(|call| call.has_failed_with(code::DENIED))
    }

    /// Whether a call of the planner's is the very one that has just failed twice.
    pub(crate) fn is_repeat(&self, id: &CallId) -> bool {
        let (Some(streak), Some(call), Some(_)) = (&self.streak, self.calls.get(id), self.step.call(id)) else {
            return false;
        };
        streak.same_arguments + 1 >= PATIENCE && streak.tool == call.tool && streak.arguments == call.arguments
    }
}

/// Its specialists.
impl RunState {
    /// A call's id as the whole run knows it.
    pub(crate) fn full_id(&self, id: &CallId) -> CallId {
        self.delegation.as_ref().map_or_else(|| id.clone(), |delegation| delegation.within.child(id))
    }

    /// The agent's name in recordings.
    pub(crate) fn agent_path(&self) -> String {
        self.delegation.as_ref().map(|delegation| delegation.agent_path.clone()).unwrap_or_default()
    }

    /// Its name, if it is a specialist.
    pub(crate) fn specialist_name(&self) -> Option<&str> {
        self.delegation.as_ref().map(|delegation| delegation.agent.as_str())
    }

    /// Begins the ids of its approvals and questions.
    pub(crate) fn approval_prefix(&self) -> &str {
        self.delegation.as_ref().map_or("", |delegation| &delegation.approval_prefix)
    }

    /// The specialist at the end of a path of delegating calls.
    pub(crate) fn at(&self, path: &[CallId]) -> &Self {
        path.iter().fold(self, |state, id| state.children.get(id).unwrap_or(state))
    }

    /// The calls whose specialists are still at work, with those specialists' names.
    pub(crate) fn unfinished_children(&self) -> Vec<(CallId, String)> {
        let unfinished = self.children.iter().filter(|(_, child)| child.ending.is_none());
        unfinished.filter_map(|(id, child)| Some((id.clone(), child.specialist_name()?.to_owned()))).collect()
    }

    /// Itself, and every specialist under it.
    pub(crate) fn tree(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.values().flat_map(Self::tree)).collect()
    }

    /// Those in its whole tree that are undecided, still matter, and have not been asked again.
    pub(crate) fn pending_approvals(&self) -> impl Iterator<Item = &Asked> {
        let working = self.children.iter().filter(|(id, _)| self.result_of(id).is_none());
        let theirs: Vec<_> = working.flat_map(|(_, child)| child.pending_approvals()).collect();
        self.own_pending_approvals().chain(theirs)
    }

    /// Those in its whole tree that have had no reply, and still matter.
    pub(crate) fn pending_questions(&self) -> Vec<&PutQuestion> {
        let own = self.questions.iter().filter(|put| put.reply.is_none() && self.result_of(&put.call).is_none());
        let working = self.children.iter().filter(|(id, _)| self.result_of(id).is_none());
        own.chain(working.flat_map(|(_, child)| child.pending_questions())).collect()
    }

    /// Every one in its whole tree.
    pub(crate) fn all_approvals(&self) -> impl Iterator<Item = &Asked> {
        self.tree().into_iter().flat_map(|state| &state.screening.approvals)
    }

    pub(crate) fn find_approval(&self, id: &ApprovalId) -> Option<&Asked> {
        self.all_approvals().find(|asked| asked.id() == *id)
    }

    fn own_pending_approvals(&self) -> impl Iterator<Item = &Asked> {
        let approvals = &self.screening.approvals;
        let is_pending = move |(place, asked): &(usize, &Asked)| {
            asked.ruling.is_none()
                && asked.subject.call.as_ref().is_none_or(|call| self.result_of(call).is_none())
                && approvals[place + 1..].iter().all(|later| later.subject != asked.subject)
        };
        approvals.iter().enumerate().filter(is_pending).map(|(_, asked)| asked)
    }
}

/// A slash is kept for the ids of calls that other calls make.
fn is_fit_id(id: &str) -> bool {
    (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'/')
}
