//! Rewrites a server's schema, from whatever dialect its author's tools wrote, as standard JSON Schema.

use serde_json::{Map, Value, json};
use terret_core::schema::change_all;

/// A schema that names any other draft, or none, is made to fit this one.
const NEWEST_DRAFT: &str = "https://json-schema.org/draft/2020-12/schema";
const OLDER_DRAFTS: [&str; 3] = [
    "https://json-schema.org/draft/2019-09/schema",
    "http://json-schema.org/draft-07/schema",
    "http://json-schema.org/draft-06/schema",
];
/// Each type, and the other names that it goes by.
const TYPES: [&str; 7] = [
    "string str text",
    "integer int long",
    "number float double",
    "boolean bool",
    "array list tuple",
    "object dict map",
    "null none",
];
const NUMERIC: &str = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf";

pub(super) fn standard(given: &Value) -> Value {
    let mut schema = given.clone();
    let declared = given["$schema"].as_str().unwrap_or_default().trim_end_matches('#');
    let has_old_tuples = OLDER_DRAFTS.contains(&declared);
    change_all(&mut schema, &mut |keywords| {
        keywords.retain(|keyword, value| match keyword.as_str() {
            "$schema" => has_old_tuples || declared == NEWEST_DRAFT,
            // Generators put a property's own place here, which only the oldest drafts allow.
            "$id" => !value.as_str().is_some_and(|id| id.starts_with("#/")),
            // Nothing is fetched.
            "$ref" => value.as_str().is_some_and(|reference| reference.starts_with('#')),
            "default" | "const" => true,
            _ => !value.is_null(),
        });
        gather_required(keywords);
        name_types(keywords);
        restate_bounds(keywords);
        if !has_old_tuples && keywords.get("items").is_some_and(Value::is_array) {
            let members = keywords.shift_remove("items");
            let rest = keywords.shift_remove("additionalItems");
            keywords.extend(members.map(|members| ("prefixItems".into(), members)));
            keywords.extend(rest.map(|rest| ("items".into(), rest)));
        }
        if let Some(Value::String(pattern)) = keywords.get_mut("pattern") {
            *pattern = standard_pattern(pattern);
        }
        if let Some(Value::Object(by_pattern)) = keywords.get_mut("patternProperties") {
            let given = std::mem::take(by_pattern).into_iter();
            by_pattern.extend(given.map(|(pattern, schema)| (standard_pattern(&pattern), schema)));
        }
    });
    schema
}

/// Draft 3 and Swagger put `required: true` on the property itself.
fn gather_required(keywords: &mut Map<String, Value>) {
    keywords.retain(|keyword, value| keyword != "required" || value.is_array());
    let mut required = keywords.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    for (name, property) in keywords.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        if property.is_string() {
            *property = json!({"type": property});
        }
        if property["required"] == true && !required.iter().any(|known| known == name) {
            required.push(name.as_str().into());
        }
    }
    if !required.is_empty() {
        keywords.insert("required".into(), required.into());
    }
}

/// A type that has no standard name, such as `any`, limits nothing.
fn name_types(keywords: &mut Map<String, Value>) {
    let Some(given) = keywords.get("type") else { return };
    let standard_name = |given: &Value| {
        let given = given.as_str()?.to_lowercase();
        TYPES.iter().find(|names| names.split(' ').any(|name| name == given))?.split(' ').next()
    };
    let names: Option<Vec<_>> = terret_core::json::one_or_many(given).iter().map(standard_name).collect();
    let Some(mut names) = names.filter(|names| !names.is_empty()) else { return drop(keywords.shift_remove("type")) };
    if keywords.shift_remove("nullable").is_some_and(|nullable| nullable == true) && !names.contains(&"null") {
        names.push("null");
    }
    keywords.insert("type".into(), if let [only] = names[..] { only.into() } else { names.into() });
}

fn restate_bounds(keywords: &mut Map<String, Value>) {
    // A bound past 64 bits has been turned into text on its way here.
    for (_, value) in keywords.iter_mut().filter(|(keyword, _)| NUMERIC.split(' ').any(|name| name == *keyword)) {
        if let Some(number) = value.as_str().and_then(|text| text.parse::<f64>().ok()) {
            *value = number.into();
        }
    }
    keywords.retain(|keyword, value| !(value.is_null() && NUMERIC.split(' ').any(|name| name == keyword)));
    // In draft 4 these were switches.
    for (switch, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(is_on) = keywords.get(switch).and_then(Value::as_bool) {
            keywords.shift_remove(switch);
            let number = if is_on { keywords.shift_remove(bound) } else { None };
            keywords.extend(number.map(|number| (switch.into(), number)));
        }
    }
}

/// Python's forms, and those that JavaScript takes only without its `u` flag, outside a class of characters.
const PATTERN_FORMS: [(&str, &str); 7] =
    [(r"\A", "^"), (r"\Z", "$"), (r"\z", "$"), ("(?P<", "(?<"), ("{,", "{0,"), ("[^]", r"[\s\S]"), ("{}", r"\{\}")];

fn standard_pattern(pattern: &str) -> String {
    let mut standard = String::new();
    let mut is_in_class = false;
    let mut rest = pattern;
    let is_shorthand = |text: &str| [r"\w", r"\W", r"\d", r"\D", r"\s", r"\S"].contains(&text);
    let mut previous = "";
    while !rest.is_empty() {
        if let Some((form, same)) = PATTERN_FORMS.iter().find(|(form, _)| !is_in_class && rest.starts_with(form)) {
            standard += same;
            rest = &rest[form.len()..];
            continue;
        }
        let letters = if rest.starts_with('\\') { 2 } else { 1 };
        let (token, after) = rest.split_at(rest.char_indices().nth(letters).map_or(rest.len(), |(at, _)| at));
        standard += match token {
            // Beside a shorthand, a hyphen makes no range.
            "-" if is_in_class && (is_shorthand(previous) || after.get(..2).is_some_and(is_shorthand)) => r"\-",
            "[" if is_in_class => r"\[",
            // An escape of a character that means nothing special.
            _ if token.len() == 2 && token.ends_with(|letter| "_<>'\"@#%:;,=!` ".contains(letter)) => &token[1..],
            _ => token,
        };
        is_in_class = token == "[" || (is_in_class && token != "]");
        previous = token;
        rest = after;
    }
    standard
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_keep_their_meaning() {
        let cases = [
            (r"^[\w-.]+$", r"^[\w\-.]+$"),
            (r"\A(?P<n>\d{,3})\Z", r"^(?<n>\d{0,3})$"),
            (r"[.-\d[]\<é\\Z", r"[.\-\d\[]<é\\Z"),
            (r"^[a-z\]-]+\.é$", r"^[a-z\]-]+\.é$"),
        ];
        for (given, expected) in cases {
            assert_eq!(standard_pattern(given), expected);
        }
    }

    #[test]
    fn a_schema_that_fits_its_own_draft_is_left_alone() {
        let pair = json!({"type": "array", "items": [{"type": "string", "format": "uri"}], "additionalItems": false});
        let given = json!({"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"pair": pair}});
        assert_eq!(standard(&given), given);
    }

    #[test]
    fn older_drafts_and_loose_names_become_standard() {
        let given = json!({
            "$schema": "http://json-schema.org/draft-04/schema#",
            "properties": {
                "required": {"type": "int", "required": true, "minimum": 0, "exclusiveMinimum": true},
                "pair": {"items": [{"type": "any"}], "required": false, "description": null},
                "note": {"type": "STRING", "nullable": true},
            },
        });
        let properties = json!({
            "required": {"type": "integer", "exclusiveMinimum": 0},
            "pair": {"prefixItems": [{}]},
            "note": {"type": ["string", "null"]},
        });
        assert_eq!(standard(&given), json!({"properties": properties, "required": ["required"]}));
    }
}
