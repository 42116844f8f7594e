//! What a piece of work can do while it is advanced: read the state, append records, and start effects.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value;
use terret_core::ids::{BlobHash, CallId};
use terret_core::policy::{Policy, Rule, Stage};
use terret_core::store::Append;
use tracing::Span;

use crate::agent::Agent;
use crate::effect::{Caller, Command, Effect, EffectId, EffectResult, wrong_result};
use crate::gate::completion::Completion;
use crate::halt::Halt;
use crate::journal::Journal;
use crate::record::Record;
use crate::settings::Limits;
use crate::state::RunState;
use crate::tools::Offer;
use crate::untrusted::Guard;
use crate::values::{PromptBudget, StoredValue, Whole};

/// One agent's place in a run's tree.
#[derive(Clone)]
pub(crate) struct Scope<'a> {
    /// From the run's own agent down to this one.
    agents: Vec<&'a Agent>,
    /// The delegating calls that lead to it.
    path: Vec<CallId>,
}

impl<'a> Scope<'a> {
    pub(crate) fn root(agent: &'a Agent) -> Self {
        Self { agents: vec![agent], path: Vec::new() }
    }

    /// That of the specialist which works for a call.
    pub(crate) fn within(&self, call: &CallId, specialist: &'a Agent) -> Self {
        let mut scope = self.clone();
        scope.agents.push(specialist);
        scope.path.push(call.clone());
        scope
    }

    /// That of an agent on the way down to this one. The run's own is at 0.
    pub(crate) fn at_depth(&self, depth: usize) -> Option<Self> {
        Some(Self { path: self.path.get(..depth)?.to_vec(), agents: self.agents[..=depth].to_vec() })
    }

    pub(crate) fn agent(&self) -> &'a Agent {
        self.agents[self.path.len()]
    }

    pub(crate) fn agents(&self) -> &[&'a Agent] {
        &self.agents
    }

    pub(crate) fn path(&self) -> &[CallId] {
        &self.path
    }
}

/// Work that a call hands to the run, which makes a task of it. Its result comes back as an effect's does.
pub(crate) enum Child<'a> {
    Script { call: CallId, code: String },
    Specialist { call: CallId, agent: &'a Agent },
}

/// What has arrived for one task.
#[derive(Default)]
pub(crate) struct Inbox {
    effects_started: usize,
    pub(crate) results: HashMap<EffectId, EffectResult>,
    pub(crate) children: HashMap<EffectId, Result<Completion, Halt>>,
    /// Large values that the task has asked the store for.
    loads: HashMap<BlobHash, EffectId>,
}

impl Inbox {
    /// Large values are held only while the work that wanted them may still wait for another.
    pub(crate) fn release_values(&mut self) {
        if self.loads.values().all(|id| self.results.contains_key(id)) {
            self.loads.drain().for_each(|(_, id)| drop(self.results.remove(&id)));
        }
    }
}

/// What a task has asked for.
#[derive(Default)]
pub(crate) struct Outbox<'a> {
    pub(crate) commands: Vec<Command<'a>>,
    pub(crate) children: Vec<(EffectId, Child<'a>, Span)>,
}

impl Outbox<'_> {
    pub(crate) fn take_commits(&mut self, journal: &mut Journal) {
        self.commands.extend(journal.take_commits().into_iter().map(|commit| Command::Commit(commit.into())));
    }
}

pub(crate) struct Context<'r, 'a> {
    pub(crate) journal: &'r mut Journal,
    pub(crate) scope: &'r Scope<'a>,
    pub(crate) task: usize,
    pub(crate) inbox: &'r mut Inbox,
    pub(crate) outbox: &'r mut Outbox<'a>,
    /// Since 1970.
    pub(crate) now: Duration,
}

/// Reading.
impl<'a> Context<'_, 'a> {
    pub(crate) fn agent(&self) -> &'a Agent {
        self.scope.agent()
    }

    /// This agent's state.
    pub(crate) fn state(&self) -> &RunState {
        self.root().at(self.scope.path())
    }

    /// The state of the run as a whole, which for a specialist is not its own.
    pub(crate) fn root(&self) -> &RunState {
        self.journal.state()
    }

    pub(crate) fn is_root(&self) -> bool {
        self.scope.path.is_empty()
    }

    pub(crate) fn now_millis(&self) -> i64 {
        self.now.as_millis() as i64
    }

    /// The limits that the whole tree shares.
    pub(crate) fn shared_limits(&self) -> &'a Limits {
        &self.scope.agents[0].settings.limits
    }

    /// The one that the whole tree shares.
    pub(crate) fn guard(&self) -> Option<&'a Guard> {
        self.scope.agents[0].settings.guard.as_deref()
    }

    /// Fixed for the run, as prompt caches need.
    pub(crate) fn offer(&self) -> &'a Offer {
        self.agent().toolbox.offer(self.state().mode, self.state().began_with_variables)
    }

    /// The policies that are asked about a call at a stage: the agent's own, then those of the agents above it.
    pub(crate) fn policies_for_call(&self, stage: Stage, tool: &str) -> Vec<&'a Policy> {
        let concerns = |policy: &&Policy| match &policy.rule {
            Rule::Approval { tools, .. } => stage == Stage::ToolCall && tools.contains(tool),
            Rule::Custom { tools, .. } => {
                policy.is_custom_at(stage) && tools.as_ref().is_none_or(|tools| tools.contains(tool))
            }
            _ => false,
        };
        let mut policies = Vec::new();
        for (depth, &agent) in self.scope.agents.iter().enumerate().rev() {
            let state = self.root().at(&self.scope.path[..depth]);
            policies.extend(agent.policies.all.iter().filter(concerns).filter(|policy| state.is_bound_by(policy)));
        }
        policies
    }

    pub(crate) fn caller(&self, id: &CallId) -> Caller {
        let state = self.state();
        Caller {
            id: format!("{}/{}", state.run, state.full_id(id)),
            agent: self.agent().settings.name.clone(),
            roles: self.root().roles.clone(),
            metadata: self.root().metadata.clone(),
            has_read_untrusted: self.exposure().is_some(),
        }
    }
}

/// Appending. A record is in the state at once, and in the store before any later effect begins.
impl Context<'_, '_> {
    pub(crate) fn append(&mut self, record: Record) {
        self.append_with(record, Append::default());
    }

    /// The rest of `with` is committed in the same transaction.
    pub(crate) fn append_with(&mut self, record: Record, with: Append) {
        self.journal.append(self.scope.path(), record, with);
    }

    /// For a record that must survive a power cut.
    pub(crate) fn append_synced(&mut self, record: Record) {
        self.append_with(record, Append { sync: true, ..Append::default() });
    }

    /// For a record that holds a value which no prompt will show.
    pub(crate) fn append_holding(&mut self, value: Value, record: impl FnOnce(StoredValue) -> Record) {
        let mut with = Append::default();
        let stored = StoredValue::new(value, PromptBudget::RECORD, &mut with.blobs);
        self.append_with(record(stored), with);
    }
}

/// Effects.
impl<'a> Context<'_, 'a> {
    pub(crate) fn perform(&mut self, effect: Effect<'a>) -> EffectId {
        let id = self.next_id();
        self.outbox.take_commits(self.journal);
        self.outbox.commands.push(Command::Perform { id, effect: effect.into(), span: Span::current() });
        id
    }

    /// Gives an effect's result once, when it has arrived.
    pub(crate) fn result(&mut self, id: EffectId) -> Result<EffectResult, Halt> {
        self.inbox.results.remove(&id).ok_or(Halt::Pending)
    }

    pub(crate) fn start_child(&mut self, child: Child<'a>) -> EffectId {
        let id = self.next_id();
        self.outbox.children.push((id, child, Span::current()));
        id
    }

    pub(crate) fn child_result(&mut self, id: EffectId) -> Result<Completion, Halt> {
        self.inbox.children.remove(&id).ok_or(Halt::Pending)?
    }

    /// The whole of a value. A large one is first fetched from the store, so ask before changing anything.
    pub(crate) fn load(&mut self, value: &StoredValue) -> Result<Value, Halt> {
        let hash = match value.whole() {
            Whole::Inline(value) => return Ok(value.clone()),
            Whole::Blob(hash) => hash,
        };
        if !self.inbox.loads.contains_key(hash) {
            let id = self.perform(Effect::Load(hash.clone()));
            self.inbox.loads.insert(hash.clone(), id);
        }
        match self.inbox.results.get(&self.inbox.loads[hash]) {
            Some(EffectResult::Loaded(value)) => Ok(value.clone()),
            Some(_) => wrong_result(),
            None => Err(Halt::Pending),
        }
    }

    /// Works for another agent of the run, in this same task.
    pub(crate) fn in_scope<'s>(&'s mut self, scope: &'s Scope<'a>) -> Context<'s, 'a> {
        Context { journal: self.journal, scope, task: self.task, inbox: self.inbox, outbox: self.outbox, now: self.now }
    }

    fn next_id(&mut self) -> EffectId {
        self.inbox.effects_started += 1;
        EffectId { task: self.task, number: self.inbox.effects_started }
    }
}
