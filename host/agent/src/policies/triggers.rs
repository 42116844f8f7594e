//! From what the triggers found to a decision for each policy.

use terret_core::model::{Message, Purpose};
use terret_core::policy::{Doubt, Match, Policy, Rule, Stage, Timing};

use crate::aside::{self, read_opinion};
use crate::context::Context;
use crate::effect::{Effect, EffectId, EffectResult, wrong_result};
use crate::halt::Halt;
use crate::record::{Firing, Opinion, PolicyName, Record};
use crate::settings::Mode;
use crate::spans;
use crate::state::Phase;

/// The most borderline matches that go to the model at once. The threshold decides the rest.
const MOST_JUDGED: usize = 3;

/// `variables` are the words of those that came with the request.
pub(super) fn test_request(request: String, variables: Vec<String>, context: &mut Context<'_, '_>) -> EffectId {
    let state = context.state();
    // A request that is tested again is in the history by now, with all that followed it.
    let is_in_history = state.phase != Phase::Admitting && !state.is_direct();
    let earlier = state.conversation.spoken(if is_in_history { state.opening_at } else { usize::MAX });
    let triggers = &*context.agent().policies.triggers;
    context.perform(Effect::TestTriggers { triggers, request, variables, earlier, answer: None })
}

pub(super) fn test_answer(answer: String, context: &mut Context<'_, '_>) -> EffectId {
    let state = context.state();
    context.perform(Effect::TestTriggers {
        triggers: &*context.agent().policies.triggers,
        request: state.request.clone(),
        variables: Vec::new(),
        earlier: state.conversation.spoken(usize::MAX),
        answer: Some(answer),
    })
}

pub(super) fn matches(id: EffectId, context: &mut Context<'_, '_>) -> Result<Vec<Match>, Halt> {
    let EffectResult::Matched(matches) = context.result(id)? else { wrong_result() };
    Ok(matches)
}

pub(super) fn policy_of<'a>(found: &Match, context: &Context<'_, 'a>) -> &'a Policy {
    &context.agent().policies.all[found.policy]
}

pub(super) fn is_borderline(found: &Match) -> bool {
    matches!(found.doubt, Some(Doubt::Borderline { .. }))
}

/// Asks the model about borderline scores. Where it gives no clear reply, the threshold stands.
pub(super) struct Doubts {
    matches: Vec<Match>,
    /// The positions of those still to ask about, the next last.
    unsettled: Vec<usize>,
    asking: Option<EffectId>,
}

impl Doubts {
    pub(super) fn new(matches: Vec<Match>, mode: Mode) -> Self {
        let score = |position: usize| matches[position].score.unwrap_or(0.0);
        let mut unsettled: Vec<_> = (0..matches.len()).filter(|&position| is_borderline(&matches[position])).collect();
        unsettled.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
        unsettled.truncate(if mode == Mode::Fast { 0 } else { MOST_JUDGED });
        unsettled.reverse();
        Self { matches, unsettled, asking: None }
    }

    pub(super) fn advance(&mut self, context: &mut Context<'_, '_>) -> Result<Vec<Match>, Halt> {
        while let Some(&position) = self.unsettled.last() {
            let found = &mut self.matches[position];
            let asking = *self.asking.get_or_insert_with(|| aside::ask(Purpose::Match, brief(found), context));
            let (reply, tokens) = aside::text(asking, Purpose::Match, context)?;
            context.append(Record::Consulted { purpose: Purpose::Match, tokens });
            if let (opinion @ (Opinion::Approved | Opinion::Objected), _) = read_opinion(&reply, Purpose::Match) {
                found.fires = opinion == Opinion::Approved;
                found.trigger += ", by the model's judgement";
            }
            self.asking = None;
            self.unsettled.pop();
        }
        Ok(std::mem::take(&mut self.matches))
    }
}

fn brief(found: &Match) -> Vec<Message> {
    let Some(Doubt::Borderline { examples, passage }) = &found.doubt else { return Vec::new() };
    let examples: String = examples.iter().take(20).map(|example| format!("- {example}\n")).collect();
    vec![Message::user(format!("Examples:\n{examples}\nText:\n{passage}"))]
}

/// Journals the decisions, and gives the policies that take effect.
pub(super) fn record<'a>(matches: &[Match], stage: Stage, context: &mut Context<'_, 'a>) -> Vec<&'a Policy> {
    let mut firings = Vec::new();
    let mut effective = Vec::<&Policy>::new();
    for found in matches {
        let policy = policy_of(found, context);
        let untested = if let Some(Doubt::Untested(why)) = &found.doubt { Some(why.clone()) } else { None };
        let has_rival = effective.iter().any(|earlier| earlier.rule.kind() == policy.rule.kind());
        let (decision, takes_effect) = match &policy.rule {
            _ if !found.fires => ("passed", false),
            // What protects is applied when in doubt. What only advises is not.
            Rule::Playbook { .. } | Rule::Guide { .. } if untested.is_some() => ("skipped", false),
            Rule::Guard { only_records: true, .. } => ("recorded", false),
            Rule::Guard { .. } => ("blocked", true),
            Rule::Playbook { .. } if has_rival => ("outranked", false),
            Rule::Playbook { .. } | Rule::Guide { .. } => ("applied", true),
            // These speak for themselves when they are asked.
            Rule::Approval { .. } | Rule::Formatter(_) | Rule::Custom { .. } if policy.timing == Timing::Always => {
                continue;
            }
            Rule::Approval { .. } | Rule::Formatter(_) | Rule::Custom { .. } => ("triggered", true),
        };
        spans::policy(policy, stage).record("terret.policy.decision", decision);
        effective.extend(takes_effect.then_some(policy));
        firings.push(Firing {
            policy: PolicyName::of(policy),
            decision: decision.into(),
            takes_effect,
            trigger: found.trigger.clone(),
            score: found.score,
            untested,
        });
    }
    if !firings.is_empty() {
        context.append(Record::Triggered { stage, firings });
    }
    effective
}
