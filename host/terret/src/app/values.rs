//! The values in `agent.toml` that are written as text: durations, sizes and globs.

use std::time::Duration;

use globset::{Glob, GlobSet};
use schemars::JsonSchema;
use serde::Deserialize;

use super::findings::Findings;
use crate::Problem;

/// A length of time, such as "30s" or "2m".
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(with = "String", inline)]
pub(crate) struct TimeLimit(pub(crate) Duration);

impl TryFrom<toml::Value> for TimeLimit {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let duration =
            value.as_str().and_then(|text| humantime::parse_duration(text).ok()).filter(|time| !time.is_zero());
        duration.map(Self).ok_or_else(|| format!("{value} is not a time limit; write it like \"30s\" or \"2m\""))
    }
}

/// An amount of memory, such as "256MiB".
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(with = "String", inline)]
pub(crate) struct Size(pub(crate) usize);

impl TryFrom<toml::Value> for Size {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let with_unit = value.as_str().filter(|text| text.ends_with(char::is_alphabetic));
        let bytes = with_unit.and_then(|text| usize::try_from(text.parse::<bytesize::ByteSize>().ok()?.as_u64()).ok());
        bytes.map(Self).ok_or_else(|| format!("{value} is not a size; write it like \"256MiB\""))
    }
}

/// A tool's name after a prefix, which needs no underscore of its own.
pub(crate) fn prefixed(prefix: &str, name: &str) -> String {
    format!("{prefix}{}{name}", if prefix.ends_with(char::is_alphanumeric) { "_" } else { "" })
}

/// A choice of tools or skills by name. Where the key is absent, all are chosen.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>")]
#[schemars(with = "Vec<String>", inline)]
pub(crate) struct Globs(Option<Vec<(String, GlobSet)>>);

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        // Unlike a lone glob, a set compiles no regular expression for a plain name.
        let matchers = patterns.iter().map(|pattern| Ok((pattern.clone(), GlobSet::new([Glob::new(pattern)?])?)));
        Ok(Self(Some(matchers.collect::<Result<_, _>>()?)))
    }
}

impl Globs {
    pub(crate) fn is_given(&self) -> bool {
        self.0.is_some()
    }

    /// Whether a pattern that was given matches.
    pub(crate) fn names(&self, name: &str) -> bool {
        self.0.iter().flatten().any(|(_, matcher)| matcher.is_match(name))
    }

    /// The patterns that match none of these names.
    pub(crate) fn unmatched(&self, names: &[String]) -> impl Iterator<Item = &str> {
        let unmatched = self.0.iter().flatten().filter(|(_, matcher)| !names.iter().any(|name| matcher.is_match(name)));
        unmatched.map(|(pattern, _)| pattern.as_str())
    }

    /// Warns of a pattern that matches nothing. `key` is where the patterns were written.
    pub(crate) fn choose<T>(
        &self,
        mut tools: Vec<T>,
        name: impl Fn(&T) -> &str,
        key: &str,
        findings: &mut Findings,
    ) -> Vec<T> {
        let Some(matchers) = &self.0 else { return tools };
        for (pattern, _) in
            matchers.iter().filter(|(_, matcher)| !tools.iter().any(|tool| matcher.is_match(name(tool))))
        {
            // Where there is nothing to choose from, the cause has been reported already.
            if !tools.is_empty() {
                let kind = if key.ends_with("skills") { "skill" } else { "tool" };
                let guess = terret_core::text::did_you_mean(pattern, tools.iter().map(&name));
                findings
                    .others
                    .push(Problem::warning(format!("agent.toml: `{pattern}` in {key} matches no {kind}{guess}")));
            }
        }
        tools.retain(|tool| self.names(name(tool)));
        tools
    }
}
