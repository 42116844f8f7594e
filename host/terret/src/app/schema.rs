//! The JSON Schema of `agent.toml`, for editors. It is made from the types that read the file, and their comments.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use super::config::Config;

/// In draft 7, which is the newest that every TOML editor reads.
pub fn config_schema() -> String {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(without_null));
    let mut schema = settings.into_generator().into_root_schema_for::<Config>();
    schema.insert("title".into(), "agent.toml".into());
    schema.insert("oneOf".into(), json!([{"required": ["instructions"]}, {"required": ["instructions_file"]}]));
    format!("{:#}\n", schema.as_value())
}

/// TOML has no null: an optional key is simply left out. An editor would otherwise offer it as a value.
fn without_null(schema: &mut Schema) {
    if schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
    if let Some(types) = schema.get_mut("type")
        && let Some([only, null]) = types.as_array().map(Vec::as_slice)
        && null == "null"
    {
        *types = only.clone();
    }
}
