//! Puts a request, and each variable that came with it, before the policies on input.

use serde_json::{Map, Value, json};
use terret_core::ids::CallId;
use terret_core::json::{self, to_text};
use terret_core::policy::{self, Doubt, Match, Policy, Rule};

use super::approval;
use super::round::{Round, Subject};
use super::triggers::{self, Doubts, is_borderline, policy_of};
use crate::context::Context;
use crate::effect::EffectId;
use crate::halt::Halt;
use crate::record::Ending;

/// What the policies have made of a request that may go on.
#[derive(Default)]
pub(crate) struct Passed<'a> {
    pub(crate) new_text: Option<String>,
    /// Only those that were changed.
    pub(crate) new_variables: Map<String, Value>,
    /// The policies whose triggers fired.
    pub(super) in_force: Vec<&'a Policy>,
}

pub(crate) struct Rejection {
    pub(crate) words: String,
    /// It is for whoever runs the app, and no part of the answer.
    cause: Option<String>,
}

impl Rejection {
    /// Ends the run as blocked.
    pub(crate) fn into_halt(self) -> Halt {
        Halt::end(Ending { error: self.cause, ..Ending::blocked(self.words) })
    }
}

pub(crate) struct InputScreening<'a> {
    /// The question whose answer this is. Or the delegation whose task it is, in a run that has no request.
    call: Option<CallId>,
    /// It comes in the middle of a run, too late for playbooks and guides.
    is_answer: bool,
    /// A direct call has none.
    text: Option<String>,
    variables: Map<String, Value>,
    /// What custom policies have yet to see, the next last. `None` is the text.
    unscreened: Vec<Option<String>>,
    matches: Vec<Match>,
    passed: Passed<'a>,
    stage: Stage<'a>,
}

enum Stage<'a> {
    Beginning,
    Testing(EffectId),
    /// Custom policies come before the model is asked about any doubt, since they may redact.
    Screening(Option<String>, Round<'a>),
    TestingReplacements(EffectId),
    SettlingDoubts(Doubts),
}

impl<'a> InputScreening<'a> {
    pub(crate) fn new(call: Option<CallId>, text: Option<String>, variables: Map<String, Value>) -> Self {
        let mut unscreened: Vec<_> = variables.keys().rev().cloned().map(Some).collect();
        unscreened.extend(text.is_some().then_some(None));
        Self {
            call,
            is_answer: false,
            text,
            variables,
            unscreened,
            matches: Vec::new(),
            passed: Passed::default(),
            stage: Stage::Beginning,
        }
    }

    pub(crate) fn of_answer(call: CallId, text: String, variables: Map<String, Value>) -> Self {
        Self { is_answer: true, ..Self::new(Some(call), Some(text), variables) }
    }

    pub(crate) fn advance(&mut self, context: &mut Context<'_, 'a>) -> Result<Result<Passed<'a>, Rejection>, Halt> {
        loop {
            self.stage = match &mut self.stage {
                Stage::Beginning if self.unscreened.is_empty() || context.agent().policies.all.is_empty() => {
                    return Ok(Ok(Passed::default()));
                }
                Stage::Beginning => Stage::Testing(self.test(context)),
                Stage::Testing(id) => {
                    self.matches = relevant_matches(*id, context)?;
                    if let Some(rejection) =
                        by_guard(self.matches.iter().filter(|found| !is_borderline(found)), context)
                    {
                        return Ok(Err(rejection));
                    }
                    self.screen_next(context)
                }
                Stage::Screening(variable, round) => {
                    let screened = round.advance(context)?;
                    if let Some(words) = approval::settle(&screened, context)? {
                        return Ok(Err(Rejection { words, cause: None }));
                    }
                    if screened.was_replaced {
                        let variable = variable.take();
                        self.replace(variable, to_text(&screened.value["text"]));
                    }
                    self.screen_next(context)
                }
                Stage::TestingReplacements(id) => {
                    self.matches.extend(relevant_matches(*id, context)?);
                    self.matches.sort_by_key(|found| found.policy);
                    self.matches.dedup_by_key(|found| found.policy);
                    self.settle_doubts(context)
                }
                Stage::SettlingDoubts(doubts) => {
                    let matches = doubts.advance(context)?;
                    if let Some(rejection) = by_guard(matches.iter(), context) {
                        return Ok(Err(rejection));
                    }
                    self.passed.in_force = triggers::record(&matches, policy::Stage::Input, context);
                    return Ok(Ok(std::mem::take(&mut self.passed)));
                }
            }
        }
    }

    fn test(&self, context: &mut Context<'_, 'a>) -> EffectId {
        // The model is shown the names too.
        let variables = self.variables.iter().map(|(name, value)| format!("{name}: {}", words_in(value))).collect();
        triggers::test_request(self.text.clone().unwrap_or_default(), variables, context)
    }

    fn screen_next(&mut self, context: &mut Context<'_, 'a>) -> Stage<'a> {
        let has_fired = |policy: &&Policy| self.matches.iter().any(|found| policy_of(found, context).key == policy.key);
        let custom = context.agent().custom_policies(policy::Stage::Input);
        let is_in_force = |policy: &Policy| self.is_answer && context.state().is_bound_by(policy);
        let applies = |policy: &&Policy| context.state().is_direct() || has_fired(policy) || is_in_force(policy);
        let policies: Vec<_> = custom.filter(applies).collect();
        let Some(variable) = self.unscreened.pop().filter(|_| !policies.is_empty()) else {
            return self.test_replacements(context);
        };
        // A variable comes as text too, so that a policy which knows nothing of variables still reads it.
        let value = match &variable {
            Some(name) => json!({"text": to_text(&self.variables[name]), "variable": name}),
            None => json!({"text": self.text}),
        };
        Stage::Screening(variable.clone(), Round::new(Subject::of_input(self.call.clone(), variable), value, policies))
    }

    fn replace(&mut self, variable: Option<String>, text: String) {
        let Some(name) = variable else {
            self.text = Some(text.clone());
            self.passed.new_text = Some(text);
            return;
        };
        // JSON stays JSON, unless the policy has broken it.
        let as_json = (!self.variables[&name].is_string()).then(|| json::parse(&text).ok()).flatten();
        let value = as_json.unwrap_or(text.into());
        self.variables.insert(name.clone(), value.clone());
        self.passed.new_variables.insert(name, value);
    }

    fn test_replacements(&mut self, context: &mut Context<'_, 'a>) -> Stage<'a> {
        if self.passed.new_text.is_none() && self.passed.new_variables.is_empty() {
            return self.settle_doubts(context);
        }
        // A passage of what was sent must not reach a model, so its threshold stands.
        self.matches.retain(|found| found.fires);
        for found in self.matches.iter_mut().filter(|found| is_borderline(found)) {
            found.doubt = None;
        }
        Stage::TestingReplacements(self.test(context))
    }

    fn settle_doubts(&mut self, context: &Context<'_, 'a>) -> Stage<'a> {
        let only_guides =
            |found: &Match| matches!(policy_of(found, context).rule, Rule::Playbook { .. } | Rule::Guide { .. });
        self.matches.retain(|found| !(self.is_answer && only_guides(found)));
        Stage::SettlingDoubts(Doubts::new(std::mem::take(&mut self.matches), context.state().mode))
    }
}

/// A direct call has no model to guide, and its other policies apply whatever their triggers say.
fn relevant_matches(id: EffectId, context: &mut Context<'_, '_>) -> Result<Vec<Match>, Halt> {
    let mut matches = triggers::matches(id, context)?;
    matches.retain(|found| !context.state().is_direct() || is_guard(found, context));
    Ok(matches)
}

fn is_guard(found: &Match, context: &Context<'_, '_>) -> bool {
    matches!(policy_of(found, context).rule, Rule::Guard { .. })
}

/// Journals what the guards found, if one of them refuses.
fn by_guard<'m>(matches: impl Iterator<Item = &'m Match>, context: &mut Context<'_, '_>) -> Option<Rejection> {
    let guards: Vec<_> = matches.filter(|found| is_guard(found, context)).cloned().collect();
    let refusals =
        guards.iter().filter(|found| found.fires).filter_map(|found| match &policy_of(found, context).rule {
            Rule::Guard { refusal, only_records: false } => Some((refusal, &found.doubt)),
            _ => None,
        });
    // A guard that did match has better words than one that could not be tested.
    let rejection = match refusals.min_by_key(|(_, doubt)| matches!(doubt, Some(Doubt::Untested(_))))? {
        (_, Some(Doubt::Untested(why))) => Rejection {
            words: "This request cannot be checked against the app's policies just now.".into(),
            cause: Some(why.clone()),
        },
        (refusal, _) => Rejection { words: refusal.clone(), cause: None },
    };
    triggers::record(&guards, policy::Stage::Input, context);
    Some(rejection)
}

/// Without JSON's escapes, which would hide a keyword that follows a line break.
fn words_in(value: &Value) -> String {
    let parts: Vec<_> = match value {
        Value::Array(items) => items.iter().map(words_in).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| format!("{key}: {}", words_in(field))).collect(),
        scalar => return to_text(scalar),
    };
    parts.join("\n")
}
