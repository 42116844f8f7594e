//! Rewrites a tool's schema in the plain subset that every provider takes. The gate still holds
//! calls to the original.

use serde_json::{Map, Value, json};

const COMBINERS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// Bounds what references to references can expand to.
const MOST_REFERENCES: usize = 200;

/// An object at the top, with no references anywhere.
pub(crate) fn portable(schema: &Value) -> Value {
    let mut root = flatten(inline_all(schema));
    for keyword in ["enum", "not"] {
        root.shift_remove(keyword);
    }
    root.insert("type".into(), json!("object"));
    root.into()
}

pub(crate) fn without_references(schema: &Value) -> Value {
    inline_all(schema).into()
}

fn inline_all(schema: &Value) -> Map<String, Value> {
    let mut budget = MOST_REFERENCES;
    inline(schema, schema, &mut vec!["#"], &mut budget)
}

/// `open` holds the references that are being expanded, where a cycle would begin.
fn inline<'a>(schema: &'a Value, root: &'a Value, open: &mut Vec<&'a str>, budget: &mut usize) -> Map<String, Value> {
    let mut inlined = Map::new();
    let reference =
        schema["$ref"].as_str().filter(|reference| !open.contains(reference) && open.len() < 8 && *budget > 0);
    if let Some((reference, target)) =
        reference.and_then(|reference| Some((reference, root.pointer(reference.strip_prefix('#')?)?)))
    {
        *budget -= 1;
        open.push(reference);
        inlined = inline(target, root, open, budget);
        open.pop();
    }
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let mut inner = |schema| Value::from(inline(schema, root, open, budget));
        let value = match (keyword.as_str(), value) {
            ("$ref" | "$defs" | "definitions", _) => continue,
            ("properties" | "patternProperties", Value::Object(fields)) => {
                let mut all = inlined.get(keyword).and_then(Value::as_object).cloned().unwrap_or_default();
                all.extend(fields.iter().map(|(name, field)| (name.clone(), inner(field))));
                all.into()
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems" | "items", Value::Array(schemas)) => {
                schemas.iter().map(inner).collect()
            }
            ("items", _)
            | (
                "additionalProperties" | "not" | "if" | "then" | "else" | "contains" | "propertyNames",
                Value::Object(_),
            ) => inner(value),
            _ => value.clone(),
        };
        inlined.insert(keyword.clone(), value);
    }
    inlined
}

/// Merges the branches at the top. A field is required if every alternative requires it.
fn flatten(mut schema: Map<String, Value>) -> Map<String, Value> {
    let required_by =
        |schema: &Map<String, Value>| schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    for combiner in COMBINERS {
        let Some(Value::Array(branches)) = schema.shift_remove(combiner) else { continue };
        let branches: Vec<_> = branches.iter().filter_map(Value::as_object).cloned().map(flatten).collect();
        let mut properties = schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
        for (name, field) in branches.iter().filter_map(|branch| branch.get("properties")?.as_object()).flatten() {
            let known = properties.entry(name).or_insert(field.clone());
            if known != field && combiner != "allOf" {
                *known = json!({"anyOf": [known.take(), field]});
            }
        }
        let mut required = required_by(&schema);
        for name in branches.iter().flat_map(required_by) {
            if !required.contains(&name)
                && (combiner == "allOf" || branches.iter().all(|branch| required_by(branch).contains(&name)))
            {
                required.push(name);
            }
        }
        schema.extend([("properties".into(), properties.into()), ("required".into(), required.into())]);
    }
    schema
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_inlined_and_alternatives_merged() {
        let schema = json!({
            "$defs": {"tree": {"type": "object", "properties": {"next": {"$ref": "#/$defs/tree"}}}},
            "anyOf": [
                {"properties": {"id": true, "$ref": {"$ref": "#/$defs/tree"}}, "required": ["id", "$ref"]},
                {"properties": {"id": true}, "required": ["id"]},
            ],
        });
        let properties = json!({"id": {}, "$ref": {"type": "object", "properties": {"next": {}}}});
        assert_eq!(portable(&schema), json!({"type": "object", "properties": properties, "required": ["id"]}));
    }
}
