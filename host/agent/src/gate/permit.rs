//! Leave to run a tool. Nothing outside the gate can make one, and no tool runs without one.

use serde_json::Value;
use terret_core::tool::ToolSource;

/// Covers exactly these arguments, which the call's policies have passed.
pub struct Permit<'a> {
    source: &'a dyn ToolSource,
    tool: &'a str,
    arguments: Value,
}

impl<'a> Permit<'a> {
    pub(super) fn new(source: &'a dyn ToolSource, tool: &'a str, arguments: Value) -> Self {
        Self { source, tool, arguments }
    }

    /// The source, its own name for the tool, and the arguments.
    pub fn open(self) -> (&'a dyn ToolSource, &'a str, Value) {
        (self.source, self.tool, self.arguments)
    }
}
