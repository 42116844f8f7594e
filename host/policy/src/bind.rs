//! Ties policies as they were written to an app's tools and components.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::{Map, Value};
use terret_core::embed::Embedder;
use terret_core::policy::{Check, Format, Policy, Rule, Stage, Timing};
use terret_core::text::{near_miss, slip_of};

use crate::files::trigger::{Target, Test, TriggerSet};
use crate::files::{Body, Definition, PolicyFile, Report, Targets};
use crate::triggers::{Matcher, PolicyTriggers};

/// A tool, by each name that a policy may use for it.
#[derive(Clone)]
pub struct KnownTool {
    pub name: String,
    /// The plugin or server that it comes from, and that one's own name for it.
    pub source: String,
    pub own_name: String,
}

/// A source that is down, whose tools cannot be known.
#[derive(Clone)]
pub struct AbsentSource {
    pub name: String,
    /// What the names of its tools begin with.
    pub prefix: String,
}

type MakeCheck<'a> = &'a dyn Fn(&str, &str, Map<String, Value>) -> Result<(Arc<dyn Check>, Vec<Stage>), String>;

/// What an app has, for its policies to name.
pub struct Surroundings<'a> {
    pub tools: &'a [KnownTool],
    pub absent_sources: &'a [AbsentSource],
    /// From a plugin's name, a policy's name and its config to its code.
    pub make_check: MakeCheck<'a>,
    pub embedder: Arc<dyn Embedder>,
}

/// The policies that are in force, by priority and then by name, and their triggers.
pub fn bind(mut files: Vec<PolicyFile>, app: &Surroundings<'_>, report: &mut Report) -> (Vec<Policy>, Matcher) {
    files.retain(|file| file.definition.enabled);
    files.extend(files.iter().filter_map(approval_for_python_guards).collect::<Vec<_>>());
    files.sort_by(|a, b| {
        b.definition.priority.total_cmp(&a.definition.priority).then(a.definition.name.cmp(&b.definition.name))
    });
    let mut policies = Vec::new();
    let mut trigger_sets = Vec::new();
    let mut by_name: HashMap<&str, Vec<&Definition>> = HashMap::new();
    for PolicyFile { place, definition } in &files {
        let namesakes = by_name.entry(&definition.name).or_default();
        if namesakes.contains(&definition) {
            continue;
        }
        namesakes.push(definition);
        let mut binder = Binder { app, place, definition, report };
        let (Some(rule), Some(triggers)) = (binder.rule(), binder.triggers()) else { continue };
        let timing = binder.timing(&rule, &triggers);
        let key = format!("{}/{}/{}", rule.kind(), definition.name, namesakes.len());
        let code = if let Rule::Custom { check, .. } = &rule { check.version() } else { String::new() };
        let fingerprint = blake3::hash(format!("{definition:?} {code}").as_bytes()).to_string();
        trigger_sets.push(PolicyTriggers { set: triggers, timing, reads_variables: rule.protects() });
        let terms = definition.terms.clone();
        policies.push(Policy { key, name: definition.name.clone(), fingerprint, timing, rule, terms });
    }
    (policies, Matcher::new(trigger_sets, app.embedder.clone()))
}

fn approval_for_python_guards(file: &PolicyFile) -> Option<PolicyFile> {
    let Body::Guide { guarded, .. } = &file.definition.body else { return None };
    let name = &file.definition.name;
    let message =
        format!("`{name}` guards this tool with Python, which Terret does not run. Port the guard to a custom policy.");
    let body = Body::Approval { message, targets: Targets { tools: guarded.clone(), apps: Vec::new() } };
    let definition = Definition { body, triggers: TriggerSet::default(), ..file.definition.clone() };
    (!guarded.is_empty()).then(|| PolicyFile { place: file.place.clone(), definition })
}

struct Binder<'a> {
    app: &'a Surroundings<'a>,
    place: &'a str,
    definition: &'a Definition,
    report: &'a mut Report,
}

impl Binder<'_> {
    fn rule(&mut self) -> Option<Rule> {
        Some(match self.definition.body.clone() {
            Body::Guard { refusal, only_records } => Rule::Guard { refusal, only_records },
            Body::Playbook { mut text, steps } => {
                for (step, number) in steps.iter().zip(1..) {
                    text += &format!("\n{number}. {}", step.instruction);
                    text.extend(step.outcome.iter().map(|outcome| format!(" Expect: {outcome}")));
                    let as_offered = |name: &String| {
                        self.app.tools.iter().find(|tool| is_named(tool, name)).map_or(name, |tool| &tool.name).clone()
                    };
                    let tools: Vec<_> = step.tools.iter().map(as_offered).collect();
                    text.extend((!tools.is_empty()).then(|| format!(" Use only: {}", tools.join(", "))));
                }
                Rule::Playbook { text, steps: steps.into_iter().map(|step| step.instruction).collect() }
            }
            Body::Guide { text, targets, prepend, .. } => {
                Rule::Guide { text, tools: self.tools(&targets, false)?, prepend }
            }
            Body::Approval { message, targets } => Rule::Approval { message, tools: self.tools(&targets, true)? },
            Body::Rewrite(instructions) => Rule::Formatter(Format::Rewrite(instructions)),
            Body::Data(instructions) => Rule::Formatter(Format::Data(instructions)),
            Body::Json { instructions, schema } => Rule::Formatter(Format::Json { instructions, schema }),
            Body::Direct(text) => Rule::Formatter(Format::Direct(text)),
            Body::Custom { plugin, config } => {
                let made = (self.app.make_check)(&plugin, &self.definition.name, config);
                let (check, stages) = made.map_err(|why| self.report.errors.push(self.about(&why))).ok()?;
                let named = &self.definition.triggers.tools;
                Rule::Custom {
                    check,
                    stages,
                    tools: if named.is_empty() { None } else { Some(self.tools(named, true)?) },
                }
            }
        })
    }

    /// What is left to test on each request. `None` if it can never fire.
    fn triggers(&mut self) -> Option<TriggerSet> {
        let mut set = self.definition.triggers.clone();
        let named = std::mem::take(&mut set.tools);
        if !named.is_empty() && !matches!(self.definition.body, Body::Custom { .. }) {
            let has_them = self.tools(&named, false).is_some();
            if !has_them && (!set.any || set.on_text.is_empty()) {
                return None;
            }
            set.always |= has_them;
        }
        if set.always && set.any {
            set.on_text.clear();
        }
        if set.on_text.iter().any(|trigger| matches!(trigger.test, Test::Meaning { threshold: 1.0, .. })) {
            self.warn("can hardly ever fire: a threshold of 1 needs an example's very words");
        }
        Some(set)
    }

    fn timing(&mut self, rule: &Rule, triggers: &TriggerSet) -> Timing {
        let reads_answer = |target| matches!(target, Target::Answer | Target::RequestAndAnswer);
        if triggers.on_text.is_empty() {
            return Timing::Always;
        }
        if !triggers.on_text.iter().any(|trigger| reads_answer(trigger.target)) {
            return Timing::Request;
        }
        match rule {
            Rule::Formatter(_) => Timing::Answer,
            Rule::Custom { stages, .. } if stages.contains(&Stage::Answer) => Timing::Answer,
            _ => {
                self.warn("can never fire on `agent_response`: it acts before there is one");
                Timing::Request
            }
        }
    }

    /// `None` if the app has none of them. That stops the app where they were to be `protected`.
    fn tools(&mut self, targets: &Targets, protected: bool) -> Option<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        let mut missing = Vec::new();
        let mut may_come_back = false;
        let wanted = targets.tools.iter().map(|name| (name, false)).chain(targets.apps.iter().map(|name| (name, true)));
        for (name, is_app) in wanted {
            let is_meant = |tool: &&KnownTool| {
                if is_app { name == "*" || is_alike(&tool.source, name) } else { is_named(tool, name) }
            };
            let matching: Vec<_> = self.app.tools.iter().filter(is_meant).map(|tool| tool.name.clone()).collect();
            let is_excused =
                name == "*" || self.app.absent_sources.iter().any(|source| source.is_named_by(name, is_app));
            if matching.is_empty() && !is_excused {
                let known = || self.known_names(is_app);
                let has_its_words = |known: &&str| name.split('_').all(|word| known.contains(word));
                let guess = near_miss(name, known()).or_else(|| known().find(has_its_words));
                let guess = guess.map(|guess| format!(" (did you mean `{guess}`?)"));
                missing.push(format!("`{name}`{}", guess.unwrap_or_default()));
                // It could be an absent source's own name for a tool, unless it is plainly a slip.
                may_come_back |= !is_app && !self.app.absent_sources.is_empty() && slip_of(name, known()).is_none();
            }
            found.extend(matching);
        }
        if !missing.is_empty() {
            let lack = format!("names what this app does not have: {}", missing.join(", "));
            let if_down = "if it is a tool of a server that is down, write it as SERVER_TOOL";
            match (found.is_empty(), protected) {
                (_, true) if may_come_back => self.report.alerts.push(self.about(&format!("{lack}\n  {if_down}"))),
                (true, true) => {
                    let remedy = "correct the name, mend the plugin if it did not load, or set `enabled: false`";
                    let mut error = format!("{lack}\n  {remedy}");
                    if !self.app.absent_sources.is_empty() {
                        error += &format!("; {if_down}");
                    }
                    self.report.errors.push(self.about(&error));
                }
                (true, false) => self.warn(&format!("can never fire, since it {lack}")),
                (false, true) => self.report.alerts.push(self.about(&lack)),
                (false, false) => self.warn(&lack),
            }
        }
        (!found.is_empty()).then_some(found)
    }

    /// The names that a policy may use for the app's sources, or else for its tools.
    fn known_names(&self, of_sources: bool) -> impl Iterator<Item = &str> {
        self.app.tools.iter().flat_map(move |tool| match of_sources {
            true => vec![tool.source.as_str()],
            false => vec![tool.name.as_str(), tool.own_name.as_str()],
        })
    }

    fn warn(&mut self, message: &str) {
        self.report.warnings.push(self.about(message));
    }

    fn about(&self, message: &str) -> String {
        format!("{}: the policy `{}` {message}", self.place, self.definition.name)
    }
}

impl AbsentSource {
    /// Whether a name in a policy is plainly this source's, or that of one of its tools.
    fn is_named_by(&self, name: &str, is_app: bool) -> bool {
        let begins_with =
            |start: &str| !start.is_empty() && name.get(..start.len()).is_some_and(|own| is_alike(own, start));
        if is_app {
            return is_alike(name, &self.name);
        }
        let fixed_start = name.split_once('*').map(|(start, _)| start);
        let glob_covers_it = fixed_start.is_some_and(|start| self.prefix.starts_with(start));
        begins_with(&self.prefix) || begins_with(&format!("{}_", self.name)) || glob_covers_it
    }
}

fn is_named(tool: &KnownTool, name: &str) -> bool {
    let names = [&tool.name, &tool.own_name, &format!("{}_{}", tool.source, tool.own_name)];
    let is_glob = name.contains('*');
    let glob = is_glob.then(|| globset::Glob::new(name).ok()).flatten().map(|glob| glob.compile_matcher());
    names.iter().any(|own| is_alike(own, name) || glob.as_ref().is_some_and(|glob| glob.is_match(own)))
}

/// CUGA turns every name into a lower-case Python identifier.
fn is_alike(a: &str, b: &str) -> bool {
    let plain = |letter: char| if matches!(letter, '-' | '.' | ' ') { '_' } else { letter.to_ascii_lowercase() };
    a.chars().map(plain).eq(b.chars().map(plain))
}
