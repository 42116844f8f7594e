//! Repairs the slips of type that models make, where the schema leaves only one meaning.

use serde_json::{Number, Value};
use terret_core::json;
use terret_core::schema::{COMBINERS, referent};

/// Bounds the walk, since a schema can refer to itself.
const MOST_SCHEMAS: usize = 64;
/// Above this, a float no longer holds every whole number.
const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;

/// Never fails: what cannot be repaired is left for validation to explain.
pub(crate) fn coerce(arguments: &mut Value, schema: &Value) {
    repair(arguments, &[schema], schema, 0);
}

fn repair<'a>(value: &mut Value, schemas: &[&'a Value], root: &'a Value, depth: usize) {
    let shapes = shapes(schemas, root);
    if shapes.is_empty() || depth > 32 {
        return;
    }
    let types = allowed_types(&shapes);
    if let Some(converted) = types.as_ref().and_then(|types| convert(value, types, depth)) {
        *value = converted;
    }
    let under = |keyword: &str| -> Vec<&Value> { shapes.iter().filter_map(|shape| shape.get(keyword)).collect() };
    match value {
        Value::Object(fields) => fields.retain(|name, field| {
            let declared: Vec<_> = under("properties").iter().filter_map(|properties| properties.get(name)).collect();
            let required = under("required")
                .iter()
                .any(|names| names.as_array().is_some_and(|names| names.iter().any(|known| known == name)));
            // Models write null for an optional argument that they mean to leave out.
            let refuses_null =
                || allowed_types(&self::shapes(&declared, root)).is_some_and(|types| !types.contains(&"null"));
            if field.is_null() && !required && refuses_null() {
                return false;
            }
            repair(field, &if declared.is_empty() { under("additionalProperties") } else { declared }, root, depth + 1);
            true
        }),
        Value::Array(items) => {
            let tuples = under("prefixItems");
            let others = under("items");
            for (place, item) in items.iter_mut().enumerate() {
                let members = Vec::from_iter(tuples.iter().filter_map(|tuple| tuple.get(place)));
                repair(item, if members.is_empty() { &others } else { &members }, root, depth + 1);
            }
        }
        Value::String(text) if !shapes.iter().any(|shape| has_branch_for_any_text(shape)) => {
            let choices = under("enum").into_iter().filter_map(Value::as_array).flatten().filter_map(Value::as_str);
            let alike: Vec<_> = choices.filter(|choice| choice.eq_ignore_ascii_case(text)).collect();
            if let [only] = alike[..] {
                only.clone_into(text);
            }
        }
        _ => {}
    }
}

fn has_branch_for_any_text(schema: &Value) -> bool {
    let mut branches = json::items(&schema["anyOf"]).iter();
    branches.any(|branch| branch["type"] == "string" && branch.get("enum").is_none() && branch.get("const").is_none())
}

/// The schemas themselves, and all that they refer to or combine.
fn shapes<'a>(schemas: &[&'a Value], root: &'a Value) -> Vec<&'a Value> {
    let mut found = schemas.to_vec();
    let mut next = 0;
    while next < found.len().min(MOST_SCHEMAS) {
        let schema = found[next];
        found.extend(referent(&schema["$ref"], root));
        found.extend(COMBINERS.iter().filter_map(|keyword| schema[keyword].as_array()).flatten());
        next += 1;
    }
    found
}

/// `None` where some shape takes any type, so that nothing can be called a slip.
fn allowed_types<'a>(shapes: &[&'a Value]) -> Option<Vec<&'a str>> {
    let mut types = Vec::new();
    for shape in shapes {
        match &shape["type"] {
            Value::String(name) => types.push(name.as_str()),
            Value::Array(names) => types.extend(names.iter().filter_map(Value::as_str)),
            _ if COMBINERS.iter().chain(&["$ref"]).any(|keyword| shape.get(keyword).is_some()) => {}
            _ => return None,
        }
    }
    (!types.is_empty()).then_some(types)
}

fn convert(value: &Value, types: &[&str], depth: usize) -> Option<Value> {
    if let Some(whole) = as_integer(value, types) {
        return Some(whole);
    }
    if has_type(value, types) {
        return None;
    }
    match value {
        Value::String(text) => {
            let text = text.trim();
            let word = ["true", "false", "null"].into_iter().find(|word| word.eq_ignore_ascii_case(text));
            let parsed =
                json::parse_inside(word.unwrap_or(text), depth).ok().filter(|parsed| !lost_digits(parsed, text))?;
            as_integer(&parsed, types).or_else(|| has_type(&parsed, types).then_some(parsed))
        }
        Value::Number(number) if !number.is_f64() && types.contains(&"string") => Some(number.to_string().into()),
        _ => None,
    }
}

/// 3.0 is an integer to JSON Schema, but not to most tools.
fn as_integer(value: &Value, types: &[&str]) -> Option<Value> {
    let float =
        value.as_f64().filter(|_| value.is_f64() && types.contains(&"integer") && !types.contains(&"number"))?;
    (float.fract() == 0.0 && float.abs() < EXACT_INTEGERS).then(|| Number::from(float as i64).into())
}

fn lost_digits(parsed: &Value, text: &str) -> bool {
    parsed.is_f64() && !text.contains(['.', 'e', 'E'])
}

fn has_type(value: &Value, types: &[&str]) -> bool {
    types.iter().any(|name| match (*name, value) {
        ("integer", Value::Number(number)) => !number.is_f64(),
        ("number", Value::Number(_))
        | ("string", Value::String(_))
        | ("boolean", Value::Bool(_))
        | ("array", Value::Array(_))
        | ("object", Value::Object(_))
        | ("null", Value::Null) => true,
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn coerced(schema: Value, value: Value) -> Value {
        let mut arguments = json!({"x": value});
        coerce(
            &mut arguments,
            &json!({"type": "object", "properties": {"x": schema}, "$defs": {"n": {"type": "integer"}}}),
        );
        arguments.get("x").cloned().unwrap_or(json!("absent"))
    }

    #[test]
    fn slips_with_one_meaning_are_repaired() {
        let cases = [
            (json!({"type": "integer"}), json!(" 3 "), json!(3)),
            (json!({"type": "integer"}), json!(3.0), json!(3)),
            (json!({"type": "number"}), json!("2.5"), json!(2.5)),
            (json!({"prefixItems": [{"type": "integer"}, {}]}), json!([1.0, "2"]), json!([1, "2"])),
            (json!({"type": "boolean"}), json!("True"), json!(true)),
            (json!({"type": "string"}), json!(10115), json!("10115")),
            (json!({"type": "string"}), json!(null), json!("absent")),
            (json!({"enum": ["Celsius", "Kelvin"]}), json!("celsius"), json!("Celsius")),
            (json!({"type": "array", "items": {"$ref": "#/$defs/n"}}), json!("[\"1\", 2]"), json!([1, 2])),
            (json!({"anyOf": [{"$ref": "#/$defs/n"}, {"type": "null"}]}), json!("7"), json!(7)),
        ];
        for (schema, sent, meant) in cases {
            assert_eq!(coerced(schema, sent), meant);
        }
    }

    #[test]
    fn what_is_valid_or_unclear_is_left_alone() {
        let cases = [
            (json!({"type": ["string", "integer"]}), json!("007")),
            (json!({"type": "string"}), json!("{\"a\": 1}")),
            (json!({"type": "string"}), json!(1.10)),
            (json!({"anyOf": [{"type": "string"}, {"enum": ["default"]}]}), json!("Default")),
            (json!({"type": "integer"}), json!("3.5")),
            (json!({"type": "number"}), json!("123456789012345678901234567890")),
            (json!({"anyOf": [{}, {"type": "integer"}]}), json!("3")),
            (json!({"$ref": "#/properties/x"}), json!("3")),
            // As a list, it would take the arguments past the limit on nesting.
            (json!({"type": "array"}), json!("[".repeat(128) + &"]".repeat(128))),
        ];
        for (schema, sent) in cases {
            assert_eq!(coerced(schema, sent.clone()), sent);
        }
    }
}

#[cfg(test)]
mod properties {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #[test]
        fn what_is_valid_is_left_alone_and_repairing_twice_changes_nothing_more(
            text in r#"-?[0-9]{1,20}(\.[05])?|true|null|"(-?[0-9]{1,20}(\.0)?|true|A|a|\[1\]|\{\}|)"|\[("1"|1|null)\]"#,
            kind in r#""(string|integer|number|boolean|array|object)"|\["(string|integer)","(null|array)"\]"#,
        ) {
            let Ok(value) = serde_json::from_str::<Value>(&text) else { return Ok(()) };
            let field = json!({"type": serde_json::from_str::<Value>(&kind).unwrap(), "items": {"type": "integer"}});
            let schema = json!({"properties": {"x": field}, "required": ["x"]});
            let given = json!({"x": value});
            let mut once = given.clone();
            coerce(&mut once, &schema);
            let mut twice = once.clone();
            coerce(&mut twice, &schema);
            prop_assert_eq!(&once, &twice);
            // 3.0 is a valid integer, which tools still want as 3.
            prop_assert!(once == given || !jsonschema::is_valid(&schema, &given) || given["x"].is_f64());
        }
    }
}
