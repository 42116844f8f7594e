//! Decides which policies a request or an answer fires.

pub(crate) mod keywords;

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use terret_core::embed::Embedder;
use terret_core::policy::{Doubt, Match, Texts, Timing, Triggers};
use terret_core::text::clip;
use terret_search::{ExampleIndex, Nearness};
use tokio::sync::OnceCell;

use keywords::{Found, Keywords};

use crate::files::trigger::{Target, Test, Trigger, TriggerSet};

/// A score this close to its threshold, on either side, is borderline.
const MARGIN: f32 = 0.05;

/// How much of each variable is compared by meaning. It is what a model is shown of one, unless the app allows more.
const VARIABLE_CHARACTERS: usize = 8000;

/// One policy's triggers.
pub(crate) struct PolicyTriggers {
    pub(crate) set: TriggerSet,
    pub(crate) timing: Timing,
    /// Whether they look at a request's variables as well as at its text.
    pub(crate) reads_variables: bool,
}

/// The triggers of one app's policies.
pub struct Matcher {
    /// Each with the number of its first trigger by meaning.
    policies: Vec<(PolicyTriggers, usize)>,
    /// Those that ignore case, and those that do not.
    keywords: [Keywords; 2],
    embedder: Arc<dyn Embedder>,
    /// Built at first need, so that an app which needs no model loads none.
    meanings: OnceCell<ExampleIndex>,
    lowest_threshold: f32,
}

/// What is known of the texts so far. Each is searched and embedded at most once.
#[derive(Default)]
struct Evidence {
    keywords: HashMap<(Target, bool), Found>,
    meanings: HashMap<Target, Result<HashMap<usize, Nearness>, String>>,
}

fn meanings(set: &TriggerSet) -> impl Iterator<Item = (&[String], f32)> {
    set.on_text.iter().filter_map(|trigger| match &trigger.test {
        Test::Meaning { examples, threshold } => Some((examples.as_slice(), *threshold)),
        Test::Keywords { .. } => None,
    })
}

impl Matcher {
    pub(crate) fn new(sets: Vec<PolicyTriggers>, embedder: Arc<dyn Embedder>) -> Self {
        let keywords = [false, true].map(|wanted| {
            let words = sets.iter().flat_map(|own| &own.set.on_text).flat_map(|trigger| match &trigger.test {
                Test::Keywords { words, case_sensitive, .. } if *case_sensitive == wanted => words.as_slice(),
                _ => &[],
            });
            Keywords::new(words, wanted)
        });
        let lowest_threshold =
            sets.iter().flat_map(|own| meanings(&own.set)).map(|(_, threshold)| threshold).fold(1.0, f32::min);
        let mut numbered = 0;
        let policies = sets.into_iter().map(|mut own| {
            // Keywords first, since they often settle the matter without the embedder.
            own.set.on_text.sort_by_key(|trigger| matches!(trigger.test, Test::Meaning { .. }));
            let first = numbered;
            numbered += meanings(&own.set).count();
            (own, first)
        });
        Self { policies: policies.collect(), keywords, embedder, meanings: OnceCell::new(), lowest_threshold }
    }

    /// Loads the embedder now, if any trigger needs it, and says why if it cannot be used.
    pub async fn prepare(&self) -> Result<(), String> {
        if self.policies.iter().any(|(own, _)| meanings(&own.set).next().is_some()) {
            self.index().await?;
            self.embedder.embed(&["Ready?".into()]).await?;
        }
        Ok(())
    }

    async fn index(&self) -> Result<&ExampleIndex, String> {
        let build = || async {
            let examples: Vec<_> =
                self.policies.iter().flat_map(|(own, _)| meanings(&own.set)).map(|(examples, _)| examples).collect();
            ExampleIndex::build(&examples, &*self.embedder).await
        };
        self.meanings.get_or_try_init(build).await
    }

    async fn test_policy(&self, policy: usize, texts: Texts<'_>, evidence: &mut Evidence) -> Option<Match> {
        let (PolicyTriggers { set, .. }, first_meaning) = &self.policies[policy];
        let mut numbers = *first_meaning..;
        let mut matches = Vec::new();
        for trigger in &set.on_text {
            let found = match &trigger.test {
                Test::Keywords { .. } => self.test_keywords(policy, trigger, texts, evidence),
                Test::Meaning { .. } => self.test_meaning(policy, numbers.next()?, trigger, texts, evidence).await,
            };
            match found {
                Some(found) if set.any && found.doubt.is_none() => return Some(found),
                None if !set.any => return None,
                found => matches.extend(found),
            }
        }
        if set.on_text.is_empty() {
            return Some(Match { policy, fires: true, trigger: "always".into(), score: None, doubt: None });
        }
        if set.any {
            return matches.into_iter().max_by_key(|found| found.fires);
        }
        matches.into_iter().reduce(|a, b| {
            let fires = a.fires && b.fires;
            let trigger = format!("{} and {}", a.trigger, b.trigger);
            let score = b.score.or(a.score);
            Match { policy, fires, trigger, score, doubt: if a.fires { b.doubt.or(a.doubt) } else { a.doubt } }
        })
    }

    fn test_keywords(
        &self,
        policy: usize,
        trigger: &Trigger,
        texts: Texts<'_>,
        evidence: &mut Evidence,
    ) -> Option<Match> {
        let Test::Keywords { words, all, case_sensitive, whole_words } = &trigger.test else { return None };
        let keywords = &self.keywords[usize::from(*case_sensitive)];
        let found = evidence
            .keywords
            .entry((trigger.target, *case_sensitive))
            .or_insert_with(|| keywords.search(&text_of(trigger.target, texts, usize::MAX)));
        let hits: Vec<_> = words
            .iter()
            .filter(|word| keywords.has(found, word, *whole_words))
            .map(|word| format!("\"{word}\""))
            .collect();
        let fires = if *all { hits.len() == words.len() } else { !hits.is_empty() };
        fires.then(|| Match {
            policy,
            fires,
            trigger: format!("keyword {}", hits.join(", ")),
            score: Some(1.0),
            doubt: None,
        })
    }

    async fn test_meaning(
        &self,
        policy: usize,
        number: usize,
        trigger: &Trigger,
        texts: Texts<'_>,
        evidence: &mut Evidence,
    ) -> Option<Match> {
        let Test::Meaning { examples, threshold } = &trigger.test else { return None };
        if !evidence.meanings.contains_key(&trigger.target) {
            let text = text_of(trigger.target, texts, VARIABLE_CHARACTERS);
            let compared =
                async { self.index().await?.compare(&text, self.lowest_threshold - MARGIN, &*self.embedder).await };
            let compared = compared.await;
            evidence.meanings.entry(trigger.target).or_insert(compared);
        }
        let described = || format!("meaning \"{}\"", clip(&examples[0], 80));
        match &evidence.meanings[&trigger.target] {
            Err(why) => Some(Match {
                policy,
                fires: true,
                trigger: described(),
                score: None,
                doubt: Some(Doubt::Untested(why.clone())),
            }),
            Ok(nearest) => {
                let Nearness { score, passage } =
                    nearest.get(&number).filter(|nearness| nearness.score > threshold - MARGIN)?;
                let doubt = (*score < (threshold + MARGIN).min(1.0))
                    .then(|| Doubt::Borderline { examples: examples.clone(), passage: passage.clone() });
                Some(Match { policy, fires: score >= threshold, trigger: described(), score: Some(*score), doubt })
            }
        }
    }
}

/// A request comes with up to `each` characters of each of its variables.
fn text_of(target: Target, texts: Texts<'_>, each: usize) -> String {
    let answer = texts.answer.unwrap_or_default();
    let variables = texts.variables.iter().map(|words| clip(words, each));
    let request = || Vec::from_iter([texts.request.into()].into_iter().chain(variables)).join("\n");
    match target {
        Target::Request => request(),
        Target::Answer => answer.into(),
        Target::RequestAndAnswer => format!("{}\n{answer}", request()),
        Target::Conversation => format!("{}\n{}", texts.earlier, request()),
    }
}

#[async_trait]
impl Triggers for Matcher {
    async fn test(&self, texts: Texts<'_>) -> Vec<Match> {
        let mut of_text_alone = Evidence::default();
        let mut with_variables = Evidence::default();
        let mut matches = Vec::new();
        for (policy, (own, _)) in self.policies.iter().enumerate() {
            if (own.timing == Timing::Answer) != texts.answer.is_some() {
                continue;
            }
            matches.extend(if own.reads_variables && !texts.variables.is_empty() {
                self.test_policy(policy, texts, &mut with_variables).await
            } else {
                self.test_policy(policy, Texts { variables: &[], ..texts }, &mut of_text_alone).await
            });
        }
        matches
    }
}
