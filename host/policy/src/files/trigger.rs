//! A policy's `triggers`, as a map or as a list.

use terret_core::text::did_you_mean;

use super::node::{Content, Node, ParseError};
use super::targets::Targets;
use crate::triggers::keywords::fold;

const DEFAULT_THRESHOLD: f64 = 0.7;
const SHARED_KEYS: [&str; 6] = ["target", "operator", "case_sensitive", "whole_words", "threshold", "description"];
pub(super) const MAP_KEYS: [&str; 7] =
    ["keywords", "natural_language", "intent_examples", "tool_match", "app_match", "always", "match"];

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct TriggerSet {
    pub(crate) on_text: Vec<Trigger>,
    /// Tools or apps that the agent must have.
    pub(crate) tools: Targets,
    pub(crate) always: bool,
    /// One kind that matches is enough, where by default all must.
    pub(crate) any: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Trigger {
    pub(crate) target: Target,
    pub(crate) test: Test,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Test {
    Keywords { words: Vec<String>, all: bool, case_sensitive: bool, whole_words: bool },
    Meaning { examples: Vec<String>, threshold: f32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Request,
    Answer,
    RequestAndAnswer,
    Conversation,
}

impl TriggerSet {
    pub(super) fn read(policy: &Node, default_target: Target) -> Result<Self, ParseError> {
        let mut set = Self { any: read_match(policy)?, ..Self::default() };
        let mut more_examples = policy.texts("intent_examples")?;
        for node in policy.items("triggers") {
            if !matches!(node.content, Content::Map(_)) {
                return node.error("`triggers` must hold keys, such as `keywords: [refund]`");
            }
            match node.get("type") {
                Some(_) => set.read_entry(node, default_target)?,
                None => set.read_map(node, default_target, std::mem::take(&mut more_examples))?,
            }
        }
        let meaning = set.on_text.iter_mut().find_map(|trigger| match &mut trigger.test {
            Test::Meaning { examples, .. } => Some(examples),
            Test::Keywords { .. } => None,
        });
        match meaning {
            Some(examples) => examples.extend(more_examples),
            None => set.add_meaning(policy, more_examples, default_target)?,
        }
        Ok(set)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.on_text.is_empty() && self.tools.is_empty() && !self.always
    }

    fn read_map(&mut self, node: &Node, target: Target, more_examples: Vec<String>) -> Result<(), ParseError> {
        refuse_unknown_keys(node, &MAP_KEYS)?;
        self.any |= read_match(node)?;
        self.always |= node.flag("always")?.unwrap_or(false);
        self.tools.tools.extend(node.words("tool_match")?);
        self.tools.apps.extend(node.words("app_match")?);
        self.add_keywords(node, node.words("keywords")?, target, false)?;
        self.add_meaning(
            node,
            [node.texts("natural_language")?, node.texts("intent_examples")?, more_examples].concat(),
            target,
        )
    }

    fn read_entry(&mut self, node: &Node, target: Target) -> Result<(), ParseError> {
        refuse_unknown_keys(node, &["type", "value", "stage"])?;
        let kinds = ["keyword", "natural_language", "always", "tool", "app"].map(|kind| (kind, kind));
        let values = node.texts("value")?;
        match node.choice("type", &kinds)?.unwrap_or_default() {
            "always" => self.always = true,
            _ if values.is_empty() => return node.error("this trigger needs a `value`"),
            "keyword" => self.add_keywords(node, node.listed_words("value")?, target, true)?,
            "natural_language" => self.add_meaning(node, values, target)?,
            "tool" => self.tools.tools.extend(node.listed_words("value")?),
            _ => self.tools.apps.extend(node.listed_words("value")?),
        }
        Ok(())
    }

    fn add_keywords(&mut self, node: &Node, words: Vec<String>, target: Target, all: bool) -> Result<(), ParseError> {
        if words.iter().any(|word| fold(word, false).trim().is_empty()) {
            return node.error("a keyword is empty, and would match everything; remove it, or use `always: true`");
        }
        let all = node.choice("operator", &[("or", false), ("and", true)])?.unwrap_or(all);
        let case_sensitive = node.flag("case_sensitive")? == Some(true);
        let whole_words = node.flag("whole_words")? == Some(true);
        if !words.is_empty() {
            self.on_text.push(Trigger {
                target: read_target(node, target)?,
                test: Test::Keywords { words, all, case_sensitive, whole_words },
            });
        }
        Ok(())
    }

    fn add_meaning(&mut self, node: &Node, mut examples: Vec<String>, target: Target) -> Result<(), ParseError> {
        let threshold = node.number("threshold")?.unwrap_or(DEFAULT_THRESHOLD) as f32;
        if !(0.0..=1.0).contains(&threshold) {
            return node.get("threshold").unwrap_or(node).error("`threshold` must be from 0 to 1");
        }
        examples.retain(|example| !example.trim().is_empty());
        if !examples.is_empty() {
            self.on_text
                .push(Trigger { target: read_target(node, target)?, test: Test::Meaning { examples, threshold } });
        }
        Ok(())
    }
}

fn read_match(node: &Node) -> Result<bool, ParseError> {
    Ok(node.choice("match", &[("all", false), ("any", true)])?.unwrap_or(false))
}

fn read_target(node: &Node, default: Target) -> Result<Target, ParseError> {
    let targets = [
        ("intent", Target::Request),
        ("user_input", Target::Request),
        ("agent_response", Target::Answer),
        ("chat_messages", Target::Conversation),
        ("tools", default),
    ];
    Ok(node.choice("target", &targets)?.unwrap_or(default))
}

/// A trigger that is misspelt would never fire, so here no key is passed over.
fn refuse_unknown_keys(node: &Node, own: &[&str]) -> Result<(), ParseError> {
    let known = || own.iter().chain(&SHARED_KEYS).copied();
    match node.entries().iter().find(|(key, _)| !known().any(|name| name == key)) {
        Some((key, value)) => {
            let keys = Vec::from_iter(known()).join(", ");
            value.error(format!("unknown key `{key}`{}\n  the keys here are: {keys}", did_you_mean(key, known())))
        }
        None => Ok(()),
    }
}
