//! Decides whether a request is taken on, and with what guidance. One that is refused leaves no trace in its thread.

use serde_json::json;
use terret_core::event::PlanStep;
use terret_core::json::to_text;
use terret_core::policy::{self, Doubt, Match, Policy, Rule, Timing};
use terret_core::store::Append;

use super::approval;
use super::round::{Round, Subject};
use super::triggers::{self, Doubts, is_borderline, policy_of};
use crate::context::Context;
use crate::effect::EffectId;
use crate::halt::Halt;
use crate::prompts;
use crate::record::{Admission, Ending, Record};
use crate::request::headline;

pub(crate) struct Admitting<'a> {
    /// The request, as its policies have left it so far.
    text: String,
    matches: Vec<Match>,
    stage: Stage<'a>,
}

enum Stage<'a> {
    Beginning,
    Testing(EffectId),
    /// Custom policies come before the model is asked about any doubt, since they may redact.
    Screening(Round<'a>),
    TestingReplacement(EffectId),
    SettlingDoubts(Doubts),
}

impl<'a> Admitting<'a> {
    pub(crate) fn new(context: &Context<'_, 'a>) -> Self {
        Self { text: context.state().task.to_string(), matches: Vec::new(), stage: Stage::Beginning }
    }

    pub(crate) fn advance(&mut self, context: &mut Context<'_, 'a>) -> Result<(), Halt> {
        loop {
            self.stage = match &mut self.stage {
                Stage::Beginning if context.state().is_direct() || context.agent().policies.all.is_empty() => {
                    self.admit(&[], context);
                    return Ok(());
                }
                Stage::Beginning => Stage::Testing(triggers::test(self.text.clone(), None, context)),
                Stage::Testing(id) => {
                    self.matches = triggers::matches(*id, context)?;
                    refuse_if_guarded(self.matches.iter().filter(|found| !is_borderline(found)), context)?;
                    Stage::Screening(self.round(context))
                }
                Stage::Screening(round) => {
                    let screened = round.advance(context)?;
                    if let Some(reason) = approval::settle(&screened, context)? {
                        return Err(Halt::block(reason));
                    }
                    self.take_text(to_text(&screened.value["text"]), context)
                }
                Stage::TestingReplacement(id) => {
                    self.matches.extend(triggers::matches(*id, context)?);
                    self.matches.sort_by_key(|found| found.policy);
                    self.matches.dedup_by_key(|found| found.policy);
                    self.settle_doubts(context)
                }
                Stage::SettlingDoubts(doubts) => {
                    let matches = doubts.advance(context)?;
                    refuse_if_guarded(matches.iter(), context)?;
                    let effective = triggers::record(&matches, policy::Stage::Input, context);
                    self.admit(&effective, context);
                    return Ok(());
                }
            }
        }
    }

    fn round(&self, context: &Context<'_, 'a>) -> Round<'a> {
        let matched = self.matches.iter().map(|found| policy_of(found, context));
        let policies = matched.filter(|policy| policy.is_custom_at(policy::Stage::Input)).collect();
        Round::new(Subject::of_text(policy::Stage::Input), json!({"text": self.text}), policies)
    }

    fn take_text(&mut self, screened: String, context: &mut Context<'_, 'a>) -> Stage<'a> {
        if screened == self.text {
            return self.settle_doubts(context);
        }
        self.text = screened;
        // A passage of the typed text must not reach a model, so its threshold stands.
        self.matches.retain(|found| found.fires);
        for found in self.matches.iter_mut().filter(|found| is_borderline(found)) {
            found.doubt = None;
        }
        Stage::TestingReplacement(triggers::test(self.text.clone(), None, context))
    }

    fn settle_doubts(&mut self, context: &Context<'_, 'a>) -> Stage<'a> {
        Stage::SettlingDoubts(Doubts::new(std::mem::take(&mut self.matches), context.state().mode))
    }

    fn admit(&mut self, effective: &[&Policy], context: &mut Context<'_, 'a>) {
        let agent = context.agent();
        let state = context.state();
        let formatters = agent.policies.all.iter().filter(|policy| matches!(policy.rule, Rule::Formatter(_)));
        let mut on_answer = formatters.chain(agent.custom_policies(policy::Stage::Answer));
        let guidance = effective.iter().filter_map(|policy| guidance(policy));
        let admission = Admission {
            request: std::mem::take(&mut self.text),
            guidance: guidance.chain(prompts::date(context.now_millis())).collect(),
            plan: effective.iter().flat_map(|policy| steps(policy)).map(|step| PlanStep::parse(step)).collect(),
            hides_text: on_answer.any(|policy| policy.timing == Timing::Answer || state.is_bound_by(policy)),
            hides_calls: agent.custom_policies(policy::Stage::ToolCall).any(|policy| state.is_bound_by(policy)),
        };
        let input = (!state.is_direct() && context.is_root()).then(|| headline(&admission.request));
        context.append_with(Record::Admitted(admission), Append { input, ..Append::default() });
    }
}

fn refuse_if_guarded<'m>(matches: impl Iterator<Item = &'m Match>, context: &mut Context<'_, '_>) -> Result<(), Halt> {
    let is_guard = |found: &&Match| matches!(policy_of(found, context).rule, Rule::Guard { .. });
    let guards: Vec<_> = matches.filter(is_guard).cloned().collect();
    let refusals =
        guards.iter().filter(|found| found.fires).filter_map(|found| match &policy_of(found, context).rule {
            Rule::Guard { refusal, only_records: false } => Some((refusal, &found.doubt)),
            _ => None,
        });
    // A guard that did match has better words than one that could not be tested.
    let ending = match refusals.min_by_key(|(_, doubt)| matches!(doubt, Some(Doubt::Untested(_)))) {
        None => return Ok(()),
        // The cause is for whoever runs the app, and no part of the answer.
        Some((_, Some(Doubt::Untested(why)))) => Ending {
            error: Some(why.clone()),
            ..Ending::blocked("This request cannot be checked against the app's policies just now.")
        },
        Some((refusal, _)) => Ending::blocked(refusal),
    };
    triggers::record(&guards, policy::Stage::Input, context);
    Err(Halt::end(ending))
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
