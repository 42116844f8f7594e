//! An operation's request body, as the argument `body`.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use terret_core::json::items;
use terret_core::schema::change_all;

use super::document::Document;
use super::parameters::{self, Argument};
use super::schema::{self, BINARY, Direction};
use crate::credentials::Reserved;
use crate::media;
use crate::template::{BODY, Body, BodyKind, Field, Place};

const MERGE_PATCH: &str = "application/merge-patch+json";

pub(super) fn read(
    document: &Document,
    described: &Value,
    reserved: &Reserved,
) -> Result<Option<(Body, Argument)>, String> {
    let described = document.resolve(described)?;
    let mut forms = Vec::new();
    for (media_type, form) in described["content"].as_object().into_iter().flatten() {
        forms.push((kind_of(document, media_type, form), media_type.as_str(), form));
    }
    let simplest = forms.into_iter().min_by_key(|&(kind, media_type, form)| rank(document, kind, media_type, form));
    let Some((kind, media_type, form)) = simplest else { return Ok(None) };
    if kind == BodyKind::Raw && media_type.starts_with("multipart/") {
        return Err(format!("its body is {media_type}, and only multipart/form-data can be sent"));
    }
    let mut schema = match kind {
        BodyKind::Raw if media::is_text(media_type) => {
            json!({"type": "string", "description": format!("As {media_type}.")})
        }
        BodyKind::Raw => file_schema().into(),
        _ => schema::convert(document, &form["schema"], Direction::Request)?,
    };
    let mut fields = encoded_fields(&form["encoding"]);
    if kind == BodyKind::Multipart {
        take_files(&mut schema, &mut fields);
    }
    if let (BodyKind::Form | BodyKind::Multipart, Value::Object(form)) = (kind, &mut schema) {
        schema::remove_properties(form, |name, _| reserved.has(Place::Query, name));
    }
    if media::essence(media_type) == MERGE_PATCH {
        change_all(&mut schema, &mut allow_removing);
    }
    if schema.get("description").is_none() {
        schema::describe(&mut schema, &described["description"]);
    }
    let media_type =
        if kind == BodyKind::Json && !media::is_exact(media_type) { "application/json" } else { media_type };
    let argument = Argument { name: BODY.into(), schema, is_required: described["required"] == true };
    Ok(Some((Body { media_type: media_type.into(), kind, fields }, argument)))
}

/// Of the forms that a body may have, the one with the lowest rank is used.
fn rank(document: &Document, kind: BodyKind, media_type: &str, form: &Value) -> u8 {
    let takes_file = || {
        let schema = schema::convert(document, &form["schema"], Direction::Request).unwrap_or_default();
        schema["properties"].as_object().is_some_and(|fields| fields.values().any(holds_file))
    };
    match (kind, media::essence(media_type).as_str()) {
        (_, "application/json") => 0,
        // Kubernetes gives each kind of patch an object's schema, though a JSON Patch is a list.
        (_, MERGE_PATCH) => 1,
        (BodyKind::Json, _) => 2,
        (BodyKind::Multipart, _) if takes_file() => 3,
        (BodyKind::Form, _) => 4,
        (BodyKind::Multipart, _) => 5,
        (BodyKind::Raw, _) => 6,
    }
}

/// In a merge patch, null removes a field. The gate drops a null that a schema does not allow.
fn allow_removing(keywords: &mut Map<String, Value>) {
    let properties = keywords.get_mut("properties").and_then(Value::as_object_mut);
    properties.into_iter().flatten().filter_map(|(_, field)| field.as_object_mut()).for_each(schema::allow_null);
}

fn kind_of(document: &Document, media_type: &str, form: &Value) -> BodyKind {
    let is_file = || document.resolve(&form["schema"]).is_ok_and(schema::is_binary);
    match media::essence(media_type).as_str() {
        "application/x-www-form-urlencoded" => BodyKind::Form,
        "multipart/form-data" => BodyKind::Multipart,
        "*/*" if !is_file() => BodyKind::Json,
        other if media::is_json(other) => BodyKind::Json,
        _ => BodyKind::Raw,
    }
}

fn encoded_fields(encodings: &Value) -> BTreeMap<String, Field> {
    let field = |(name, fields): (&String, &Value)| {
        let has_style = ["style", "explode", "allowReserved"].iter().any(|key| fields.get(key).is_some());
        let encoding = has_style.then(|| parameters::encoding(fields, Place::Query));
        (
            name.clone(),
            Field { encoding, media_type: fields["contentType"].as_str().map(str::to_owned), is_file: false },
        )
    };
    encodings.as_object().into_iter().flatten().map(field).collect()
}

/// Notes which of a form's fields are files, and gives those the schema of one.
fn take_files(form: &mut Value, fields: &mut BTreeMap<String, Field>) {
    for branch in form.get_mut("anyOf").and_then(Value::as_array_mut).into_iter().flatten() {
        take_files(branch, fields);
    }
    for (name, schema) in form.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        if !holds_file(schema) {
            continue;
        }
        fields.entry(name.clone()).or_default().is_file = true;
        change_all(schema, &mut |keywords| {
            if keywords.get("format").is_some_and(|format| format == BINARY) {
                keywords.retain(|keyword, _| keyword == "description");
                keywords.extend(file_schema());
            }
        });
    }
}

fn holds_file(schema: &Value) -> bool {
    let branches = items(&schema["anyOf"]).iter();
    schema["format"] == BINARY || branches.chain(schema.get("items")).any(holds_file)
}

fn file_schema() -> Map<String, Value> {
    let text = json!({"type": "string"});
    let as_text = json!({"type": "string", "description": "The file's text."});
    let fields = json!({"name": text, "text": text, "base64": text, "media_type": text});
    let as_object = json!({"type": "object", "properties": fields, "additionalProperties": false});
    Map::from_iter([("anyOf".into(), json!([as_text, as_object]))])
}
