//! Holds arguments and results to a tool's JSON Schemas, which are compiled at first use.

use std::sync::OnceLock;

use jsonschema::Validator;
use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::text::clip;

use super::Tool;

#[derive(Default)]
pub(super) struct Schemas {
    input: OnceLock<Result<Validator, String>>,
    output: OnceLock<Result<Validator, String>>,
}

impl Tool {
    /// What is wrong with the tool's schemas, if anything.
    pub fn schema_fault(&self) -> Option<String> {
        self.input_validator().err().or_else(|| self.output_validator()?.err()).map(|failure| failure.error)
    }

    pub(crate) fn check_arguments(&self, arguments: &Value) -> Result<(), Failure> {
        if !arguments.is_object() {
            return Err(Failure::new(code::BAD_INPUT, "The arguments must be a JSON object of named values."));
        }
        let Some(faults) = faults(self.input_validator()?, arguments) else { return Ok(()) };
        let names = self.spec.parameters().collect::<Vec<_>>().join(", ");
        let takes = if names.is_empty() { String::new() } else { format!(" Its arguments are: {names}.") };
        Err(Failure::new(code::BAD_INPUT, format!("{faults}.{takes}")))
    }

    pub(crate) fn check_result(&self, data: &Value) -> Result<(), Failure> {
        match self.output_validator().transpose()?.and_then(|validator| faults(validator, data)) {
            Some(faults) => {
                Err(Failure::new(code::BAD_OUTPUT, format!("The result breaks the tool's own schema: {faults}.")))
            }
            None => Ok(()),
        }
    }

    fn input_validator(&self) -> Result<&Validator, Failure> {
        self.compiled(&self.schemas.input, &self.spec.input_schema, "input")
    }

    fn output_validator(&self) -> Option<Result<&Validator, Failure>> {
        Some(self.compiled(&self.schemas.output, self.spec.output_schema.as_ref()?, "output"))
    }

    fn compiled<'a>(
        &self,
        cell: &'a OnceLock<Result<Validator, String>>,
        schema: &Value,
        which: &str,
    ) -> Result<&'a Validator, Failure> {
        let compiled = cell.get_or_init(|| jsonschema::validator_for(schema).map_err(|error| error.to_string()));
        compiled.as_ref().map_err(|error| {
            Failure::new(code::UNAVAILABLE, format!("The {which} schema of `{}` is not valid: {error}", self.spec.name))
        })
    }
}

/// The first few ways in which a value breaks a schema, each with the field's name.
pub(crate) fn faults(validator: &Validator, value: &Value) -> Option<String> {
    if validator.is_valid(value) {
        return None;
    }
    let faults = validator.iter_errors(value).take(4).map(|error| {
        let fault = error.masked_with(clip(&error.instance().to_string(), 80).into_owned()).to_string();
        match error.instance_path().as_str().strip_prefix('/') {
            Some(field) => format!("`{}`: {fault}", field.replace('/', ".")),
            None => fault,
        }
    });
    Some(faults.collect::<Vec<_>>().join("; "))
}
