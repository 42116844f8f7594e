//! Walks a JSON Schema. A property may have a keyword's name, so a plain walk of the JSON would confuse the two.

use serde_json::{Map, Value};

/// Keywords that hold a schema, or a list of them.
const HOLDERS: &str = "items prefixItems additionalItems unevaluatedItems contains additionalProperties \
    unevaluatedProperties propertyNames allOf anyOf oneOf not if then else";
/// Keywords that hold schemas by name.
const NAMED_HOLDERS: &str = "properties patternProperties dependentSchemas $defs definitions";
/// Keywords that make one schema of a list of them.
pub const COMBINERS: [&str; 3] = ["anyOf", "oneOf", "allOf"];

/// What the value of a `$ref` leads to, if that is within `root`.
pub fn referent<'a>(reference: &Value, root: &'a Value) -> Option<&'a Value> {
    root.pointer(reference.as_str()?.strip_prefix('#')?)
}

/// Gives `change` the keywords of a schema, and then those of each schema that it has left inside.
pub fn change_all(schema: &mut Value, change: &mut impl FnMut(&mut Map<String, Value>)) {
    let Value::Object(keywords) = schema else { return };
    change(keywords);
    for (keyword, value) in keywords {
        let is_among = |holders: &str| holders.split(' ').any(|holder| holder == keyword);
        match value {
            Value::Object(named) if is_among(NAMED_HOLDERS) => {
                named.values_mut().for_each(|inner| change_all(inner, change));
            }
            Value::Array(list) if is_among(HOLDERS) => list.iter_mut().for_each(|inner| change_all(inner, change)),
            inner if is_among(HOLDERS) => change_all(inner, change),
            _ => {}
        }
    }
}
