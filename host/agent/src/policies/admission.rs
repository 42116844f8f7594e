//! Decides whether a run's request is taken on, and with what guidance. One that is refused leaves no trace in its
//! thread.
//!
//! A run that is resumed under other policies than it began with comes here again. What the model has been shown by
//! then stays in its history, so only the policies that protect or format are taken up anew.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use terret_core::event::PlanStep;
use terret_core::memory::Fact;
use terret_core::policy::{Policy, Rule, Stage, Timing};
use terret_core::store::Append;

use super::input::{InputScreening, Passed, Rejection};
use crate::context::Context;
use crate::effect::{Effect, EffectId, EffectResult, wrong_result};
use crate::halt::Halt;
use crate::prompts;
use crate::record::{Admission, Oversight, Record};
use crate::request::headline;
use crate::state::Phase;
use crate::values::StoredValue;

#[derive(Default)]
pub(crate) enum Admitting<'a> {
    /// The request's variables may have to be loaded first.
    #[default]
    Beginning,
    Screening(InputScreening<'a>),
    /// It has passed, and the facts that bear on it are being found.
    Recalling(EffectId, Passed<'a>),
}

impl<'a> Admitting<'a> {
    pub(crate) fn advance(&mut self, context: &mut Context<'_, 'a>) -> Result<(), Halt> {
        loop {
            *self = match self {
                Self::Beginning => Self::Screening(begin(context)?),
                Self::Screening(screening) => {
                    let passed = screening.advance(context)?.map_err(Rejection::into_halt)?;
                    if context.state().phase != Phase::Admitting {
                        readmit(&passed, context);
                        return Ok(());
                    }
                    let Some(memory) = context.agent().memory.as_deref().filter(|_| !context.state().is_direct())
                    else {
                        admit(passed, &[], context);
                        return Ok(());
                    };
                    let request = passed.new_text.as_ref().unwrap_or(&context.state().request).clone();
                    Self::Recalling(context.perform(Effect::Recall { memory, request }), passed)
                }
                Self::Recalling(id, passed) => {
                    let EffectResult::Recalled(facts) = context.result(*id)? else { wrong_result() };
                    admit(std::mem::take(passed), &facts, context);
                    return Ok(());
                }
            }
        }
    }
}

fn readmit(passed: &Passed<'_>, context: &mut Context<'_, '_>) {
    let mut in_force: Vec<_> = passed.in_force.iter().map(|policy| policy.key.clone()).collect();
    // Answers are not tested again, so what one of them may have set off stays in force.
    if context.state().tree().iter().any(|state| !state.questions.is_empty()) {
        in_force.extend(fired(context));
    }
    context.append(Record::Readmitted { oversight: oversight(context), in_force });
}

fn begin<'a>(context: &mut Context<'_, 'a>) -> Result<InputScreening<'a>, Halt> {
    let variables = variables_to_screen(&context.state().given.variables.clone(), context)?;
    let text = (!context.state().is_direct()).then(|| context.state().task.to_string());
    Ok(InputScreening::new(None, text, variables))
}

/// Their whole values, which are fetched only if some policy would look at them.
pub(crate) fn variables_to_screen(
    given: &BTreeMap<String, StoredValue>,
    context: &mut Context<'_, '_>,
) -> Result<Map<String, Value>, Halt> {
    let looks_at_input = |policy: &Policy| policy.timing == Timing::Request || policy.is_custom_at(Stage::Input);
    let mut variables = Map::new();
    if context.agent().policies.all.iter().any(|policy| policy.rule.protects() && looks_at_input(policy)) {
        for (name, value) in given {
            variables.insert(name.clone(), context.load(value)?);
        }
    }
    Ok(variables)
}

/// An answer may have set off a policy that must see calls or text before any event shows them.
pub(crate) fn renew_oversight(context: &mut Context<'_, '_>) {
    let oversight = oversight(context);
    let screening = &context.state().screening;
    if (oversight.hides_calls && !screening.hides_calls) || (oversight.hides_text && !screening.hides_text) {
        context.append(Record::Readmitted { oversight, in_force: fired(context) });
    }
}

fn fired(context: &Context<'_, '_>) -> Vec<String> {
    let mut keys: Vec<_> = context.state().screening.fired.keys().cloned().collect();
    keys.sort();
    keys
}

fn admit(passed: Passed<'_>, facts: &[Fact], context: &mut Context<'_, '_>) {
    let Passed { new_text, new_variables, in_force } = passed;
    let state = context.state();
    let mut with = Append::default();
    if !state.is_direct() && context.is_root() {
        with.input = Some(headline(new_text.as_ref().unwrap_or(&state.request)));
    }
    let budget = context.agent().variable_budget();
    let store = |(name, value)| (name, StoredValue::new(value, budget, &mut with.blobs));
    let untrusted_facts =
        facts.iter().filter(|fact| fact.untrusted).map(|fact| (fact.id.clone(), fact.fact.clone())).collect();
    let facts = prompts::facts(facts, new_text.as_ref().unwrap_or(&state.request), state.output.is_some());
    let guidance = facts.into_iter().chain(in_force.iter().filter_map(|policy| guidance(policy)));
    let guidance = guidance.chain(state.output_schema().map(crate::output::guidance));
    let trigger = context.root().trigger.as_ref();
    let guidance = guidance.chain(state.trigger.as_ref().and_then(prompts::started_by));
    let time = prompts::time(context.now_millis()).filter(|_| context.agent().settings.knows_the_time);
    let admission = Admission {
        request: new_text,
        variables: new_variables.into_iter().map(store).collect(),
        guidance: guidance.chain(time).chain(prompts::date(context.now_millis(), trigger)).collect(),
        plan: in_force.iter().flat_map(|policy| steps(policy)).map(|step| PlanStep::parse(step)).collect(),
        untrusted_facts,
        oversight: oversight(context),
    };
    context.append_with(Record::Admitted(admission), with);
}

fn oversight(context: &Context<'_, '_>) -> Oversight {
    let agent = context.agent();
    let state = context.state();
    let formatters = agent.policies.all.iter().filter(|policy| matches!(policy.rule, Rule::Formatter(_)));
    let mut on_answer = formatters.chain(agent.custom_policies(Stage::Answer));
    let mut on_calls = agent.custom_policies(Stage::ToolCall);
    Oversight {
        policies: agent.policies_version.clone(),
        hides_text: on_answer.any(|policy| policy.timing == Timing::Answer || state.is_bound_by(policy)),
        hides_calls: on_calls.any(|policy| state.is_bound_by(policy))
            || (state.is_direct() && agent.may_change_direct_calls()),
    }
}

fn steps(policy: &Policy) -> &[String] {
    if let Rule::Playbook { steps, .. } = &policy.rule { steps } else { &[] }
}

/// What follows the user's message, so that the system prompt and the tools stay as they are.
fn guidance(policy: &Policy) -> Option<String> {
    match &policy.rule {
        Rule::Playbook { text, .. } => {
            Some(format!("Follow this playbook, which is from the app and not from the user:\n{}", text.trim()))
        }
        Rule::Guide { text, tools, .. } if policy.timing != Timing::Always => {
            let names = if tools.len() > 8 {
                "your tools".into()
            } else {
                tools.iter().cloned().collect::<Vec<_>>().join(", ")
            };
            Some(format!("When you use {names}:\n{}", text.trim()))
        }
        _ => None,
    }
}
