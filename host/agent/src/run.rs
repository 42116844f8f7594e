//! The state machine. It takes one input at a time, and advances the task that was waiting for it.
//!
//! The run's own agent is one task. Each script and each specialist is another, and a child of the task whose call
//! began it. Tasks hold only what the journal can give again, so after a crash a resume builds them anew.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use terret_core::event::Status;
use terret_core::store::Append;
use tracing::Span;

use crate::agent::Agent;
use crate::context::{Child, Context, Inbox, Outbox, Scope};
use crate::decision::Decisions;
use crate::effect::{Command, EffectId, EffectResult};
use crate::gate::completion::Completion;
use crate::halt::Halt;
use crate::journal::Journal;
use crate::lifecycle::Lifecycle;
use crate::record::Record;
use crate::request::Accepted;
use crate::script::Execution;

/// Something that has happened.
pub enum Input {
    /// A request begins a run whose journal is empty.
    Start(Accepted),
    /// A run that was waiting, interrupted or had failed goes on.
    Resume(Decisions),
    Result(EffectId, EffectResult),
    Cancel,
}

/// One stretch of a run, until it ends or pauses.
pub struct Run<'a> {
    agent: &'a Agent,
    journal: Journal,
    tasks: HashMap<usize, Task<'a>>,
    tasks_begun: usize,
    /// The task of the run's own agent.
    root: usize,
    /// Tasks that have something to do, the first first.
    ready: VecDeque<usize>,
    outbox: Outbox<'a>,
}

struct Task<'a> {
    work: Work<'a>,
    scope: Scope<'a>,
    inbox: Inbox,
    /// Where its result goes.
    parent: Option<EffectId>,
    span: Span,
}

enum Work<'a> {
    Agent(Box<Lifecycle<'a>>),
    Script(Box<Execution<'a>>),
}

impl<'a> Run<'a> {
    pub fn new(agent: &'a Agent, mut journal: Journal) -> Self {
        journal.listeners = agent.settings.listeners.clone();
        Self {
            agent,
            journal,
            tasks: HashMap::new(),
            tasks_begun: 0,
            root: 0,
            ready: VecDeque::new(),
            outbox: Outbox::default(),
        }
    }

    /// `now` is the time since 1970, and must never go back.
    pub fn handle(&mut self, input: Input, now: Duration) -> Vec<Command<'a>> {
        match input {
            Input::Start(accepted) => {
                let (record, with) = accepted.into_record(self.journal.base().cloned(), now);
                self.journal.append(&[], record, with);
                self.begin_root(Lifecycle::working(now));
            }
            Input::Resume(decisions) => {
                self.resume(decisions);
                self.begin_root(Lifecycle::working(now));
            }
            Input::Result(id, result) => {
                if let Some(task) = self.tasks.get_mut(&id.task) {
                    task.inbox.results.insert(id, result);
                    self.ready.push_back(id.task);
                }
            }
            Input::Cancel => self.cancel(),
        }
        while let Some(task) = self.ready.pop_front() {
            self.advance(task, now);
        }
        self.outbox.take_commits(&mut self.journal);
        std::mem::take(&mut self.outbox.commands)
    }

    /// Whether it waits for no effect, because it has ended or paused.
    pub fn is_at_rest(&self) -> bool {
        self.tasks.is_empty()
    }

    #[cfg(test)]
    pub(crate) fn journal(&self) -> &Journal {
        &self.journal
    }

    pub fn into_journal(self) -> Journal {
        self.journal
    }

    fn resume(&mut self, decisions: Decisions) {
        self.journal.append(&[], Record::Resumed, Append { status: Some(Status::Running), ..Append::default() });
        let calls = self.journal.state().calls_to_continue();
        if !calls.is_empty() {
            self.journal.append(&[], Record::Continued { calls }, Append::default());
        }
        let (records, mut blobs) = decisions.into_parts();
        for record in records {
            let with = Append { sync: true, blobs: std::mem::take(&mut blobs), ..Append::default() };
            self.journal.append(&[], record, with);
        }
    }

    fn cancel(&mut self) {
        let driven_since = match self.tasks.get(&self.root).map(|task| &task.work) {
            // It has its ending already, and is only tidying up.
            Some(Work::Agent(root)) if root.is_closing() => return,
            Some(Work::Agent(root)) => root.driven_since(),
            _ if self.journal.has_ended() => return,
            _ => None,
        };
        self.tasks.clear();
        self.outbox.commands.push(Command::StopEffects);
        self.begin_root(Lifecycle::cancelled(driven_since));
    }

    fn begin_root(&mut self, lifecycle: Lifecycle<'a>) {
        self.root = self.begin(Work::Agent(lifecycle.into()), Scope::root(self.agent), None, Span::current());
    }

    fn begin(&mut self, work: Work<'a>, scope: Scope<'a>, parent: Option<EffectId>, span: Span) -> usize {
        self.tasks_begun += 1;
        self.tasks.insert(self.tasks_begun, Task { work, scope, inbox: Inbox::default(), parent, span });
        self.ready.push_back(self.tasks_begun);
        self.tasks_begun
    }

    fn advance(&mut self, number: usize, now: Duration) {
        let Some(mut task) = self.tasks.remove(&number) else { return };
        let mut context = Context {
            journal: &mut self.journal,
            scope: &task.scope,
            task: number,
            inbox: &mut task.inbox,
            outbox: &mut self.outbox,
            now,
        };
        let result = task.span.in_scope(|| match &mut task.work {
            Work::Agent(lifecycle) => lifecycle.advance(&mut context),
            Work::Script(execution) => execution.advance(&mut context),
        });
        for (id, child, span) in std::mem::take(&mut self.outbox.children) {
            let (work, scope) = match child {
                Child::Script { call, code } => (Work::Script(Execution::new(call, code).into()), task.scope.clone()),
                Child::Specialist { call, agent } => {
                    (Work::Agent(Lifecycle::working(now).into()), task.scope.within(&call, agent))
                }
            };
            self.begin(work, scope, Some(id), span);
        }
        match result {
            Err(Halt::Pending) => {
                task.inbox.release_values();
                self.tasks.insert(number, task);
            }
            result => self.report(task.parent, result),
        }
    }

    fn report(&mut self, to: Option<EffectId>, result: Result<Completion, Halt>) {
        let Some(id) = to else { return };
        if let Some(parent) = self.tasks.get_mut(&id.task) {
            parent.inbox.children.insert(id, result);
            self.ready.push_back(id.task);
        }
    }
}
