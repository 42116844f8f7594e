//! One tool: what it says of itself, its other names, and what runs it.

use std::sync::{Arc, OnceLock};

use serde_json::value::RawValue;
use serde_json::{Value, json};
use terret_core::envelope::Failure;
use terret_core::json;
use terret_core::tool::{Catalog, DELEGATE_TO, HARNESS, ToolSource, ToolSpec};

use super::builtin::Builtin;
use super::names;
use super::schema::Schemas;
use super::sketch::{Subject, sketch};

/// How much of its description may go to the shape of its result.
const RESULT_SKETCH: usize = 600;

/// A tool as an app has it.
pub struct Tool {
    /// For a tool from a catalog, this has only the names of its arguments. `spec()` has the rest.
    pub(crate) spec: ToolSpec,
    with_schemas: OnceLock<Box<ToolSpec>>,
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
        Self {
            spec,
            with_schemas: OnceLock::new(),
            wire_name: String::new(),
            script_name: String::new(),
            runner,
            schemas,
        }
    }

    /// Unique in an app. Unlike `spec`, it parses nothing.
    pub fn name(&self) -> &str {
        &self.spec.name
    }

    /// Unlike `spec`, it parses nothing.
    pub fn is_read_only(&self) -> bool {
        self.spec.is_read_only()
    }

    pub fn spec(&self) -> &ToolSpec {
        let Some(catalog) = self.catalog() else { return &self.spec };
        self.with_schemas.get_or_init(|| {
            let parse = |schema: Option<&RawValue>| json::parse_stored(schema?.get()).ok();
            let mut spec = Box::new(self.spec.clone());
            if let Some(schema) = parse(catalog.input_schema(self.own_name())) {
                spec.input_schema = schema;
            }
            spec.output_schema = parse(catalog.output_schema(self.own_name()));
            spec
        })
    }

    fn catalog(&self) -> Option<&dyn Catalog> {
        if let Runner::Source { source, .. } = &self.runner { source.catalog() } else { None }
    }

    pub(super) fn is_from_catalog(&self) -> bool {
        self.catalog().is_some()
    }

    /// About what it would take of a prompt, if it is from a catalog. A result's shape is shown in a shorter form.
    pub(super) fn catalog_bytes(&self) -> Option<usize> {
        let catalog = self.catalog()?;
        let bytes = |schema: Option<&RawValue>| schema.map_or(0, |schema| schema.get().len());
        let input = bytes(catalog.input_schema(self.own_name()));
        let output = bytes(catalog.output_schema(self.own_name()));
        Some(self.spec.description.len() + input + output / 3)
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
        self.with_schemas.take();
    }

    /// What is wrong with the tool's schemas, if anything.
    pub fn schema_error(&self) -> Option<String> {
        if self.is_from_catalog() { None } else { self.schemas.error(&self.spec) }
    }

    /// An API's parameter may have a name that Python or a provider forbids, and so come under another.
    pub(crate) fn restore_names(&self, arguments: &mut Value) {
        if self.is_from_catalog() {
            names::restore_arguments(arguments, &self.spec);
        }
    }

    pub(crate) fn check_arguments(&self, arguments: &Value) -> Result<(), Failure> {
        self.schemas.check_arguments(self.spec(), arguments)
    }

    pub(crate) fn check_result(&self, data: &Value) -> Result<(), Failure> {
        if self.is_from_catalog() { Ok(()) } else { self.schemas.check_result(&self.spec, data) }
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

    pub(crate) fn keeps_the_models_words(&self) -> bool {
        matches!(&self.runner, Runner::Source { source, .. } if source.keeps_the_models_words())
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
        let mut schema = self.spec().input_schema.clone();
        if let Some(keywords) = schema.as_object_mut() {
            keywords.shift_remove("$schema");
            keywords.entry("type").or_insert(json!("object"));
            keywords.entry("properties").or_insert(json!({}));
        }
        if self.specialist().is_some() {
            schema["properties"]["variables"]["type"] = json!("array");
        }
        let mut description = self.spec.description.clone();
        if self.is_from_catalog() {
            names::fit_arguments(&mut schema, &self.spec);
            // Providers have no place for a result's schema.
            if let Some(result) = &self.spec().output_schema {
                description += &format!("\nIt returns {}.", sketch(result, RESULT_SKETCH, Subject::Result));
            }
        }
        if self.script_name != self.wire_name {
            description += &format!(" (In Python: {})", self.script_name);
        }
        ToolSpec::new(&self.wire_name, description, schema)
    }
}
