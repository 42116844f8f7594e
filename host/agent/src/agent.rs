//! An agent as its app describes it. Its tools, policies and interpreter are handles that only effects use.

use std::collections::BTreeMap;
use std::sync::Arc;

use terret_core::policy::{Policies, Policy, Stage};
use terret_core::recall::Recall;
use terret_core::remote::RemoteAgent;
use terret_core::script::Interpreter;
use terret_core::search::Search;
use terret_core::skill::Skill;

use crate::prompts;
use crate::settings::Settings;
use crate::tools::{Tool, Toolbox};
use crate::values::{PromptBudget, short_hash};

/// What an agent is made of.
pub struct AgentParts {
    pub settings: Settings,
    pub toolbox: Toolbox,
    pub policies: Policies,
    pub interpreter: Arc<dyn Interpreter>,
    /// Makes an index of some texts.
    pub index: Box<dyn Fn(Vec<String>) -> Box<dyn Search> + Send + Sync>,
    pub memory: Option<Box<dyn Recall>>,
    pub specialists: BTreeMap<String, Specialist<AgentParts>>,
}

/// Whom an agent can delegate to.
pub enum Specialist<T> {
    Local(T),
    Remote(Arc<dyn RemoteAgent>),
}

pub struct Agent {
    pub(crate) settings: Settings,
    pub(crate) toolbox: Toolbox,
    pub(crate) system_prompt: Arc<str>,
    pub(crate) policies: Policies,
    /// A hash of them all. It is empty where there are none.
    pub(crate) policies_version: String,
    pub(crate) interpreter: Arc<dyn Interpreter>,
    pub(crate) tool_search: Box<dyn Search>,
    pub(crate) skill_search: Box<dyn Search>,
    pub(crate) memory: Option<Box<dyn Recall>>,
    pub(crate) specialists: BTreeMap<String, Specialist<Agent>>,
}

impl Agent {
    pub fn new(parts: AgentParts) -> Self {
        let AgentParts { settings, toolbox, policies, interpreter, index, memory, specialists } = parts;
        let specialists = specialists.into_iter().map(|(name, specialist)| match specialist {
            Specialist::Local(parts) => (name, Specialist::Local(Self::new(parts))),
            Specialist::Remote(remote) => (name, Specialist::Remote(remote)),
        });
        let has_tools = toolbox.listed().next().is_some();
        let skills = toolbox.skills.introduction();
        Self {
            system_prompt: prompts::system(&settings.instructions, has_tools, skills.as_deref()).into(),
            tool_search: index(toolbox.documents()),
            skill_search: index(toolbox.skills.documents()),
            specialists: specialists.collect(),
            policies_version: version_of(&policies),
            settings,
            toolbox,
            policies,
            interpreter,
            memory,
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn skills(&self) -> &[Arc<Skill>] {
        self.toolbox.skills.all()
    }

    pub fn local_specialists(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.specialists.keys().filter_map(|name| Some((name.as_str(), self.local_specialist(name)?)))
    }

    /// Whether it, or a specialist under it, has one of this name on another host.
    pub fn is_remote_specialist(&self, name: &str) -> bool {
        matches!(self.specialists.get(name), Some(Specialist::Remote(_)))
            || self.local_specialists().any(|(_, agent)| agent.is_remote_specialist(name))
    }

    pub fn policies(&self) -> &Policies {
        &self.policies
    }

    pub fn toolbox(&self) -> &Toolbox {
        &self.toolbox
    }

    /// Its own tools, and those of every specialist under it.
    pub fn every_tool(&self) -> Vec<&Tool> {
        self.toolbox.listed().chain(self.local_specialists().flat_map(|(_, agent)| agent.every_tool())).collect()
    }

    /// Whether it, or a specialist under it, may ask its user.
    pub fn may_ask(&self) -> bool {
        self.toolbox.has_ask_user() || self.local_specialists().any(|(_, agent)| agent.may_ask())
    }

    pub(crate) fn variable_budget(&self) -> PromptBudget {
        PromptBudget::in_prompt(self.settings.limits.inline_result, 0)
    }

    pub(crate) fn local_specialist(&self, name: &str) -> Option<&Self> {
        match self.specialists.get(name)? {
            Specialist::Local(agent) => Some(agent),
            Specialist::Remote(_) => None,
        }
    }

    /// Whether a policy may change the call in a run that is only that call. Its task, if it delegates, is a request.
    pub(crate) fn may_change_direct_calls(&self) -> bool {
        let may_change_task = !self.specialists.is_empty() && self.custom_policies(Stage::Input).next().is_some();
        may_change_task || self.custom_policies(Stage::ToolCall).next().is_some()
    }

    /// The custom policies that are asked at a stage, whether or not their triggers fire.
    pub(crate) fn custom_policies(&self, stage: Stage) -> impl Iterator<Item = &Policy> {
        self.policies.all.iter().filter(move |policy| policy.is_custom_at(stage))
    }
}

fn version_of(policies: &Policies) -> String {
    let all: Vec<_> = policies.all.iter().map(|policy| format!("{} {}", policy.key, policy.fingerprint)).collect();
    if all.is_empty() { String::new() } else { short_hash(&all.join("\n")) }
}
