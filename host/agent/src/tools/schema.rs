//! Holds arguments and results to a tool's JSON Schemas, which are compiled at first use.

use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::schema::{change_all, referent};
use terret_core::text::clip;
use terret_core::tool::ToolSpec;

type Compiled = OnceLock<Result<Validator, String>>;

/// Bounds the compiling that a schema full of faults can cause.
const MOST_FAULTS: usize = 32;

#[derive(Default)]
pub(super) struct Schemas {
    input: Compiled,
    output: Compiled,
    /// A rule for the arguments that cannot be read is passed over, and the rest still hold.
    is_lenient: bool,
}

impl Schemas {
    pub(super) fn new(is_lenient: bool) -> Self {
        Self { is_lenient, ..Self::default() }
    }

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
        if self.is_lenient {
            self.input.get_or_init(|| compile_what_can_be_read(spec.input_schema.clone()));
        }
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

fn compile_what_can_be_read(mut schema: Value) -> Result<Validator, String> {
    for faults in 0..MOST_FAULTS {
        let place = match jsonschema::validator_for(&schema) {
            Ok(validator) => return Ok(validator),
            Err(error) => error.instance_path().as_str().to_owned(),
        };
        // So many faults are one habit of whatever wrote the schema.
        if let Some((_, habit)) = place.rsplit_once('/').filter(|_| faults == MOST_FAULTS / 2) {
            change_all(&mut schema, &mut |keywords| drop(keywords.shift_remove(habit)));
        } else if !remove_keyword(&mut schema, &place) && !remove_references(&mut schema) {
            break;
        }
    }
    jsonschema::validator_for(&Value::Bool(true)).map_err(|error| error.to_string())
}

/// Removes the keyword at a JSON pointer, or the one whose list that points into.
fn remove_keyword(schema: &mut Value, mut pointer: &str) -> bool {
    while let Some((holder, key)) = pointer.rsplit_once('/') {
        if let Some(Value::Object(keywords)) = schema.pointer_mut(holder) {
            return keywords.shift_remove(&key.replace("~1", "/").replace("~0", "~")).is_some();
        }
        pointer = holder;
    }
    false
}

/// The error for a reference that leads nowhere does not say where the reference is.
fn remove_references(schema: &mut Value) -> bool {
    let whole = schema.clone();
    change_all(schema, &mut |keywords| {
        keywords.retain(|keyword, value| keyword != "$ref" || referent(value, &whole).is_some());
    });
    *schema != whole
}

/// The first few ways in which a value breaks a schema, each with the field's name.
pub(crate) fn violations(validator: &Validator, value: &Value) -> Option<String> {
    if validator.is_valid(value) {
        return None;
    }
    let violations = Vec::from_iter(validator.iter_errors(value).take(4).map(|error| explain(&error)));
    Some(violations.join("; "))
}

fn explain(error: &ValidationError<'_>) -> String {
    // That a value fits no branch says little. What the nearest branch of its own type lacks says more.
    if let ValidationErrorKind::AnyOf { context: branches } = error.kind() {
        let is_of_another_type = |fault: &ValidationError<'_>| {
            matches!(fault.kind(), ValidationErrorKind::Type { .. }) && fault.instance_path() == error.instance_path()
        };
        let plausible = branches.iter().filter(|faults| !faults.iter().any(is_of_another_type));
        if let Some(fault) = plausible.min_by_key(|faults| faults.len()).and_then(|faults| faults.first()) {
            return explain(fault);
        }
    }
    let violation = error.masked_with(clip(&error.instance().to_string(), 80).into_owned()).to_string();
    match error.instance_path().as_str().strip_prefix('/') {
        Some(field) => format!("`{}`: {violation}", field.replace('/', ".")),
        None => violation,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_that_fits_no_branch_is_told_what_the_nearest_one_lacks() {
        let branches = json!([{"type": "null"}, {"required": ["iban", "bic"]}, {"required": ["card", "cvc"]}]);
        let validator = jsonschema::validator_for(&json!({"properties": {"pay": {"anyOf": branches}}})).unwrap();
        let told = violations(&validator, &json!({"pay": {"card": "1"}}));
        assert_eq!(told.unwrap(), r#"`pay`: "cvc" is a required property"#);
    }

    #[test]
    fn a_rule_that_cannot_be_read_is_passed_over_and_the_rest_hold() {
        let faults = [
            json!({"pattern": "(?#note)[z-a]"}),
            json!({"minLength": "3"}),
            json!({"$ref": "#/$defs/gone"}),
            json!({"required": ["a", 1]}),
            json!({"anyOf": [{"enum": "red"}]}),
            json!({"patternProperties": {"(": {}}}),
            json!({"allOf": vec![json!({"minLength": "3"}); 100]}),
        ];
        for fault in faults {
            let spec = ToolSpec::new("t", "", json!({"properties": {"a/b": fault, "n": {"type": "integer"}}}));
            assert!(Schemas::new(false).error(&spec).is_some(), "{fault}");
            let schemas = Schemas::new(true);
            assert!(schemas.check_arguments(&spec, &json!({"a/b": "x", "n": 1})).is_ok(), "{fault}");
            assert!(schemas.check_arguments(&spec, &json!({"n": "x"})).is_err(), "{fault}");
        }
    }
}
