//! An agent's tools, under every name that a caller may use for them.

mod names;
mod schema;

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;
use terret_core::envelope::{Failure, code};
use terret_core::text::{clip, nearest};
use terret_core::tool::{ToolSource, ToolSpec};

pub(crate) use names::fit_for_providers;
use schema::Schemas;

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

pub(crate) enum Runner {
    /// A source, which may know the tool by another name than the app does.
    Source { source: Arc<dyn ToolSource>, name: String },
}

impl Tool {
    /// A tool of `source`, which the app calls `name`.
    pub fn new(name: String, mut spec: ToolSpec, source: Arc<dyn ToolSource>) -> Self {
        let runner = Runner::Source { source, name: std::mem::replace(&mut spec.name, name) };
        Self { spec, wire_name: String::new(), script_name: String::new(), runner, schemas: Schemas::default() }
    }

    pub fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    /// The name of the plugin or server that it comes from.
    pub fn source(&self) -> &str {
        match &self.runner {
            Runner::Source { source, .. } => source.name(),
        }
    }

    /// As a model is offered it.
    fn offer(&self) -> ToolSpec {
        let mut schema = self.spec.input_schema.clone();
        if let Some(keywords) = schema.as_object_mut() {
            keywords.shift_remove("$schema");
            keywords.entry("type").or_insert(json!("object"));
            keywords.entry("properties").or_insert(json!({}));
        }
        ToolSpec::new(&self.wire_name, &self.spec.description, schema)
    }
}

/// All of an agent's tools.
pub struct Toolbox {
    tools: Vec<Tool>,
    by_name: HashMap<String, usize>,
    offered: Arc<[ToolSpec]>,
}

impl Toolbox {
    /// Fails with a message for each name that two tools have.
    pub fn new(mut tools: Vec<Tool>) -> Result<Self, Vec<String>> {
        let (mut by_name, mut clashes) = (HashMap::new(), Vec::new());
        for (place, tool) in tools.iter().enumerate() {
            if let Some(earlier) = by_name.insert(tool.spec.name.clone(), place) {
                let (name, first, second) = (&tool.spec.name, tools[earlier].source(), tool.source());
                clashes.push(format!(
                    "`{first}` and `{second}` both have a tool named `{name}`\n  to tell them apart, add to agent.toml:\n    \
                     [plugins.{second}]\n    prefix = \"{second}_\""
                ));
            }
        }
        if !clashes.is_empty() {
            return Err(clashes);
        }
        for (place, tool) in tools.iter_mut().enumerate() {
            tool.wire_name = names::claim(&tool.spec.name, fit_for_providers, place, &mut by_name);
            tool.script_name = names::claim(&tool.spec.name, names::fit_for_python, place, &mut by_name);
        }
        Ok(Self { offered: tools.iter().map(Tool::offer).collect(), tools, by_name })
    }

    /// The app's own tools.
    pub fn listed(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter()
    }

    pub(crate) fn offered(&self) -> Arc<[ToolSpec]> {
        self.offered.clone()
    }

    pub(crate) fn resolve(&self, name: &str) -> Result<&Tool, Failure> {
        let found = self.by_name.get(name).or_else(|| self.by_name.get(names::without_model_noise(name)));
        found.map(|&place| &self.tools[place]).ok_or_else(|| {
            let hint = match nearest(name, self.tools.iter().map(|tool| tool.wire_name.as_str())) {
                Some(known) => format!("Did you mean `{known}`?"),
                None => "This agent has no tools.".into(),
            };
            Failure::new(code::UNKNOWN_TOOL, format!("There is no tool named `{}`. {hint}", clip(name, 100)))
        })
    }
}
