//! Decides which policies a request or an answer fires.

mod keywords;
mod meaning;
mod windows;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use terret_core::embed::Embedder;
use terret_core::policy::{Doubt, Match, Texts, Timing, Triggers};
use terret_core::text::clip;
use tokio::sync::OnceCell;

pub(crate) use keywords::fold;
use keywords::{Found, Keywords};
use meaning::{MeaningIndex, Nearness};

use crate::files::trigger::{Target, Test, Trigger, TriggerSet};

/// A score this close to its threshold, on either side, is borderline.
const MARGIN: f32 = 0.05;

/// The triggers of one app's policies.
pub struct Matcher {
    /// Each with the number of its first trigger by meaning.
    policies: Vec<(TriggerSet, Timing, usize)>,
    /// Those that ignore case, and those that do not.
    keywords: [Keywords; 2],
    embedder: Arc<dyn Embedder>,
    /// Built at first need, so that an app which needs no model loads none.
    meanings: OnceCell<MeaningIndex>,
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
    pub(crate) fn new(sets: Vec<(TriggerSet, Timing)>, embedder: Arc<dyn Embedder>) -> Self {
        let keywords = [false, true].map(|wanted| {
            let words = sets.iter().flat_map(|(set, _)| &set.on_text).flat_map(|trigger| match &trigger.test {
                Test::Keywords { words, case_sensitive, .. } if *case_sensitive == wanted => words.as_slice(),
                _ => &[],
            });
            Keywords::new(words, wanted)
        });
        let lowest_threshold =
            sets.iter().flat_map(|(set, _)| meanings(set)).map(|(_, threshold)| threshold).fold(1.0, f32::min);
        let mut numbered = 0;
        let policies = sets.into_iter().map(|(mut set, timing)| {
            // Keywords first, since they often settle the matter without the embedder.
            set.on_text.sort_by_key(|trigger| matches!(trigger.test, Test::Meaning { .. }));
            let first = numbered;
            numbered += meanings(&set).count();
            (set, timing, first)
        });
        Self { policies: policies.collect(), keywords, embedder, meanings: OnceCell::new(), lowest_threshold }
    }

    /// Loads the embedder now, if any trigger needs it, and says why if it cannot be used.
    pub async fn prepare(&self) -> Result<(), String> {
        if self.policies.iter().any(|(set, ..)| meanings(set).next().is_some()) {
            self.index().await?;
            self.embedder.embed(&["Ready?".into()]).await?;
        }
        Ok(())
    }

    async fn index(&self) -> Result<&MeaningIndex, String> {
        let build = || async {
            let examples: Vec<_> =
                self.policies.iter().flat_map(|(set, ..)| meanings(set)).map(|(examples, _)| examples).collect();
            MeaningIndex::build(&examples, &*self.embedder).await
        };
        self.meanings.get_or_try_init(build).await
    }

    async fn test_policy(&self, policy: usize, texts: Texts<'_>, evidence: &mut Evidence) -> Option<Match> {
        let (set, _, first_meaning) = &self.policies[policy];
        let (mut numbers, mut matches) = (*first_meaning.., Vec::new());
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
            let (fires, trigger, score) =
                (a.fires && b.fires, format!("{} and {}", a.trigger, b.trigger), b.score.or(a.score));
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
            .or_insert_with(|| keywords.search(&text_of(trigger.target, texts)));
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
            let text = text_of(trigger.target, texts);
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

fn text_of(target: Target, texts: Texts<'_>) -> Cow<'_, str> {
    let answer = texts.answer.unwrap_or_default();
    match target {
        Target::Request => texts.request.into(),
        Target::Answer => answer.into(),
        Target::RequestAndAnswer => format!("{}\n{answer}", texts.request).into(),
        Target::Conversation => format!("{}\n{}", texts.earlier, texts.request).into(),
    }
}

#[async_trait]
impl Triggers for Matcher {
    async fn test(&self, texts: Texts<'_>) -> Vec<Match> {
        let (mut evidence, mut matches) = (Evidence::default(), Vec::new());
        for (policy, (_, timing, _)) in self.policies.iter().enumerate() {
            if (*timing == Timing::Answer) == texts.answer.is_some() {
                matches.extend(self.test_policy(policy, texts, &mut evidence).await);
            }
        }
        matches
    }
}
