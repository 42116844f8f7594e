//! A schema in a line, such as `{id: integer, tags?: [string]}`, for where the whole of it would take too much room.

use serde_json::Value;
use terret_core::text::clip;

const MOST_CHOICES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Optional {
    Marked,
    /// Few APIs say which fields of a result are always there.
    Unmarked,
}

/// As deep as fits in so many characters. The least is the names of its fields.
pub(super) fn sketch(schema: &Value, room: usize, optional: Optional) -> String {
    let mut attempts = (1..=4).rev().map(|depth| draw(schema, depth, optional));
    let fitting = attempts.find(|text| text.len() <= room);
    fitting.unwrap_or_else(|| clip(&draw(schema, 1, optional).replace(": string", ""), room).into_owned())
}

fn draw(schema: &Value, depth: usize, optional: Optional) -> String {
    let either = |mut texts: Vec<String>| {
        texts.dedup();
        texts.join("|")
    };
    if let Some(choices) = schema["enum"].as_array().filter(|choices| choices.len() <= MOST_CHOICES) {
        either(choices.iter().map(Value::to_string).collect())
    } else if let Some(fields) = schema["properties"].as_object() {
        if depth == 0 {
            return "object".into();
        }
        let is_required = |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&name.into()));
        let is_marked = |name: &str| optional == Optional::Marked && !is_required(name);
        let mut fields = Vec::from_iter(fields);
        // So that a line which is cut short still has the required ones.
        fields.sort_by_key(|(name, _)| is_marked(name));
        let field = |(name, field): (&String, &Value)| {
            format!("{name}{}: {}", if is_marked(name) { "?" } else { "" }, draw(field, depth - 1, optional))
        };
        format!("{{{}}}", Vec::from_iter(fields.into_iter().map(field)).join(", "))
    } else if schema["items"].is_object() {
        format!("[{}]", draw(&schema["items"], depth, optional))
    } else if let Some(branches) = schema["anyOf"].as_array() {
        either(branches.iter().map(|branch| draw(branch, depth, optional)).collect())
    } else {
        match &schema["type"] {
            Value::String(name) => name.clone(),
            Value::Array(names) => either(names.iter().filter_map(Value::as_str).map(str::to_owned).collect()),
            _ => "any".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_sketch_loses_depth_before_it_loses_fields() {
        let line = json!({"properties": {"sku": {"type": "string"}, "count": {"type": ["integer", "null"]}}});
        let fields = json!({"lines": {"items": line}, "state": {"enum": ["new", "paid"]}});
        let schema = json!({"properties": fields, "required": ["state"]});
        let whole = r#"{lines: [{sku: string, count: integer|null}], state: "new"|"paid"}"#;
        assert_eq!(sketch(&schema, 100, Optional::Unmarked), whole);
        assert_eq!(sketch(&schema, 50, Optional::Marked), r#"{state: "new"|"paid", lines?: [object]}"#);
        assert_eq!(sketch(&schema, 6, Optional::Marked), "{state…");
    }
}
