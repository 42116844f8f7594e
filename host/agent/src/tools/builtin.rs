//! The tools that the harness itself provides.

use serde_json::{Value, json};
use terret_core::tool::{RUN_PYTHON, ToolSpec};

pub(super) const ASK_USER: &str = "ask_user";
pub(crate) const LOAD_SKILL: &str = "load_skill";
/// Past this many, tools or skills are searched for instead of offered.
pub(super) const MOST_OFFERED: usize = 40;
pub(super) const MOST_FOUND: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    RunPython,
    UpdatePlan,
    FindTools,
    FindSkills,
    LoadSkill,
    ReadSkillFile,
    AskUser,
    /// The gate unwraps it into the call that it names.
    CallTool,
}

impl Builtin {
    /// The model asked for this in order to read it.
    pub(crate) fn is_never_cut(self) -> bool {
        matches!(self, Self::FindTools | Self::FindSkills | Self::LoadSkill | Self::ReadSkillFile | Self::AskUser)
    }

    pub(super) fn spec(self) -> ToolSpec {
        let object = |properties: Value, required: &str| {
            json!({
                "type": "object",
                "properties": properties,
                "required": [required],
            })
        };
        let text = json!({"type": "string"});
        match self {
            Self::RunPython => ToolSpec::new(
                RUN_PYTHON,
                include_str!("../prompts/run_python.txt").trim(),
                object(json!({"code": text}), "code"),
            ),
            Self::UpdatePlan => ToolSpec::new(
                "update_plan",
                "Sets your whole plan, for a task of many steps. Start each finished step with [x].",
                object(json!({"steps": {"type": "array", "items": text, "maxItems": 50}}), "steps"),
            )
            .read_only(),
            Self::FindTools => ToolSpec::new(
                "find_tools",
                "You have many more tools. This finds the best ten for a need, with their schemas.",
                object(json!({"query": text}), "query"),
            )
            .read_only(),
            Self::FindSkills => ToolSpec::new(
                "find_skills",
                "Finds the best skills for a need.",
                object(json!({"query": text}), "query"),
            )
            .read_only(),
            Self::LoadSkill => {
                ToolSpec::new(LOAD_SKILL, "Gives a skill's instructions.", object(json!({"name": text}), "name"))
                    .read_only()
            }
            Self::ReadSkillFile => {
                let schema =
                    json!({"type": "object", "properties": {"name": text, "path": text}, "required": ["name", "path"]});
                ToolSpec::new("read_skill_file", "Reads a file of a skill. Its scripts cannot be run.", schema)
                    .read_only()
            }
            Self::AskUser => {
                let question = json!({"type": "string", "minLength": 1});
                let choices = json!({"type": ["array", "null"], "items": text, "maxItems": 50});
                let schema = object(json!({"question": question, "choices": choices}), "question");
                let mut spec = ToolSpec::new(ASK_USER, include_str!("../prompts/ask_user.txt").trim(), schema);
                spec.output_schema = Some(text);
                spec.read_only()
            }
            Self::CallTool => ToolSpec::new(
                "call_tool",
                "Calls a tool that find_tools gave you.",
                object(json!({"name": text, "arguments": {"type": "object"}}), "name"),
            ),
        }
    }
}

/// Models that were trained on other harnesses write each step of a plan as an object.
pub(crate) fn flatten_steps(arguments: &mut Value) {
    let steps = arguments.get_mut("steps").and_then(Value::as_array_mut).into_iter().flatten();
    for step in steps.filter(|step| step.is_object()) {
        let done = step["done"] == true || matches!(step["status"].as_str(), Some("done" | "completed"));
        if let Some(text) =
            ["text", "step", "title", "content", "description"].iter().find_map(|key| step[key].as_str())
        {
            *step = format!("{}{text}", if done { "[x] " } else { "" }).into();
        }
    }
}
