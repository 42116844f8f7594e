//! Puts one subject before its policies in turn. Each verdict is journalled, and is asked for again only if the policy
//! or the subject has changed.

use serde_json::Value;
use terret_core::envelope::{Envelope, Failure, code};
use terret_core::ids::CallId;
use terret_core::policy::{Policy, Rule, Stage, Terms, Verdict};
use terret_core::state::StateChange;
use terret_core::store::Append;
use tracing::Span;

use super::formatter::Formatting;
use super::replacement::vet;
use crate::context::Context;
use crate::effect::{Effect, EffectId, EffectResult, wrong_result};
use crate::halt::Halt;
use crate::record::{PolicyName, Record, SubjectKey};
use crate::spans;
use crate::tools::Tool;
use crate::values::{PromptBudget, StoredValue, short_hash};

/// What is being judged.
#[derive(Clone)]
pub(crate) struct Subject<'a> {
    pub(super) key: SubjectKey,
    /// At the stages of a call.
    pub(super) tool: Option<&'a Tool>,
}

impl<'a> Subject<'a> {
    pub(crate) fn of_call(stage: Stage, id: &CallId, tool: Option<&'a Tool>) -> Self {
        Self { key: SubjectKey { stage, call: Some(id.clone()), variable: None }, tool }
    }

    /// A request's text, or one of its variables. `call` is the delegation whose task it is, or the question that it
    /// answers.
    pub(super) fn of_input(call: Option<CallId>, variable: Option<String>) -> Self {
        Self { key: SubjectKey { stage: Stage::Input, call, variable }, tool: None }
    }

    pub(super) fn of_answer() -> Self {
        Self { key: SubjectKey { stage: Stage::Answer, call: None, variable: None }, tool: None }
    }
}

/// What a round has made of its subject.
pub(crate) struct Screened<'a> {
    pub(super) subject: Subject<'a>,
    /// After any replacements.
    pub(crate) value: Value,
    pub(crate) was_replaced: bool,
    pub(super) refusal: Option<String>,
    /// What policies want a person to be asked.
    pub(super) questions: Vec<(String, &'a Terms)>,
    /// Why the guard against untrusted content wants that too.
    pub(crate) untrusted: Vec<String>,
}

pub(crate) struct Round<'a> {
    subject: Subject<'a>,
    value: Value,
    policies: Vec<&'a Policy>,
    /// The position of the policy whose turn it is.
    turn: usize,
    /// Those that came before the last change have not seen what will really be used, so they look again.
    is_second_look: bool,
    last_change: Option<usize>,
    refusal: Option<String>,
    /// By the position of the policy that wants it asked.
    questions: Vec<Option<String>>,
    asking: Option<(Asking<'a>, Span)>,
}

enum Asking<'a> {
    Known(Verdict),
    Check(EffectId),
    Formatter(Box<Formatting<'a>>),
}

impl<'a> Round<'a> {
    pub(crate) fn new(subject: Subject<'a>, value: Value, policies: Vec<&'a Policy>) -> Self {
        let questions = vec![None; policies.len()];
        Self {
            subject,
            value,
            policies,
            turn: 0,
            is_second_look: false,
            last_change: None,
            refusal: None,
            questions,
            asking: None,
        }
    }

    pub(crate) fn advance(&mut self, context: &mut Context<'_, 'a>) -> Result<Screened<'a>, Halt> {
        while let Some(policy) = self.next_policy() {
            let verdict = match self.recorded_verdict(policy, context)? {
                Some(verdict) => verdict,
                None => self.ask(policy, context)?,
            };
            self.take(verdict);
            self.turn += 1;
        }
        let with_terms = |(question, policy): (Option<String>, &&'a Policy)| Some((question?, &policy.terms));
        Ok(Screened {
            subject: self.subject.clone(),
            value: self.value.take(),
            was_replaced: self.last_change.is_some(),
            refusal: self.refusal.take(),
            questions: self.questions.drain(..).zip(&self.policies).filter_map(with_terms).collect(),
            untrusted: Vec::new(),
        })
    }

    fn next_policy(&mut self) -> Option<&'a Policy> {
        // After a denial the rest must still see a call's outcome, to release what they reserved.
        let sees_denials = self.subject.key.stage == Stage::ToolResult;
        if !self.is_second_look && self.turn < self.policies.len() {
            return (self.refusal.is_none() || sees_denials).then(|| self.policies[self.turn]);
        }
        if !self.is_second_look {
            self.is_second_look = true;
            self.turn = 0;
        }
        let is_custom = |&position: &usize| matches!(self.policies[position].rule, Rule::Custom { .. });
        self.turn = (self.turn..self.last_change?).find(is_custom).filter(|_| self.refusal.is_none())?;
        Some(self.policies[self.turn])
    }

    fn take(&mut self, verdict: Verdict) {
        self.questions[self.turn] = None;
        match verdict {
            Verdict::Allow => {}
            Verdict::Ask(question) => self.questions[self.turn] = Some(question),
            Verdict::Replace(replacement) => {
                self.value = replacement;
                self.last_change = Some(self.turn);
            }
            Verdict::Deny(reason) => {
                if self.subject.key.stage == Stage::ToolResult {
                    self.value["result"] = Envelope::Failed(Failure::new(code::WITHHELD, &reason)).into_json();
                }
                self.refusal.get_or_insert(reason);
            }
        }
    }

    fn recorded_verdict(&self, policy: &Policy, context: &mut Context<'_, 'a>) -> Result<Option<Verdict>, Halt> {
        let key = (self.subject.key.clone(), policy.key.clone(), self.is_second_look);
        let Some((recorded, basis)) = context.state().screening.verdicts.get(&key).cloned() else { return Ok(None) };
        if basis.is_some_and(|basis| basis != self.basis(policy)) {
            return Ok(None);
        }
        let replacement = if let Verdict::Replace(stored) = &recorded { context.load(stored)? } else { Value::Null };
        Ok(Some(recorded.map(|_| replacement)))
    }

    /// All that a verdict follows from.
    fn basis(&self, policy: &Policy) -> String {
        short_hash(&format!("{} {}", policy.fingerprint, self.value))
    }

    fn ask(&mut self, policy: &'a Policy, context: &mut Context<'_, 'a>) -> Result<Verdict, Halt> {
        let (asking, span) = self.asking.get_or_insert_with(|| {
            let span = spans::policy(policy, self.subject.key.stage);
            (span.in_scope(|| begin_asking(policy, &self.subject.key, &self.value, context)), span)
        });
        let (verdict, state) = span.in_scope(|| await_verdict(asking, context))?;
        let span = span.clone();
        self.asking = None;
        let verdict = self.vetted(verdict, policy);
        span.record("terret.policy.decision", verdict.as_str());
        let mut with = Append { state, ..Append::default() };
        let record = Record::Judged {
            subject: self.subject.key.clone(),
            policy: PolicyName::of(policy),
            again: self.is_second_look,
            basis: Some(self.basis(policy)),
            verdict: verdict.clone().map(|value| StoredValue::new(value, PromptBudget::RECORD, &mut with.blobs)),
        };
        context.append_with(record, with);
        Ok(verdict)
    }

    fn vetted(&self, verdict: Verdict, policy: &Policy) -> Verdict {
        let Verdict::Replace(replacement) = verdict else { return verdict };
        if self.is_second_look {
            return Verdict::Allow;
        }
        match vet(self.subject.key.stage, self.subject.tool, &self.value, replacement) {
            Ok(replacement) if replacement == self.value => Verdict::Allow,
            Ok(replacement) => Verdict::Replace(replacement),
            Err(why) => {
                Verdict::Deny(format!("The policy `{}` gave a replacement that is not valid: {why}", policy.name))
            }
        }
    }
}

fn begin_asking<'a>(policy: &'a Policy, key: &SubjectKey, value: &Value, context: &mut Context<'_, 'a>) -> Asking<'a> {
    match &policy.rule {
        Rule::Custom { check, .. } => Asking::Check(context.perform(Effect::CheckPolicy {
            check: &**check,
            stage: key.stage,
            subject: value.clone(),
            request: context.root().request.clone(),
            caller: context.caller(&id_for_policies(key)),
        })),
        Rule::Approval { message, .. } => Asking::Known(Verdict::Ask(message.clone())),
        Rule::Formatter(format) => Asking::Formatter(Formatting::new(&policy.name, format, value, context).into()),
        Rule::Guard { .. } | Rule::Playbook { .. } | Rule::Guide { .. } => Asking::Known(Verdict::Allow),
    }
}

/// A policy may keep its state by this. The two stages of a call share one, and every other subject has its own.
fn id_for_policies(key: &SubjectKey) -> CallId {
    let stage = key.stage.as_str();
    let id = match &key.call {
        Some(call) if key.stage == Stage::Input => call.child(stage),
        Some(call) => call.clone(),
        None => CallId::new(stage),
    };
    key.variable.as_ref().map_or(id.clone(), |name| id.child(name))
}

fn await_verdict<'a>(
    asking: &mut Asking<'a>,
    context: &mut Context<'_, 'a>,
) -> Result<(Verdict, Option<StateChange>), Halt> {
    match asking {
        Asking::Known(verdict) => Ok((verdict.clone(), None)),
        Asking::Check(id) => {
            let EffectResult::Judged(verdict, state) = context.result(*id)? else { wrong_result() };
            Ok((verdict, state))
        }
        Asking::Formatter(formatting) => Ok((Verdict::Replace(formatting.advance(context)?), None)),
    }
}
