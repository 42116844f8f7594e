//! Holds arguments and results to a tool's JSON Schemas, which are compiled at first use.

use std::sync::OnceLock;

use jsonschema::Validator;
use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::text::clip;
use terret_core::tool::ToolSpec;

type Compiled = OnceLock<Result<Validator, String>>;

#[derive(Default)]
pub(super) struct Schemas {
    input: Compiled,
    output: Compiled,
}

impl Schemas {
    pub(super) fn error(&self, spec: &ToolSpec) -> Option<String> {
        self.input(spec).err().or_else(|| self.output(spec)?.err()).map(|failure| failure.error)
    }

    pub(super) fn check_arguments(&self, spec: &ToolSpec, arguments: &Value) -> Result<(), Failure> {
        if !arguments.is_object() {
            return Err(Failure::new(code::BAD_INPUT, "The arguments must be a JSON object of named values."));
        }
        let Some(violations) = violations(self.input(spec)?, arguments) else { return Ok(()) };
        let names = spec.parameters().collect::<Vec<_>>().join(", ");
        let takes = if names.is_empty() { String::new() } else { format!(" Its arguments are: {names}.") };
        Err(Failure::new(code::BAD_INPUT, format!("{violations}.{takes}")))
    }

    pub(super) fn check_result(&self, spec: &ToolSpec, data: &Value) -> Result<(), Failure> {
        let Some(validator) = self.output(spec).transpose()? else { return Ok(()) };
        let Some(violations) = violations(validator, data) else { return Ok(()) };
        Err(Failure::new(code::BAD_OUTPUT, format!("The result breaks the tool's own schema: {violations}.")))
    }

    fn input(&self, spec: &ToolSpec) -> Result<&Validator, Failure> {
        compile(&self.input, &spec.input_schema, "input", &spec.name)
    }

    fn output(&self, spec: &ToolSpec) -> Option<Result<&Validator, Failure>> {
        Some(compile(&self.output, spec.output_schema.as_ref()?, "output", &spec.name))
    }
}

fn compile<'a>(cell: &'a Compiled, schema: &Value, which: &str, tool: &str) -> Result<&'a Validator, Failure> {
    let compiled = cell.get_or_init(|| jsonschema::validator_for(schema).map_err(|error| error.to_string()));
    compiled.as_ref().map_err(|error| {
        Failure::new(code::UNAVAILABLE, format!("The {which} schema of `{tool}` is not valid: {error}"))
    })
}

/// The first few ways in which a value breaks a schema, each with the field's name.
pub(crate) fn violations(validator: &Validator, value: &Value) -> Option<String> {
    if validator.is_valid(value) {
        return None;
    }
    let violations = validator.iter_errors(value).take(4).map(|error| {
        let violation = error.masked_with(clip(&error.instance().to_string(), 80).into_owned()).to_string();
        match error.instance_path().as_str().strip_prefix('/') {
            Some(field) => format!("`{}`: {violation}", field.replace('/', ".")),
            None => violation,
        }
    });
    Some(violations.collect::<Vec<_>>().join("; "))
}
