//! Writes a tool as a Python function, with its schemas as type hints.

use serde_json::Value;
use terret_core::tool::ToolSpec;

use crate::wire::schema::{portable, without_references};

/// Past this depth a hint says only `dict` or `list`.
const DEPTH: usize = 4;
/// The interpreter's `all_pages` follows these parameters, which are here without case or underscores.
const PAGE_PARAMETERS: &str = "page pagenumber pagenum offset skip startat \
    cursor pagetoken nexttoken nextpagetoken continuationtoken startcursor startingafter";

pub(super) fn definition(tool: &ToolSpec) -> String {
    let schema = portable(&tool.input_schema);
    let is_required = |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&name.into()));
    let fields: Vec<_> = schema["properties"].as_object().into_iter().flatten().collect();
    let mut parameters = Vec::new();
    let mut notes = vec![tool.description.trim().to_owned()];
    for (name, field) in &fields {
        let hint = hint(field, DEPTH);
        let written = match field.get("default") {
            _ if is_required(name) => format!("{name}: {hint}"),
            default => {
                format!("{name}: {} = {}", hint.trim_end_matches(" | None"), literal(default.unwrap_or(&Value::Null)))
            }
        };
        if is_identifier(name) {
            parameters.push(written);
        } else {
            notes.push(format!("It also takes **{{{}: {hint}}}.", literal(&name.as_str().into())));
        }
        describe(name, field, DEPTH, &mut notes);
    }
    let gives_text = tool.output_schema.as_ref().is_some_and(|schema| schema["type"] == "string");
    if !gives_text && fields.iter().any(|(name, _)| is_page_parameter(name)) {
        let whole = format!("all_pages({}({}))", tool.name, Vec::from_iter(tool.required()).join(", "));
        notes.push(format!("It returns one page. Use {whole} for a list of all the items."));
    }
    let returns = tool.output_schema.as_ref().map(|schema| hint(&without_references(schema), DEPTH));
    let returns = returns.filter(|hint| hint != "Any").map(|hint| format!(" -> {hint}")).unwrap_or_default();
    let docstring = notes.join("\n").trim().replace('\n', "\n    ").replace("\"\"\"", "'''");
    format!("def {}({}){returns}:\n    \"\"\"{docstring}\"\"\"", tool.name, parameters.join(", "))
}

/// The Python that makes a call, and prints its result.
pub(super) fn call(tool: &str, arguments: &Value) -> String {
    let named = arguments.as_object().into_iter().flatten().map(|(name, value)| match is_identifier(name) {
        true => format!("{name}={}", literal(value)),
        false => format!("**{{{}: {}}}", literal(&name.as_str().into()), literal(value)),
    });
    format!("print({}({}))", tool.replace('-', "_"), named.collect::<Vec<_>>().join(", "))
}

fn is_page_parameter(name: &str) -> bool {
    let plain = name.to_lowercase().replace(['_', '-'], "");
    PAGE_PARAMETERS.split_whitespace().any(|known| known == plain)
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric())
        && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        && !terret_core::tool::is_python_keyword(name)
}

/// Adds a line for the field if it has a description or a format, and for each such field inside it.
fn describe(path: &str, schema: &Value, depth: usize, notes: &mut Vec<String>) {
    let format = schema["format"].as_str().filter(|_| schema["type"] == "string").map(|format| format!("({format})"));
    let words: Vec<_> =
        [schema["description"].as_str().map(str::trim), format.as_deref()].into_iter().flatten().collect();
    if !words.is_empty() {
        notes.push(format!("{path}: {}", words.join(" ")));
    }
    let inner = schema.get("items").unwrap_or(schema)["properties"].as_object().filter(|_| depth > 0);
    for (name, field) in inner.into_iter().flatten() {
        describe(&format!("{path}.{name}"), field, depth - 1, notes);
    }
}

/// An object is written as a dict of its keys' types. That is no real hint, but models read it better than a class.
fn hint(schema: &Value, depth: usize) -> String {
    let constant = schema.get("const").map(std::slice::from_ref);
    if let Some(choices) = constant.or(schema["enum"].as_array().map(Vec::as_slice)) {
        return format!("Literal[{}]", choices.iter().map(literal).collect::<Vec<_>>().join(", "));
    }
    let branches = ["anyOf", "oneOf", "allOf"].iter().find_map(|keyword| schema[keyword].as_array());
    let mut hints: Vec<_> = match (&schema["type"], branches) {
        (Value::String(kind), _) => vec![hint_of_kind(kind, schema, depth)],
        (Value::Array(kinds), _) => {
            kinds.iter().filter_map(Value::as_str).map(|kind| hint_of_kind(kind, schema, depth)).collect()
        }
        (_, Some(branches)) => branches.iter().map(|branch| hint(branch, depth)).collect(),
        _ if schema["properties"].is_object() => vec![hint_of_kind("object", schema, depth)],
        _ => Vec::new(),
    };
    hints.dedup();
    if hints.is_empty() { "Any".into() } else { hints.join(" | ") }
}

fn hint_of_kind(kind: &str, schema: &Value, depth: usize) -> String {
    let fields = schema["properties"].as_object().filter(|fields| !fields.is_empty() && depth > 0);
    match (kind, fields) {
        ("string", _) => "str".into(),
        ("integer", _) => "int".into(),
        ("number", _) => "float".into(),
        ("boolean", _) => "bool".into(),
        ("null", _) => "None".into(),
        ("array", _) if depth > 0 && schema["items"].is_object() => {
            format!("list[{}]", hint(&schema["items"], depth - 1))
        }
        ("array", _) => "list".into(),
        ("object", Some(fields)) => {
            let field =
                |(name, field): (&String, _)| format!("{}: {}", Value::from(name.as_str()), hint(field, depth - 1));
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        ("object", None) if depth > 0 && schema["additionalProperties"].is_object() => {
            format!("dict[str, {}]", hint(&schema["additionalProperties"], depth - 1))
        }
        ("object", None) => "dict".into(),
        _ => "Any".into(),
    }
}

fn literal(value: &Value) -> String {
    match value {
        Value::Null => "None".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let field = |(key, value): (&String, _)| format!("{}: {}", Value::from(key.as_str()), literal(value));
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        Value::Number(_) | Value::String(_) => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn schemas_become_hints_and_descriptions_a_docstring() {
        let arguments = json!({
            "properties": {
                "city": {"type": "string", "description": "Its name."},
                "unit": {"enum": ["C", "F"], "default": "C"},
                "days": {"type": ["integer", "null"]},
                "from": {"type": "string"},
            },
            "required": ["city"],
        });
        let mut tool = ToolSpec::new("forecast", "The weather.", arguments);
        tool.output_schema = Some(json!({
            "type": "array",
            "items": {"$ref": "#/$defs/Day"},
            "$defs": {"Day": {"type": "object", "properties": {"high": {"type": "number"}}}},
        }));
        let expected = r#"def forecast(city: str, unit: Literal["C", "F"] = "C", days: int = None) -> list[{"high": float}]:
    """The weather.
    city: Its name.
    It also takes **{"from": str}.""""#;
        assert_eq!(definition(&tool), expected);
    }

    #[test]
    fn a_native_call_is_written_as_python() {
        let written = call("look-up", &json!({"deep": [true, null], "class": "a\"b"}));
        assert_eq!(written, r#"print(look_up(deep=[True, None], **{"class": "a\"b"}))"#);
    }
}
