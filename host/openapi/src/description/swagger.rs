//! Rewrites the parts of Swagger 2.0 that OpenAPI 3 says in another way.

use serde_json::{Map, Value, json};
use terret_core::json::items;

use super::document::Document;

const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

pub(super) fn server(root: &Value) -> String {
    let Some(host) = root["host"].as_str() else { return String::new() };
    let schemes = items(&root["schemes"]);
    let is_only_http = schemes.contains(&json!("http")) && !schemes.contains(&json!("https"));
    let scheme = if is_only_http { "http" } else { "https" };
    format!("{scheme}://{host}{}", root["basePath"].as_str().unwrap_or_default())
}

/// The operation's `parameters`, `requestBody` and `responses`.
pub(super) fn upgrade(document: &Document, operation: &Value, declared: &[&Value]) -> Value {
    let media_types = |key: &str| {
        let listed = items(operation.get(key).unwrap_or(&document.root[key])).iter().filter_map(Value::as_str);
        Some(Vec::from_iter(listed)).filter(|listed| !listed.is_empty()).unwrap_or(vec!["application/json"])
    };
    let consumes = media_types("consumes");
    let produces = media_types("produces");
    let form_fields = Vec::from_iter(declared.iter().copied().filter(|fields| fields["in"] == "formData"));
    let request_body = match declared.iter().find(|fields| fields["in"] == "body") {
        Some(body) => json!({
            "description": body["description"],
            "required": body["required"],
            "content": content(&consumes, &body["schema"]),
        }),
        None if form_fields.is_empty() => Value::Null,
        None => form(&form_fields, &consumes),
    };
    let others = declared.iter().filter(|fields| fields["in"] != "body" && fields["in"] != "formData");
    let response = |(status, response): (&String, &Value)| {
        let schema = document.resolve(response).ok().and_then(|response| response.get("schema"));
        (status.clone(), json!({"content": schema.map(|schema| content(&produces, schema))}))
    };
    json!({
        "parameters": Vec::from_iter(others.map(|fields| parameter(fields))),
        "requestBody": request_body,
        "responses": Map::from_iter(operation["responses"].as_object().into_iter().flatten().map(response)),
    })
}

fn content(media_types: &[&str], schema: &Value) -> Value {
    media_types.iter().map(|media_type| (*media_type, json!({"schema": schema}))).collect()
}

/// A parameter has its schema's keywords among its own fields.
fn parameter(fields: &Value) -> Value {
    let mut parameter = style(fields);
    for key in ["name", "in", "description", "required"] {
        parameter[key] = fields[key].clone();
    }
    parameter["schema"] = fields.get("schema").unwrap_or(fields).clone();
    parameter
}

fn style(fields: &Value) -> Value {
    match fields["collectionFormat"].as_str() {
        Some("multi") => json!({"explode": true}),
        Some("ssv") => json!({"style": "spaceDelimited"}),
        Some("tsv") => json!({"style": "tabDelimited"}),
        Some("pipes") => json!({"style": "pipeDelimited"}),
        _ => json!({"explode": false}),
    }
}

fn form(fields: &[&Value], consumes: &[&str]) -> Value {
    let has_file = fields.iter().any(|field| field["type"] == "file");
    let is_multipart = has_file || (consumes.contains(&MULTIPART) && !consumes.contains(&FORM));
    let named = || fields.iter().filter_map(|&field| Some((field["name"].as_str()?, field)));
    let required = Vec::from_iter(named().filter(|(_, field)| field["required"] == true).map(|(name, _)| name));
    let properties: Value = named().map(|(name, field)| (name, field.clone())).collect();
    let encoding: Value = named().map(|(name, field)| (name, style(field))).collect();
    let form =
        json!({"schema": {"type": "object", "properties": properties, "required": required}, "encoding": encoding});
    json!({"required": !required.is_empty(), "content": {(if is_multipart { MULTIPART } else { FORM }): form}})
}
