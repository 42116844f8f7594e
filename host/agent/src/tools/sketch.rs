//! A schema in a line, such as `{id: integer, tags?: [string]}`, for where the whole of it would take too much room.

use serde_json::Value;
use terret_core::text::clip;

const MOST_CHOICES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    Arguments,
    /// Its optional fields are not marked, since few APIs say which are always there.
    Result,
}

/// As deep as fits in so many characters. If even the least depth does not, the line is cut short.
pub(super) fn sketch(schema: &Value, room: usize, subject: Subject) -> String {
    // An operation's arguments say little without the fields of its body.
    let least = if subject == Subject::Arguments { 2 } else { 1 };
    let fitting = (least..=4).rev().map(|depth| draw(schema, depth, subject)).find(|text| text.len() <= room);
    fitting.unwrap_or_else(|| clip(&draw(schema, least, subject).replace(": string", ""), room).into_owned())
}

fn draw(schema: &Value, depth: usize, subject: Subject) -> String {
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
        let is_marked = |name: &str| subject == Subject::Arguments && !is_required(name);
        let mut fields = Vec::from_iter(fields);
        // So that a line which is cut short still has the required ones.
        fields.sort_by_key(|(name, _)| is_marked(name));
        let field = |(name, field): (&String, &Value)| {
            format!("{name}{}: {}", if is_marked(name) { "?" } else { "" }, draw(field, depth - 1, subject))
        };
        format!("{{{}}}", Vec::from_iter(fields.into_iter().map(field)).join(", "))
    } else if schema["items"].is_object() {
        format!("[{}]", draw(&schema["items"], depth, subject))
    } else if let Some(branches) = schema["anyOf"].as_array() {
        either(branches.iter().map(|branch| draw(branch, depth, subject)).collect())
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
        assert_eq!(sketch(&schema, 100, Subject::Result), whole);
        assert_eq!(sketch(&schema, 50, Subject::Result), r#"{lines: [object], state: "new"|"paid"}"#);
        assert_eq!(sketch(&schema, 37, Subject::Arguments), r#"{state: "new"|"paid", lines?: [{sku?,…"#);
    }
}
