//! The one place that repairs a tool's schema for a provider. The gate still holds calls to the original.

use serde_json::{Map, Value, json};
use terret_core::json::{items, to_text};
use terret_core::schema::change_all;

const COMBINERS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// Bounds what references to references can expand to.
const MOST_REFERENCES: usize = 200;

/// All that the strictest servers take.
const PLAIN_KEYWORDS: [&str; 7] = ["type", "description", "properties", "required", "items", "anyOf", "enum"];
/// Those that a model should still hear of, in the description.
const TOLD_KEYWORDS: &str = "enum default format pattern minimum maximum minLength maxLength minItems maxItems";

/// What every server is sent first: an object at the top, no references, and nothing left out that some require.
pub(crate) fn portable(schema: &Value) -> Value {
    let mut root = flatten(inline_all(schema));
    for keyword in ["enum", "not"] {
        root.shift_remove(keyword);
    }
    root.insert("type".into(), json!("object"));
    root.entry("properties").or_insert(json!({}));
    let mut root = root.into();
    change_all(&mut root, &mut spell_out);
    root
}

/// For a server that has refused the portable form.
pub(crate) fn plain(schema: &Value) -> Value {
    let mut root = portable(schema);
    change_all(&mut root, &mut simplify);
    if root["type"] == "object" { root } else { json!({"type": "object"}) }
}

fn has_type(keywords: &Map<String, Value>, name: &str) -> bool {
    keywords.get("type").is_some_and(|kind| kind == name || items(kind).iter().any(|kind| kind == name))
}

fn spell_out(keywords: &mut Map<String, Value>) {
    keywords.retain(|keyword, _| !["$schema", "$id", "$comment"].contains(&keyword.as_str()));
    if let Some(only) = keywords.shift_remove("const") {
        keywords.insert("enum".into(), json!([only]));
    }
    // A tuple, in the older or the newer form, becomes a list of any of its members.
    let tuple = ["items", "prefixItems"].into_iter().find_map(|keyword| keywords.get(keyword)?.as_array());
    if let Some(mut members) = tuple.cloned() {
        members.dedup();
        keywords.retain(|keyword, _| keyword != "prefixItems" && keyword != "additionalItems");
        let member = if members.len() > 1 { json!({"anyOf": members}) } else { members.pop().unwrap_or(json!({})) };
        keywords.insert("items".into(), member);
    }
    if has_type(keywords, "array") {
        keywords.entry("items").or_insert(json!({}));
    }
    // An object with no `properties` is left so, since some servers would take an empty list to allow no keys.
    let required = keywords.get("required").cloned().unwrap_or_default();
    if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
        for name in items(&required).iter().filter_map(Value::as_str) {
            properties.entry(name).or_insert(json!({}));
        }
    }
}

/// Leaves one type, or a choice of schemas that each have one.
fn simplify(keywords: &mut Map<String, Value>) {
    while let Some(choices) = ["allOf", "oneOf", "anyOf"].into_iter().find_map(|key| keywords.shift_remove(key)) {
        let choices: Vec<_> = items(&choices).iter().filter(|choice| choice["type"] != "null").collect();
        if choices.len() > 1 && !keywords.contains_key("type") {
            keywords.insert("anyOf".into(), json!(choices));
            break;
        }
        for (keyword, value) in choices.first().and_then(|choice| choice.as_object()).into_iter().flatten() {
            keywords.entry(keyword).or_insert(value.clone());
        }
    }
    if !keywords.contains_key("anyOf") {
        let kind = one_type(keywords);
        keywords.insert("type".into(), kind);
        spell_out(keywords);
    }
    // An object whose keys are free has no plain form, but the gate reads one from text.
    let is_free = keywords.get("properties").and_then(Value::as_object).is_none_or(Map::is_empty);
    if has_type(keywords, "object") && is_free {
        keywords.retain(|keyword, _| keyword == "description");
        keywords.extend([("type".into(), json!("string")), ("format".into(), json!("a JSON object"))]);
    }
    let is_word = |choice: &Value| choice.as_str().is_some_and(|word| !word.is_empty());
    let is_plain = |keyword: &str, value: &Value| {
        PLAIN_KEYWORDS.contains(&keyword) && (keyword != "enum" || items(value).iter().all(is_word))
    };
    let told = keywords.iter().filter(|(keyword, value)| {
        TOLD_KEYWORDS.split(' ').any(|told| told == *keyword) && !is_plain(keyword, value) && !value.is_null()
    });
    let told: Vec<_> = told.map(|(keyword, value)| format!("{keyword}: {}", to_text(value))).collect();
    keywords.retain(|keyword, value| is_plain(keyword, value));
    if !told.is_empty() {
        let description = keywords.get("description").and_then(Value::as_str).unwrap_or_default();
        keywords.insert("description".into(), format!("{description} ({})", told.join("; ")).trim().into());
    }
}

/// Text is the last resort, since the gate reads it as whatever type the original wants.
fn one_type(keywords: &Map<String, Value>) -> Value {
    let given = keywords.get("type").unwrap_or(&Value::Null);
    let mut types = items(given).iter().chain([given]).filter(|kind| kind.is_string() && *kind != "null");
    let implied = match keywords.get("enum").and_then(|choices| choices.get(0)) {
        _ if keywords.contains_key("properties") => "object",
        _ if keywords.contains_key("items") => "array",
        Some(Value::Number(_)) => "number",
        Some(Value::Bool(_)) => "boolean",
        _ => "string",
    };
    types.next().cloned().unwrap_or(implied.into())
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

    fn field(repair: fn(&Value) -> Value, schema: Value) -> Value {
        repair(&json!({"properties": {"items": schema}}))["properties"]["items"].take()
    }

    #[test]
    fn what_strict_servers_require_is_spelt_out_at_any_depth() {
        let cases = [
            (json!({"type": ["array", "null"]}), json!({"type": ["array", "null"], "items": {}})),
            (json!({"anyOf": [{"type": "array"}]}), json!({"anyOf": [{"type": "array", "items": {}}]})),
            (json!({"items": {"type": "object"}}), json!({"items": {"type": "object"}})),
            (json!({"items": [{"const": 1}, {}]}), json!({"items": {"anyOf": [{"enum": [1]}, {}]}})),
            (json!({"prefixItems": [{"type": "number"}, {"type": "number"}]}), json!({"items": {"type": "number"}})),
            (json!({"default": {"type": "array"}}), json!({"default": {"type": "array"}})),
        ];
        for (given, sent) in cases {
            assert_eq!(field(portable, given), sent);
        }
    }

    #[test]
    fn the_plain_form_tells_in_words_what_it_leaves_out() {
        let cases = [
            (json!({"type": "array"}), json!({"type": "array", "items": {"type": "string"}})),
            (json!({"type": ["null", "integer"], "title": "N"}), json!({"type": "integer"})),
            (json!({"type": "object"}), json!({"type": "string", "description": "(format: a JSON object)"})),
            (json!({"enum": [1, 2]}), json!({"type": "number", "description": "(enum: [1,2])"})),
            (
                json!({"anyOf": [{"type": "string", "format": "uri"}, {"type": "null"}], "description": "Link."}),
                json!({"type": "string", "description": "Link. (format: uri)"}),
            ),
        ];
        for (given, sent) in cases {
            assert_eq!(field(plain, given), sent);
        }
    }
}
