//! The agents that the simulation runs. Only their scripts really execute: the host makes up every other result.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use terret_core::envelope::Failure;
use terret_core::policy::{Check, Format, Match, Policies, Policy, Rule, Stage, Texts, Timing, Triggers, Verdict};
use terret_core::remote::{PendingReply, RemoteAgent, RemoteMessage, RemoteTask};
use terret_core::script::{Finish, Interpreter, Paused, Script, Step};
use terret_core::search::Search;
use terret_core::state::StateChange;
use terret_core::tool::{CallContext, ToolOutcome, ToolSource, ToolSpec};

use crate::agent::{Agent, AgentParts, Specialist};
use crate::settings::{Limits, Settings};
use crate::tools::{Tool, Toolbox};

pub(super) const READ: &str = "read";
/// It changes something, but may be repeated.
pub(super) const PUT: &str = "put";
pub(super) const NOTE: &str = "note";
/// It needs approval.
pub(super) const PAY: &str = "pay";
/// The custom policy, which is asked at every stage.
pub(super) const SCREEN: &str = "screen";

/// One app under two limits. A run that the first stops can be resumed under the second.
pub(super) struct Agents {
    pub(super) strict: Agent,
    pub(super) roomy: Agent,
}

pub(super) fn agents() -> Agents {
    let strict = Limits { steps: 4, tool_calls: 5, context_window: 1500, ..Limits::default() };
    Agents { strict: lead(strict), roomy: lead(Limits { steps: 12, ..Limits::default() }) }
}

fn lead(limits: Limits) -> Agent {
    // The two versions of the app differ in their policies too, so a run that is resumed is screened again.
    let fingerprint = limits.steps.to_string();
    let policy = |name: &str, timing, rule| Policy {
        key: name.into(),
        name: name.into(),
        fingerprint: fingerprint.clone(),
        timing,
        rule,
        terms: Default::default(),
    };
    let policies = vec![
        policy("guard", Timing::Request, Rule::Guard { refusal: "No.".into(), only_records: false }),
        policy(
            "approval",
            Timing::Always,
            Rule::Approval { message: "Pay?".into(), tools: BTreeSet::from([PAY.into()]) },
        ),
        policy(
            SCREEN,
            Timing::Always,
            Rule::Custom { check: Arc::new(Unused), stages: Stage::ALL.into(), tools: None },
        ),
        policy("formatter", Timing::Request, Rule::Formatter(Format::Rewrite("Be brief.".into()))),
    ];
    let specialists = BTreeMap::from([
        ("clerk".into(), Specialist::Local(parts("clerk", limits, Vec::new(), BTreeMap::new()))),
        ("far".into(), Specialist::Remote(Arc::new(Unused))),
    ]);
    Agent::new(parts("lead", limits, policies, specialists))
}

fn parts(
    name: &str,
    limits: Limits,
    policies: Vec<Policy>,
    specialists: BTreeMap<String, Specialist<AgentParts>>,
) -> AgentParts {
    let schema = json!({"type": "object", "properties": {"ticket": {"type": "integer"}}, "required": ["ticket"]});
    let spec = |name| ToolSpec::new(name, "", schema.clone());
    let mut put = spec(PUT);
    put.annotations.insert("idempotentHint".into(), true.into());
    let source: Arc<dyn ToolSource> = Arc::new(Source([spec(READ).read_only(), put, spec(NOTE), spec(PAY)]));
    let own = Tool::all_of(&source, str::to_owned).into_iter();
    let delegations = specialists.keys().map(|name| Tool::delegating(name, ""));
    let (toolbox, _) = Toolbox::new(own.chain(delegations).collect(), Vec::new(), true);
    AgentParts {
        settings: Settings { name: name.into(), inherits_mode: true, limits, ..Settings::default() },
        toolbox,
        policies: Policies { all: policies, triggers: Arc::new(Unused) },
        interpreter: Arc::new(ListInterpreter),
        index: Box::new(|_| Box::new(Unused)),
        memory: None,
        specialists,
    }
}

/// Its scripts are JSON: a list of pauses, each a list of tools with their arguments.
struct ListInterpreter;

struct PausedList(Vec<Vec<(String, Value)>>);

#[async_trait]
impl Interpreter for ListInterpreter {
    async fn start(&self, script: Script) -> Result<Step, Failure> {
        Box::new(PausedList(serde_json::from_str(&script.code).unwrap())).resume(Vec::new()).await
    }
}

#[async_trait]
impl Paused for PausedList {
    async fn resume(mut self: Box<Self>, _: Vec<String>) -> Result<Step, Failure> {
        if self.0.is_empty() {
            return Ok(Step::Finished(Finish {
                printed: "done".into(),
                variables: vec![("found".into(), Some("[1, 2]".into()))],
                definitions: Vec::new(),
                answer: None,
                report: None,
                stand_in: None,
            }));
        }
        let calls = self.0.remove(0).into_iter().map(|(tool, arguments)| (tool, arguments.to_string())).collect();
        Ok(Step::Calls(self, calls))
    }
}

struct Source([ToolSpec; 4]);

#[async_trait]
impl ToolSource for Source {
    fn tools(&self) -> &[ToolSpec] {
        &self.0
    }

    fn name(&self) -> &str {
        "simulated"
    }

    async fn call(&self, _: &str, _: Value, _: CallContext) -> ToolOutcome {
        unreachable!()
    }
}

/// A handle that the state machine must never use itself.
struct Unused;

#[async_trait]
impl Check for Unused {
    fn version(&self) -> String {
        unreachable!()
    }

    async fn check(&self, _: Stage, _: &Value, _: &str, _: CallContext) -> (Verdict, Option<StateChange>) {
        unreachable!()
    }
}

#[async_trait]
impl Triggers for Unused {
    async fn test(&self, _: Texts<'_>) -> Vec<Match> {
        unreachable!()
    }
}

#[async_trait]
impl Search for Unused {
    async fn rank(&self, _: &str) -> Vec<usize> {
        unreachable!()
    }
}

#[async_trait]
impl RemoteAgent for Unused {
    async fn send(&self, _: &RemoteTask, _: RemoteMessage) -> Result<(RemoteTask, PendingReply), Failure> {
        unreachable!()
    }

    async fn cancel(&self, _: &str) {
        unreachable!()
    }
}
