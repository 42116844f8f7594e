//! Describes a loaded app for `GET /v1/app`.

use std::sync::Arc;

use terret_agent::{Agent, Tool};
use terret_core::about::{About, AboutPlugin, AboutPolicy, Described};
use terret_core::json::to_text;
use terret_core::policy::{Policy, Rule};
use terret_core::skill::Skill;

use crate::Problem;
use crate::app::config::Config;

pub(crate) fn describe(
    config: &Config,
    agent: &Agent,
    plugins: &[String],
    skills: &[Arc<Skill>],
    problems: &[Problem],
) -> About {
    let plugin = |name: &String| AboutPlugin {
        name: name.clone(),
        grants: config.plugins.get(name).cloned().unwrap_or_default().describe(),
    };
    let specialist =
        |tool: &Tool| Some(Described { name: tool.specialist()?.into(), description: tool.spec().description.clone() });
    let skill = |skill: &Arc<Skill>| Described { name: skill.name.clone(), description: skill.description.clone() };
    About {
        name: config.settings().name,
        description: config.description.clone(),
        examples: config.examples.clone(),
        mode: to_text(&serde_json::json!(config.mode)),
        plugins: plugins.iter().map(plugin).collect(),
        policies: agent.policies().all.iter().map(policy).collect(),
        agents: agent.toolbox().listed().filter_map(specialist).collect(),
        skills: skills.iter().map(skill).collect(),
        memory: config.memory.is_some(),
        reminders: config.reminders,
        problems: problems.iter().filter_map(|problem| problem.message.lines().next()).map(String::from).collect(),
    }
}

fn policy(policy: &Policy) -> AboutPolicy {
    let tools = match &policy.rule {
        Rule::Guide { tools, .. } | Rule::Approval { tools, .. } | Rule::Custom { tools: Some(tools), .. } => {
            tools.iter().cloned().collect()
        }
        _ => Vec::new(),
    };
    AboutPolicy { name: policy.name.clone(), kind: policy.rule.kind(), tools }
}
