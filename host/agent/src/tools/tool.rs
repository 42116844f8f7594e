//! One tool: what it says of itself, its other names, and what runs it.

use std::sync::Arc;

use serde_json::{Value, json};
use terret_core::envelope::Failure;
use terret_core::tool::{DELEGATE_TO, HARNESS, ToolSource, ToolSpec};

use super::builtin::Builtin;
use super::schema::Schemas;

/// A tool as an app has it.
pub struct Tool {
    pub(crate) spec: ToolSpec,
    /// Its name in requests to a provider.
    pub(crate) wire_name: String,
    /// Its name in Python.
    pub(crate) script_name: String,
    pub(crate) runner: Runner,
    schemas: Schemas,
}

#[derive(Clone)]
pub(crate) enum Runner {
    /// A source, which may know the tool by another name than the app does.
    Source {
        source: Arc<dyn ToolSource>,
        name: String,
    },
    Specialist(String),
    Builtin(Builtin),
}

impl Tool {
    /// Each of a source's tools, under the name that `rename` makes of the source's own.
    pub fn all_of(source: &Arc<dyn ToolSource>, rename: impl Fn(&str) -> String) -> Vec<Self> {
        let tool = |own: &ToolSpec| {
            let mut spec = own.clone();
            spec.name = rename(&own.name);
            Self::run_by(Runner::Source { source: source.clone(), name: own.name.clone() }, spec)
        };
        source.tools().iter().map(tool).collect()
    }

    /// The tool that gives a specialist a task.
    pub fn delegating(agent: &str, description: &str) -> Self {
        // A script may give values in place of names.
        let fields = json!({
            "task": {"type": "string"},
            "variables": {"type": ["array", "object"], "items": {"type": "string"}},
        });
        let schema = json!({"type": "object", "properties": fields, "required": ["task"]});
        Self::run_by(
            Runner::Specialist(agent.into()),
            ToolSpec::new(format!("{DELEGATE_TO}{agent}"), description, schema),
        )
    }

    /// The same tool, for another agent.
    pub fn share(&self) -> Self {
        Self::run_by(self.runner.clone(), self.spec.clone())
    }

    /// The specialist that it delegates to.
    pub fn specialist(&self) -> Option<&str> {
        if let Runner::Specialist(agent) = &self.runner { Some(agent) } else { None }
    }

    pub(super) fn run_by(runner: Runner, spec: ToolSpec) -> Self {
        let schemas = Schemas::new(matches!(&runner, Runner::Source { source, .. } if source.checks_arguments()));
        Self { spec, wire_name: String::new(), script_name: String::new(), runner, schemas }
    }

    pub fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    /// The name of the plugin or server that it comes from.
    pub fn source(&self) -> &str {
        match &self.runner {
            Runner::Source { source, .. } => source.name(),
            Runner::Specialist(_) | Runner::Builtin(_) => HARNESS,
        }
    }

    /// Its source's own name for it.
    pub fn own_name(&self) -> &str {
        if let Runner::Source { name, .. } = &self.runner { name } else { &self.spec.name }
    }

    /// Adds to its description.
    pub fn guide(&mut self, text: &str, prepend: bool) {
        let parts = [self.spec.description.as_str(), text.trim()];
        self.spec.description = if prepend { [parts[1], parts[0]] } else { parts }.join("\n\n");
    }

    /// What is wrong with the tool's schemas, if anything.
    pub fn schema_error(&self) -> Option<String> {
        self.schemas.error(&self.spec)
    }

    pub(crate) fn check_arguments(&self, arguments: &Value) -> Result<(), Failure> {
        self.schemas.check_arguments(&self.spec, arguments)
    }

    pub(crate) fn check_result(&self, data: &Value) -> Result<(), Failure> {
        self.schemas.check_result(&self.spec, data)
    }

    pub(crate) fn digest(&self) -> Option<&str> {
        if let Runner::Source { source, .. } = &self.runner { source.digest() } else { None }
    }

    pub(crate) fn builtin(&self) -> Option<Builtin> {
        if let Runner::Builtin(builtin) = self.runner { Some(builtin) } else { None }
    }

    pub(crate) fn gives_passages(&self) -> bool {
        matches!(&self.runner, Runner::Source { source, name } if source.gives_passages(name))
    }

    /// The model asked for its result in order to read it.
    pub(crate) fn is_never_cut(&self) -> bool {
        self.gives_passages() || self.builtin().is_some_and(Builtin::is_never_cut)
    }

    /// Whether it comes with Terret, as the search of documents does. It then says nothing of the app's own tools.
    pub(crate) fn comes_with_terret(&self) -> bool {
        self.specialist().is_none() && self.source() == HARNESS
    }

    /// As a model is offered it.
    pub(super) fn offer(&self) -> ToolSpec {
        let mut schema = self.spec.input_schema.clone();
        if let Some(keywords) = schema.as_object_mut() {
            keywords.shift_remove("$schema");
            keywords.entry("type").or_insert(json!("object"));
            keywords.entry("properties").or_insert(json!({}));
        }
        if self.specialist().is_some() {
            schema["properties"]["variables"]["type"] = json!("array");
        }
        let mut description = self.spec.description.clone();
        if self.script_name != self.wire_name {
            description += &format!(" (In Python: {})", self.script_name);
        }
        ToolSpec::new(&self.wire_name, description, schema)
    }
}
