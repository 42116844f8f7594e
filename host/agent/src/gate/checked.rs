//! The gate's first stages: resolve, coerce and validate.

use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::ids::CallId;
use terret_core::json;

use super::coerce::coerce;
use crate::tools::builtin::{Builtin, flatten_steps};
use crate::tools::{Tool, Toolbox};

/// A call whose tool has been looked up and whose arguments have been checked.
pub(crate) struct Checked<'a> {
    pub(super) id: CallId,
    pub(super) name: String,
    pub(super) arguments: Value,
    /// The tool that it means, if there is one.
    pub(crate) tool: Option<&'a Tool>,
    /// Why it cannot run.
    failure: Option<Failure>,
}

impl<'a> Checked<'a> {
    pub(crate) fn new(id: CallId, name: &str, arguments: &str, toolbox: &'a Toolbox) -> Self {
        let mut checked = Self::of(id, name, arguments, toolbox);
        while checked.runnable().is_ok_and(|tool| tool.builtin() == Some(Builtin::CallTool)) {
            let inner = checked.arguments;
            checked = Self::of(checked.id, &json::to_text(&inner["name"]), &inner["arguments"].to_string(), toolbox);
        }
        if checked.script().is_some() && checked.id.parent().is_some() {
            checked.failure = Some(Failure::new(code::BAD_INPUT, "A script cannot start another."));
        }
        checked
    }

    fn of(id: CallId, name: &str, arguments: &str, toolbox: &'a Toolbox) -> Self {
        let resolved = toolbox.resolve(name);
        let tool = resolved.as_ref().ok().copied();
        let (mut arguments, malformed) = match json::unwrap_arguments(arguments) {
            Ok(arguments) => (arguments, None),
            Err(error) => {
                let failure =
                    Failure::new(code::BAD_INPUT, format!("The arguments must be a JSON object, but this {error}."));
                (arguments.into(), Some(failure))
            }
        };
        let failure = resolved.err().or(malformed).or_else(|| {
            let tool = tool?;
            tool.restore_names(&mut arguments);
            coerce(&mut arguments, &tool.spec().input_schema);
            if tool.builtin() == Some(Builtin::UpdatePlan) {
                flatten_steps(&mut arguments);
            }
            tool.check_arguments(&arguments).err()
        });
        Self { id, name: tool.map_or(name, |tool| &tool.spec.name).to_owned(), arguments, tool, failure }
    }

    /// Arguments that a person or a policy has put in place of a call's, held to the same rules.
    pub(crate) fn edit(tool: &Tool, mut arguments: Value) -> Result<Value, Failure> {
        coerce(&mut arguments, &tool.spec().input_schema);
        tool.check_arguments(&arguments).map(|()| arguments)
    }

    /// The tool to run, or why the call cannot run.
    pub(super) fn runnable(&self) -> Result<&'a Tool, Failure> {
        let unknown = || Failure::new(code::UNKNOWN_TOOL, "There is no such tool.");
        self.failure.clone().map_or_else(|| self.tool.ok_or_else(unknown), Err)
    }

    /// Its code, if it is a script.
    pub(crate) fn script(&self) -> Option<&str> {
        self.arguments["code"].as_str().filter(|_| self.tool.and_then(Tool::builtin) == Some(Builtin::RunPython))
    }

    pub(super) fn can_run_side_by_side(&self) -> bool {
        self.runnable().map_or(true, |tool| tool.spec.is_read_only() || tool.specialist().is_some())
    }

    /// Of a script, whether it mentions a tool that may.
    pub(crate) fn may_change_things(&self, toolbox: &Toolbox) -> bool {
        match self.script() {
            Some(code) => toolbox.named_in(code).any(|tool| !tool.spec.is_read_only()),
            None => self.runnable().is_ok_and(|tool| !tool.spec.is_read_only()),
        }
    }
}
