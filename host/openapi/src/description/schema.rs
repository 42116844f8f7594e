//! Turns a schema of any version of OpenAPI into a JSON Schema that stands alone, and is of a bounded size.
//!
//! Whatever is dropped or cut off makes the schema take more and never less, since the API checks the rest.

use serde_json::{Map, Value, json};
use terret_core::json::items;
use terret_core::schema::change_all;
use terret_core::text::clip;

use super::document::Document;

/// The `format` that marks a file, however the description marked it.
pub(super) const BINARY: &str = "binary";

/// How many objects deep a schema goes. The first of these at which it fits its budget is taken.
const DEPTHS: [usize; 6] = [10, 6, 4, 3, 2, 1];
/// Schemas within schemas, of whatever kind. It keeps the result within the limit on nesting in JSON.
const MOST_NESTED: usize = 48;
const DESCRIPTION_CHARACTERS: usize = 300;
const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];
const NUMERIC_RULES: &str = "minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems";

type Keywords = Map<String, Value>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Request,
    /// Only the shape is kept.
    Response,
}

pub(super) fn convert(document: &Document, schema: &Value, direction: Direction) -> Result<Value, String> {
    let (budget, hidden) = match direction {
        Direction::Request => (1500, "readOnly"),
        Direction::Response => (200, "writeOnly"),
    };
    let mut converted = Value::Null;
    for depth in DEPTHS {
        let mut converter = Converter { document, direction, open: Vec::new(), nesting: 0, budget };
        converted = converter.schema(schema, depth)?.into();
        if converter.budget > 0 {
            break;
        }
    }
    change_all(&mut converted, &mut |keywords| {
        keywords.retain(|keyword, _| keyword != "readOnly" && keyword != "writeOnly");
        remove_properties(keywords, |_, property| property[hidden] == true);
    });
    Ok(converted)
}

pub(super) fn is_binary(schema: &Value) -> bool {
    let is_unencoded = schema["contentMediaType"].is_string() && schema.get("contentEncoding").is_none();
    schema["format"] == BINARY || schema["type"] == "file" || is_unencoded
}

pub(super) fn describe(schema: &mut Value, description: &Value) {
    if let Some(text) = brief(description) {
        schema["description"] = text;
    }
}

fn brief(description: &Value) -> Option<Value> {
    let text = description.as_str().map(str::trim).filter(|text| !text.is_empty())?;
    Some(clip(text, DESCRIPTION_CHARACTERS).into())
}

struct Converter<'a> {
    document: &'a Document,
    direction: Direction,
    /// The references that are being expanded, where a circle would begin.
    open: Vec<&'a str>,
    nesting: usize,
    /// How many more schemas may be written.
    budget: usize,
}

impl<'a> Converter<'a> {
    fn schema(&mut self, schema: &'a Value, depth: usize) -> Result<Keywords, String> {
        if self.budget == 0 || self.nesting == MOST_NESTED {
            return Ok(Keywords::new());
        }
        self.budget -= 1;
        self.nesting += 1;
        let mut keywords = self.plain_keywords(schema);
        self.add_members(schema, depth, &mut keywords)?;
        self.add_choices(schema, depth, &mut keywords)?;
        if let Some(reference) = schema["$ref"].as_str() {
            merge(&mut keywords, self.referred(reference, depth)?);
        }
        for part in items(&schema["allOf"]) {
            merge(&mut keywords, self.schema(part, depth)?);
        }
        if schema["nullable"] == true || schema["x-nullable"] == true {
            allow_null(&mut keywords);
        }
        self.nesting -= 1;
        Ok(keywords)
    }

    fn referred(&mut self, reference: &'a str, depth: usize) -> Result<Keywords, String> {
        let target = self.document.target(reference)?;
        if self.open.contains(&reference) {
            let mut keywords = self.plain_keywords(target);
            if target["nullable"] == true {
                allow_null(&mut keywords);
            }
            return Ok(keywords);
        }
        self.open.push(reference);
        let keywords = self.schema(target, depth);
        self.open.pop();
        keywords
    }

    /// Those that hold no other schema.
    fn plain_keywords(&self, schema: &Value) -> Keywords {
        let is_type = |name: &Value| name.as_str().is_some_and(|name| TYPES.contains(&name));
        let is_request = self.direction == Direction::Request;
        let mut keywords = Keywords::new();
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            let is_kept = match keyword.as_str() {
                "type" => is_type(value) || value.as_array().is_some_and(|names| names.iter().all(is_type)),
                "enum" => !items(value).is_empty(),
                "const" => true,
                "readOnly" | "writeOnly" => *value == true,
                "default" => is_request && !value.is_null(),
                "format" => is_request && value.is_string(),
                // One that is written as in JavaScript, between slashes, would match nothing.
                "pattern" => is_request && value.as_str().is_some_and(|pattern| !pattern.starts_with('/')),
                other => is_request && value.is_number() && NUMERIC_RULES.split(' ').any(|rule| rule == other),
            };
            if is_kept {
                keywords.insert(keyword.clone(), value.clone());
            }
        }
        for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
            if schema[flag] == true
                && let Some(limit) = keywords.shift_remove(bound)
            {
                keywords.insert(flag.into(), limit);
            }
        }
        if is_binary(schema) {
            keywords.insert("format".into(), BINARY.into());
        }
        keywords.extend(brief(&schema["description"]).filter(|_| is_request).map(|text| ("description".into(), text)));
        mend_choices(&mut keywords);
        keywords
    }

    fn add_members(&mut self, schema: &'a Value, depth: usize, keywords: &mut Keywords) -> Result<(), String> {
        if schema["items"].is_object() && schema.get("prefixItems").is_none() {
            keywords.insert("items".into(), self.schema(&schema["items"], depth)?.into());
        }
        if let Some(members) = schema["prefixItems"].as_array().or(schema["items"].as_array()) {
            keywords.insert("prefixItems".into(), self.each(members, depth)?.into());
        }
        let Some(depth) = depth.checked_sub(1) else { return Ok(()) };
        if let Some(properties) = schema["properties"].as_object() {
            let mut converted = Keywords::new();
            for (name, property) in properties {
                converted.insert(name.clone(), self.schema(property, depth)?.into());
            }
            keywords.insert("properties".into(), converted.into());
        }
        let required = Vec::from_iter(items(&schema["required"]).iter().filter(|name| name.is_string()).cloned());
        if !required.is_empty() {
            keywords.insert("required".into(), required.into());
        }
        // Beside these, `properties` does not list all that the object may have.
        let has_more = ["patternProperties", "allOf", "anyOf", "oneOf"].iter().any(|key| schema.get(key).is_some());
        let others = match &schema["additionalProperties"] {
            others @ Value::Object(_) if !has_more => self.schema(others, depth)?.into(),
            Value::Bool(false) if !has_more && self.direction == Direction::Request => Value::Bool(false),
            _ => return Ok(()),
        };
        keywords.insert("additionalProperties".into(), others);
        Ok(())
    }

    /// `oneOf` becomes `anyOf`, since the branches that APIs tell apart by a discriminator often overlap.
    fn add_choices(&mut self, schema: &'a Value, depth: usize, keywords: &mut Keywords) -> Result<(), String> {
        let listed = schema["oneOf"].as_array().or(schema["anyOf"].as_array());
        let mut branches = self.each(listed.map_or(&[], Vec::as_slice), depth)?;
        branches.dedup();
        match branches.len() {
            0 => {}
            1 => merge(keywords, branches.remove(0)),
            _ => drop(keywords.insert("anyOf".into(), branches.into())),
        }
        Ok(())
    }

    fn each(&mut self, schemas: &'a [Value], depth: usize) -> Result<Vec<Keywords>, String> {
        schemas.iter().map(|schema| self.schema(schema, depth)).collect()
    }
}

/// Descriptions often list choices that do not have the schema's type, which no value could then fit.
fn mend_choices(keywords: &mut Keywords) {
    let kind = keywords.get("type").and_then(Value::as_str).unwrap_or_default().to_owned();
    let Some(Value::Array(choices)) = keywords.get_mut("enum") else { return };
    // YAML reads an unquoted `1` or `true` as no text. A `1.10` has lost its digits, and cannot be mended.
    for choice in choices.iter_mut().filter(|choice| kind == "string" && (choice.is_i64() || choice.is_boolean())) {
        *choice = choice.to_string().into();
    }
    let fits = |choice: &Value| match choice {
        Value::Null => true,
        Value::Bool(_) => kind == "boolean",
        Value::Number(_) => kind == "number" || kind == "integer",
        Value::String(_) => kind == "string",
        Value::Array(_) => kind == "array",
        Value::Object(_) => kind == "object",
    };
    if !kind.is_empty() && !choices.iter().all(fits) {
        keywords.shift_remove("enum");
    }
}

/// Makes one schema of two that both apply. Where both have a rule, the first one's stays.
fn merge(keywords: &mut Keywords, mut other: Keywords) {
    let is_object = |schema: &Keywords| schema.contains_key("properties") || schema.contains_key("anyOf");
    if is_object(keywords) && is_object(&other) {
        keywords.shift_remove("additionalProperties");
        other.shift_remove("additionalProperties");
    }
    for (keyword, value) in other {
        match (keyword.as_str(), keywords.get_mut(&keyword), value) {
            (_, None, value) => drop(keywords.insert(keyword, value)),
            ("properties", Some(Value::Object(known)), Value::Object(added)) => {
                for (name, property) in added {
                    match (known.get_mut(&name), property) {
                        (Some(Value::Object(known)), Value::Object(added)) => merge(known, added),
                        (_, property) => drop(known.insert(name, property)),
                    }
                }
            }
            ("items", Some(Value::Object(known)), Value::Object(added)) => merge(known, added),
            ("required", Some(Value::Array(known)), Value::Array(mut added)) => {
                added.retain(|name| !known.contains(name));
                known.extend(added);
            }
            _ => {}
        }
    }
}

pub(super) fn allow_null(keywords: &mut Keywords) {
    for (keyword, choice) in [("type", json!("null")), ("enum", Value::Null), ("anyOf", json!({"type": "null"}))] {
        match keywords.get_mut(keyword) {
            Some(Value::Array(choices)) if !choices.contains(&choice) => choices.push(choice),
            Some(name @ Value::String(_)) if *name != choice => *name = json!([name.take(), choice]),
            _ => {}
        }
    }
}

/// Removes some properties, by their names and schemas, and with them the need to give them.
pub(super) fn remove_properties(keywords: &mut Keywords, is_marked: impl Fn(&str, &Value) -> bool) {
    let Some(Value::Object(properties)) = keywords.get_mut("properties") else { return };
    let marked = properties.iter().filter(|(name, schema)| is_marked(name, schema));
    let marked = Vec::from_iter(marked.map(|(name, _)| name.clone()));
    properties.retain(|name, _| !marked.contains(name));
    if let Some(Value::Array(required)) = keywords.get_mut("required") {
        required.retain(|name| !marked.iter().any(|marked| name == marked));
    }
}
