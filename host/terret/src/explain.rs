//! Which policies a text fires, and why.

use serde::Serialize;
use terret_core::policy::{Doubt, Texts, Triggers, shown_score};

use crate::{Agent, Error};

/// A policy whose triggers a text fires, or nearly fires.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Firing {
    /// The policy's name.
    pub name: String,
    /// Its type, such as `intent_guard`.
    #[serde(rename = "type")]
    pub kind: String,
    /// What matched.
    pub trigger: String,
    /// From 0 to 1, as `threshold` is.
    pub score: Option<f64>,
    /// Whether it fires when no model is asked.
    #[serde(skip)]
    pub fires: bool,
    /// Outside fast mode, a run would ask the model about it.
    pub borderline: bool,
}

impl Agent {
    /// Tests a text against every policy's triggers, as a request and as an answer. It asks no chat model.
    pub async fn explain(&self, text: &str) -> Result<Vec<Firing>, Error> {
        let mut matches = Vec::new();
        for answer in [None, Some(text)] {
            matches.extend(self.matcher.test(Texts { request: text, answer, ..Texts::default() }).await);
        }
        matches.sort_by_key(|found| found.policy);
        let firings = matches.into_iter().map(|found| {
            if let Some(Doubt::Untested(why)) = &found.doubt {
                return Err(Error::app(why));
            }
            let policy = &self.harness.agent().policies().all[found.policy];
            let name = policy.name.clone();
            let kind = policy.rule.kind().into();
            let score = found.score.map(shown_score);
            Ok(Firing {
                name,
                kind,
                trigger: found.trigger,
                score,
                fires: found.fires,
                borderline: found.doubt.is_some(),
            })
        });
        firings.collect()
    }
}
