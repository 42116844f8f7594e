//! Decides whether a request is taken on, and with what guidance. One that is refused leaves no trace in its thread.

use serde_json::json;
use terret_core::event::PlanStep;
use terret_core::policy::{Doubt, Match, Policy, Rule, Stage, Texts, Timing};
use terret_core::store::Append;

use super::Subject;
use crate::driver::{Halt, Run};
use crate::harness::{headline, now_millis};
use crate::journal::record::{Admission, Record};
use crate::prompts;

impl Run<'_> {
    pub(crate) async fn admit_request(&self) -> Result<(), Halt> {
        let (request, is_direct) = {
            let state = self.journal.state().await;
            (state.task.to_string(), state.is_direct())
        };
        let (request, effective) = if is_direct { (request, Vec::new()) } else { self.screen_request(request).await? };
        let steps = effective
            .iter()
            .flat_map(|policy| if let Rule::Playbook { steps, .. } = &policy.rule { steps.as_slice() } else { &[] });
        let admission = {
            let state = self.journal.state().await;
            let formatters =
                self.harness.policies.all.iter().filter(|policy| matches!(policy.rule, Rule::Formatter(_)));
            let mut on_answer = formatters.chain(self.custom_policies(Stage::Answer));
            Admission {
                guidance: effective
                    .iter()
                    .filter_map(|policy| guidance(policy))
                    .chain(prompts::date(now_millis()))
                    .collect(),
                plan: steps.map(|step| PlanStep::parse(step)).collect(),
                hides_text: on_answer.any(|policy| policy.timing == Timing::Answer || state.is_bound_by(policy)),
                hides_calls: self.custom_policies(Stage::ToolCall).any(|policy| state.is_bound_by(policy)),
                request,
            }
        };
        let with = Append {
            input: (!is_direct && self.parent.is_none()).then(|| headline(&admission.request)),
            ..Append::default()
        };
        Ok(self.journal.append_with(Record::Admitted(admission), with).await?)
    }

    /// The request as the model is to see it, and the policies that take effect.
    async fn screen_request(&self, typed: String) -> Result<(String, Vec<&Policy>), Halt> {
        if self.harness.policies.all.is_empty() {
            return Ok((typed, Vec::new()));
        }
        let earlier = self.journal.state().await.conversation.spoken();
        let test = async |request: &str| {
            self.harness.policies.triggers.test(Texts { request, earlier: &earlier, answer: None }).await
        };
        let mut matches = test(&typed).await;
        self.refuse_if_guarded(&matches, |found| !matches!(found.doubt, Some(Doubt::Borderline { .. }))).await?;

        // Custom policies come before the model is asked about any doubt, since they may redact.
        let asked = matches.iter().map(|found| self.policy(found));
        let asked: Vec<_> = asked.filter(|policy| policy.is_custom_at(Stage::Input)).collect();
        let subject = Subject { stage: Stage::Input, call: None, tool: None };
        let screened = self.screen(&subject, json!({"text": typed}), &asked).await?;
        if let Some(reason) = self.settle(&subject, &screened).await? {
            return Err(Halt::block(reason));
        }
        let request = terret_core::json::to_text(&screened.value["text"]);
        if request != typed {
            // A passage of the typed text must not reach a model, so its threshold stands.
            matches.retain(|found| found.fires);
            matches
                .iter_mut()
                .for_each(|found| drop(found.doubt.take_if(|doubt| matches!(doubt, Doubt::Borderline { .. }))));
            matches.extend(test(&request).await);
            matches.sort_by_key(|found| found.policy);
            matches.dedup_by_key(|found| found.policy);
        }
        self.settle_doubts(&mut matches).await?;
        self.refuse_if_guarded(&matches, |_| true).await?;
        Ok((request, self.record_matches(&matches, Stage::Input).await?))
    }

    async fn refuse_if_guarded(&self, matches: &[Match], counts: impl Fn(&Match) -> bool) -> Result<(), Halt> {
        let guards: Vec<_> = matches
            .iter()
            .filter(|found| matches!(self.policy(found).rule, Rule::Guard { .. }) && counts(found))
            .cloned()
            .collect();
        let refusals = guards.iter().filter(|found| found.fires).filter_map(|found| match &self.policy(found).rule {
            Rule::Guard { refusal, only_records: false } => Some((refusal, &found.doubt)),
            _ => None,
        });
        // A guard that did match has better words than one that could not be tested.
        let halt = match refusals.min_by_key(|(_, doubt)| matches!(doubt, Some(Doubt::Untested(_)))) {
            None => return Ok(()),
            Some((_, Some(Doubt::Untested(why)))) => {
                Halt::block("This request cannot be checked against the app's policies just now.").because(why)
            }
            Some((refusal, _)) => Halt::block(refusal),
        };
        self.record_matches(&guards, Stage::Input).await?;
        Err(halt)
    }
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
