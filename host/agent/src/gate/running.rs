//! Runs a call that its policies have passed, in the way that its kind of tool needs.

use serde_json::{Value, json};
use terret_core::envelope::Failure;
use terret_core::event::PlanStep;
use terret_core::ids::CallId;
use terret_core::json::items;

use super::completion::Completion;
use super::delegation::{self, Delegated};
use super::permit::Permit;
use super::question::Asking;
use super::remote::RemoteDelegation;
use crate::context::{Child, Context};
use crate::effect::{Effect, EffectId, EffectResult, wrong_result};
use crate::halt::Halt;
use crate::record::Record;
use crate::tools::builtin::Builtin;
use crate::tools::{Runner, Tool};

pub(super) enum Running<'a> {
    /// It needed no effect.
    Done(Option<Box<Completion>>),
    Tool(EffectId, &'a Tool),
    FindingTools(EffectId),
    FindingSkills(EffectId),
    /// A script, or a specialist on this host.
    Child(EffectId),
    Remote(RemoteDelegation<'a>),
    Asking(Box<Asking<'a>>),
}

impl<'a> Running<'a> {
    pub(super) fn start(id: &CallId, tool: &'a Tool, arguments: Value, context: &mut Context<'_, 'a>) -> Self {
        let stubs = context.scope.agents()[0].settings.stubs.as_ref();
        if let Some(result) = stubs.and_then(|stubs| stubs.result(tool, &arguments)) {
            if !tool.spec.is_read_only() {
                context.append(Record::CallStarted { id: id.clone() });
            }
            return Self::done(result.and_then(|data| tool.check_result(&data).map(|()| data)).into());
        }
        match &tool.runner {
            Runner::Source { source, name } => {
                if !tool.spec.is_read_only() {
                    // On disk before anything happens, so that a crash cannot make it happen twice.
                    context.append_synced(Record::CallStarted { id: id.clone() });
                }
                let permit = Permit::new(&**source, name, arguments);
                Self::Tool(context.perform(Effect::RunTool { permit, caller: context.caller(id) }), tool)
            }
            Runner::Specialist(name) => match delegation::start(id, name, arguments, context) {
                Ok(Delegated::Here(child)) => Self::Child(child),
                Ok(Delegated::Away(remote)) => Self::Remote(remote),
                Err(failure) => Self::failed(failure),
            },
            Runner::Builtin(builtin) => Self::start_builtin(id, tool, *builtin, &arguments, context),
        }
    }

    fn start_builtin(
        id: &CallId,
        tool: &'a Tool,
        builtin: Builtin,
        arguments: &Value,
        context: &mut Context<'_, 'a>,
    ) -> Self {
        let agent = context.agent();
        let text = |name: &str| arguments[name].as_str().unwrap_or_default().to_owned();
        match builtin {
            Builtin::RunPython => {
                Self::Child(context.start_child(Child::Script { call: id.clone(), code: text("code") }))
            }
            Builtin::FindTools => {
                Self::FindingTools(context.perform(Effect::Search { index: &*agent.tool_search, query: text("query") }))
            }
            Builtin::FindSkills => {
                let search = Effect::Search { index: &*agent.skill_search, query: text("query") };
                Self::FindingSkills(context.perform(search))
            }
            Builtin::LoadSkill => Self::done(agent.toolbox.skills.load(&text("name")).into()),
            Builtin::ReadSkillFile => match agent.toolbox.skills.named(&text("name")) {
                Ok(skill) => Self::Tool(context.perform(Effect::ReadSkillFile { skill, path: text("path") }), tool),
                Err(failure) => Self::failed(failure),
            },
            Builtin::UpdatePlan => {
                let lines = items(&arguments["steps"]).iter().filter_map(Value::as_str);
                let mut completion = Completion::from(Ok(json!("The plan is set.")));
                completion.changes.plan = Some(lines.map(PlanStep::parse).collect());
                Self::done(completion)
            }
            Builtin::AskUser => Self::Asking(Asking::start(id, arguments, context).into()),
            Builtin::CallTool => unreachable!("checking a call unwraps it"),
        }
    }

    fn done(completion: Completion) -> Self {
        Self::Done(Some(completion.into()))
    }

    fn failed(failure: Failure) -> Self {
        Self::done(Err(failure).into())
    }

    pub(super) fn advance(&mut self, context: &mut Context<'_, 'a>) -> Result<Completion, Halt> {
        let toolbox = &context.agent().toolbox;
        match self {
            Self::Done(completion) => Ok(*completion.take().expect("a call that has its result is not run on")),
            Self::Tool(id, tool) => {
                let EffectResult::Returned(mut outcome) = context.result(*id)? else { wrong_result() };
                outcome.result = outcome.result.and_then(|data| tool.check_result(&data).map(|()| data));
                let mut completion = Completion::from(outcome);
                completion.changes.found_passages = tool.gives_passages() && completion.outcome.result.is_ok();
                Ok(completion)
            }
            Self::FindingTools(id) => Ok(Ok(toolbox.found(&ranking(*id, context)?)).into()),
            Self::FindingSkills(id) => Ok(Ok(toolbox.skills.found(&ranking(*id, context)?)).into()),
            Self::Child(id) => context.child_result(*id),
            Self::Asking(asking) => asking.advance(context),
            Self::Remote(remote) => remote.advance(context).map(Completion::from),
        }
    }
}

fn ranking(id: EffectId, context: &mut Context<'_, '_>) -> Result<Vec<usize>, Halt> {
    let EffectResult::Ranked(ranking) = context.result(id)? else { wrong_result() };
    Ok(ranking)
}
