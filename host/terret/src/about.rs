//! What an app says of itself to those who use it over HTTP. It holds no variable's or secret's value.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};
use terret_agent::Agent;
use terret_core::policy::Rule;
use terret_core::skill::Skill;

use crate::Problem;
use crate::app::config::Config;

pub(crate) fn describe(
    config: &Config,
    agent: &Agent,
    plugins: &[String],
    skills: &[Arc<Skill>],
    problems: &[Problem],
) -> Value {
    let agents = agent
        .toolbox()
        .listed()
        .filter_map(|tool| Some(json!({"name": tool.specialist()?, "description": tool.spec().description})));
    let (skills, mut seen) =
        (skills.iter().map(|skill| json!({"name": skill.name, "description": skill.description})), BTreeSet::new());
    let tools = agent.every_tool().into_iter().filter(|tool| seen.insert(&tool.spec().name)).map(|tool| {
        let mut described = json!(tool.spec());
        described["source"] = tool.source().into();
        described
    });
    let plugins = plugins.iter().map(|name| {
        let grants = config.plugins.get(name).cloned().unwrap_or_default().describe();
        json!({"name": name, "grants": grants})
    });
    let policies = agent.policies().all.iter().map(|policy| {
        let tools = match &policy.rule {
            Rule::Guide { tools, .. } | Rule::Approval { tools, .. } | Rule::Custom { tools: Some(tools), .. } => {
                json!(tools)
            }
            _ => json!([]),
        };
        json!({"name": policy.name, "type": policy.rule.kind(), "tools": tools})
    });
    json!({
        "name": config.settings().name,
        "description": config.description,
        "examples": config.examples,
        "mode": config.mode,
        "tools": Value::from_iter(tools),
        "plugins": Value::from_iter(plugins),
        "policies": Value::from_iter(policies),
        "agents": Value::from_iter(agents),
        "skills": Value::from_iter(skills),
        "problems": Value::from_iter(problems.iter().filter_map(|problem| problem.message.lines().next())),
    })
}
