//! Stands in for the runtime and the store. It finishes effects in any order, and may crash between any two commands.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use serde_json::{Value, json};
use terret_core::event::Status;
use terret_core::ids::{BlobHash, RunId};
use terret_core::store::ThreadKey;

use super::app::Agents;
use super::audit::{Audit, check_history};
use super::chance::Chance;
use crate::agent::Agent;
use crate::decision::{Decision, Decisions};
use crate::effect::{Command, Effect, EffectId, EffectResult};
use crate::journal::{CheckpointReader, Commit, Journal};
use crate::record::Task;
use crate::request::Request;
use crate::run::{Input, Run};
use crate::settings::Mode;
use crate::values::Deferred;

/// No run of the simulated app needs nearly as many.
const MOST_STRETCHES: usize = 200;

pub(super) struct Host<'a> {
    agents: &'a Agents,
    chance: Chance,
    audit: Audit,
    prints_events: bool,
    now: Duration,
    records: Vec<String>,
    blobs: HashMap<BlobHash, String>,
    is_synced: bool,
    /// The fold of the stored records, each read back from its text.
    stored: Journal,
}

struct Crash;

impl<'a> Host<'a> {
    pub(super) fn new(agents: &'a Agents, seed: u64, prints_events: bool) -> Self {
        Self {
            agents,
            chance: Chance::new(seed),
            audit: Audit::default(),
            prints_events,
            now: Duration::from_secs(1_800_000_000),
            records: Vec::new(),
            blobs: HashMap::new(),
            is_synced: true,
            stored: empty_journal(),
        }
    }

    /// Takes one run to its end, and gives the kinds of thing that happened in it.
    pub(super) fn simulate(mut self) -> BTreeSet<String> {
        let mut agent = if self.chance.one_in(4) { &self.agents.strict } else { &self.agents.roomy };
        for _ in 0..MOST_STRETCHES {
            let Some(input) = self.next_stretch(agent) else { return self.audit.happenings };
            if let Err(Crash) = self.drive(agent, input) {
                self.audit.note("a crash");
            }
            agent = &self.agents.roomy;
        }
        panic!("the run never ends");
    }

    /// What a user does with the run as the store has it.
    fn next_stretch(&mut self, agent: &Agent) -> Option<Input> {
        if self.records.is_empty() {
            return Some(Input::Start(agent.accept(self.request(), Vec::new()).unwrap()));
        }
        let outcome = self.resolve(self.stored.outcome());
        let mut decisions = Vec::new();
        match outcome.status {
            Status::Waiting | Status::Running if self.chance.one_in(12) => return Some(Input::Cancel),
            Status::Waiting => {
                for approval in outcome.approvals {
                    if !self.chance.one_in(5) {
                        decisions.push(Decision::new(!self.chance.one_in(4), None).only(approval.id));
                    }
                }
                for question in outcome.questions {
                    let answer =
                        if self.chance.one_in(6) { Decision::decline() } else { Decision::answer("That one.") };
                    decisions.extend((!self.chance.one_in(5)).then(|| answer.only(question.id)));
                }
            }
            Status::Running => {}
            Status::Failed if self.chance.one_in(2) => {}
            _ => return None,
        }
        Some(Input::Resume(Decisions::check(&decisions, agent, &self.stored, self.now).unwrap()))
    }

    fn request(&mut self) -> Request {
        let task = if self.chance.one_in(10) {
            let (tool, arguments) = self.chance.leaf_call();
            Task::Call { tool: tool.into(), arguments: arguments.to_string() }
        } else {
            Task::Answer("What is the total?".into())
        };
        let mut request = Request::new(task, terret_core::people::Person::named("user"));
        request.mode = Some(self.chance.pick(&[Mode::Fast, Mode::Balanced, Mode::Balanced, Mode::Accurate]));
        if self.chance.one_in(6) {
            request.variables.insert("given".into(), json!({"note": "z".repeat(self.chance.pick(&[5, 9000]))}));
        }
        request
    }

    fn drive(&mut self, agent: &'a Agent, mut input: Input) -> Result<(), Crash> {
        let mut journal = empty_journal();
        self.records.iter().for_each(|record| drop(journal.replay(record).unwrap()));
        let mut run = Run::new(agent, journal);
        let mut under_way = Vec::new();
        loop {
            self.now += Duration::from_millis(3);
            for command in run.handle(input, self.now) {
                if self.chance.one_in(60) {
                    return Err(Crash);
                }
                self.obey(command, &mut under_way);
            }
            assert_eq!(run.journal().state(), self.stored.state(), "the journal does not fold to the live state");
            assert_eq!(run.is_at_rest(), under_way.is_empty(), "a run waits for an effect until it is at rest");
            if run.is_at_rest() {
                assert!(self.stored.is_at_rest(), "the run has stopped, and its journal does not say so");
                return Ok(());
            }
            input = if self.chance.one_in(150) {
                self.audit.note("a cancellation");
                Input::Cancel
            } else {
                let (id, result) = under_way.swap_remove(self.chance.below(under_way.len()));
                Input::Result(id, result)
            };
        }
    }

    /// An effect happens as soon as it begins, which is the worst case for a crash.
    fn obey(&mut self, command: Command<'a>, under_way: &mut Vec<(EffectId, EffectResult)>) {
        match command {
            Command::Commit(commit) => self.store(*commit),
            Command::Perform { id, effect, .. } => under_way.push((id, self.perform(*effect))),
            Command::StopEffects => under_way.clear(),
        }
    }

    fn store(&mut self, Commit { append, events }: Commit) {
        assert_eq!(append.seq, self.records.len() as u64 + 1, "records are numbered without a gap");
        self.stored.replay(&append.record).unwrap();
        self.records.push(append.record);
        self.blobs.extend(append.blobs.into_iter().map(|blob| (blob.hash, blob.json)));
        self.is_synced = append.sync;
        for event in events {
            let event = self.resolve(event);
            if self.prints_events {
                println!("{:.300}", json!(event).to_string());
            }
            self.audit.stored(event);
        }
    }

    fn perform(&mut self, effect: Effect<'a>) -> EffectResult {
        if let Effect::AskModel { request, .. } = &effect {
            check_history(request);
        }
        match effect {
            Effect::RunTool { permit, caller } => {
                let (_, tool, arguments) = permit.open();
                self.audit.tool_began(caller.id.trim_start_matches("run/"), tool, &arguments, self.is_synced);
                self.chance.tool_result()
            }
            Effect::Load(hash) => {
                self.audit.note("a large value was loaded");
                EffectResult::Loaded(self.blob(&hash))
            }
            effect => self.chance.result_of(effect),
        }
    }

    fn resolve<T>(&self, deferred: Deferred<T>) -> T {
        match deferred {
            Deferred::Ready(item) => item,
            Deferred::Needs(hash, build) => build(self.blob(&hash)),
        }
    }

    fn blob(&self, hash: &BlobHash) -> Value {
        serde_json::from_str(self.blobs.get(hash).expect("a value is stored before it is named")).unwrap()
    }
}

fn empty_journal() -> Journal {
    Journal::new(RunId::new("run"), ThreadKey::default(), CheckpointReader::default())
}
