//! An app's `[untrusted]`, and what it makes of each tool.

use std::collections::BTreeMap;

use globset::{Glob, GlobSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::policy::Terms;

use super::destinations::{is_name_of_url, words_of};
use crate::tools::builtin::Builtin;
use crate::tools::{Runner, Tool};
use crate::values::short_hash;

/// What the gate made of a call's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trust {
    Trusted,
    Untrusted,
}

/// A tool that does not say whether it is destructive is taken to be, if its name has one of these.
const DESTROYING: [&str; 7] = ["delete", "remove", "erase", "drop", "destroy", "purge", "wipe"];
/// A tool whose name has one of these probably reads what anyone can write.
const FROM_OUTSIDE: [&str; 14] = [
    "browse", "browser", "crawl", "email", "feed", "fetch", "gmail", "inbox", "mail", "rss", "scrape", "web",
    "webpage", "website",
];
const READING: [&str; 9] = ["read", "get", "list", "search", "fetch", "open", "browse", "crawl", "scrape"];

/// Which calls wait, once a thread has read something untrusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ask {
    /// Those that are destructive, or are aimed where nothing trusted has pointed.
    Destinations,
    /// All that change something or take a URL.
    #[default]
    Always,
}

#[derive(Debug)]
pub struct Guard {
    tools: GlobSet,
    /// A hash of those patterns. What a thread read under other ones was not sorted by these.
    pub(crate) version: String,
    pub(super) ask: Ask,
    /// By tool, the arguments that take the place of those which are known by their names and formats.
    pub(super) destinations: BTreeMap<String, Vec<String>>,
    /// Those of each app in a team that has the table.
    pub(crate) terms: Vec<Terms>,
}

impl Guard {
    pub fn new(
        tools: &[String],
        ask: Ask,
        destinations: BTreeMap<String, Vec<String>>,
        terms: Vec<Terms>,
    ) -> Result<Self, globset::Error> {
        let globs = tools.iter().map(|pattern| Glob::new(pattern)).collect::<Result<Vec<_>, _>>()?;
        let mut patterns = tools.to_vec();
        patterns.sort();
        Ok(Self { tools: GlobSet::new(globs)?, version: short_hash(&patterns.join("\n")), ask, destinations, terms })
    }

    /// There is none for a result that only passes on what the model wrote: a script's, a specialist's, a memory.
    pub(crate) fn trust_in(&self, tool: &Tool, data: Option<&Value>) -> Option<Trust> {
        match &tool.runner {
            Runner::Builtin(Builtin::LoadSkill | Builtin::ReadSkillFile) => Some(Trust::Trusted),
            Runner::Builtin(_) => None,
            _ if self.tools.is_match(tool.name()) => Some(Trust::Untrusted),
            Runner::Specialist(_) => None,
            _ if tool.keeps_the_models_words() => data.is_some_and(has_marked_part).then_some(Trust::Untrusted),
            Runner::Source { .. } => Some(Trust::Trusted),
        }
    }
}

/// A fact or a reminder is so marked if the thread that wrote it had read something untrusted.
fn has_marked_part(data: &Value) -> bool {
    match data {
        Value::Array(items) => items.iter().any(has_marked_part),
        Value::Object(fields) => data["untrusted"] == true || fields.values().any(has_marked_part),
        _ => false,
    }
}

pub(super) fn is_destructive(tool: &Tool) -> bool {
    let is_so_named = || words_of(tool.name()).iter().any(|word| DESTROYING.contains(&word.as_str()));
    let declared = tool.spec.annotations.get("destructiveHint").and_then(Value::as_bool);
    !tool.spec.is_read_only() && declared.unwrap_or_else(is_so_named)
}

/// Whether a tool seems to bring in the web or mail. It is a guess, for advice alone.
pub fn is_gateway(tool: &Tool) -> bool {
    let words = words_of(tool.name());
    let has_any = |known: &[&str]| words.iter().any(|word| known.contains(&word.trim_end_matches('s')));
    let is_open = tool.spec.annotations.get("openWorldHint") == Some(&Value::Bool(true));
    let reads_anywhere = tool.spec.is_read_only() && (is_open || tool.spec.parameters().any(is_name_of_url));
    let reads = tool.spec.is_read_only() || has_any(&READING);
    reads_anywhere || (reads && has_any(&FROM_OUTSIDE))
}
