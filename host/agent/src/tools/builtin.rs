//! The tools that the harness itself provides.

use serde_json::{Value, json};
use terret_core::tool::{RUN_PYTHON, ToolSpec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    RunPython,
    UpdatePlan,
    FindTools,
    /// The gate unwraps it into the call that it names.
    CallTool,
}

impl Builtin {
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
