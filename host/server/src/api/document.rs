//! Makes the OpenAPI document from the routes and their types.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::operation::{Operation, SchemaOf};
use crate::error::ErrorBody;

const REFUSALS: &str = "400 bad input, 401 no valid token, 403 not allowed to you, or from that Host or Origin, \
    404 not found or not yours, 409 a busy thread or a settled approval or question, 413 too large, 422 a reused key, \
    429 too many runs or requests, 503 draining, or no store, model or sign-in provider.";

/// A field that may be left out of a request may always be in a response, so each side has its own.
struct Generators {
    requests: SchemaGenerator,
    responses: SchemaGenerator,
}

pub(super) fn of(operations: &[Operation]) -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut generators = Generators {
        requests: settings.clone().for_deserialize().into_generator(),
        responses: settings.for_serialize().into_generator(),
    };
    let mut paths = json!({});
    for operation in operations {
        paths[operation.path][operation.method] = describe(operation, &mut generators);
    }
    let refusal = generators.responses.subschema_for::<ErrorBody>();
    let mut schemas = generators.responses.take_definitions(true);
    schemas.extend(generators.requests.take_definitions(true));
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Terret",
            "version": "1",
            "description": "Runs an agent and streams what it does. Expect more fields and more types of event.",
        },
        "security": [{"token": []}, {}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Refusal": {"description": REFUSALS, "content": {"application/json": {"schema": refusal}}}},
            "schemas": schemas,
        },
    })
}

fn describe(operation: &Operation, generators: &mut Generators) -> Value {
    let in_path = operation.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let mut parameters: Vec<_> = in_path
        .map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}))
        .collect();
    parameters.extend(optional_parameters("query", operation.query, &mut generators.requests));
    parameters.extend(optional_parameters("header", operation.headers, &mut generators.requests));
    if operation.needs_token {
        let description = "A back end acts for this user. It needs a role that `act_as` lists.";
        let schema = json!({"type": "string"});
        parameters.push(json!({"name": "Terret-User", "in": "header", "description": description, "schema": schema}));
    }
    let mut described = json!({"operationId": operation.id, "summary": operation.summary, "parameters": parameters});
    if let Some(body) = operation.body {
        let content = json!({"application/json": {"schema": body(&mut generators.requests)}});
        described["requestBody"] = json!({"required": true, "content": content});
    }
    for response in &operation.responses {
        let entry = &mut described["responses"][response.status.to_string()];
        entry["description"] = response.description.into();
        for (media_type, schema) in &response.content {
            entry["content"][media_type] = json!({"schema": schema(&mut generators.responses)});
        }
    }
    described["responses"]["default"] = json!({"$ref": "#/components/responses/Refusal"});
    if !operation.needs_token {
        described["security"] = json!([]);
    }
    described
}

fn optional_parameters(place: &str, fields: Option<SchemaOf>, generator: &mut SchemaGenerator) -> Vec<Value> {
    let schema = fields.map(|fields| fields(generator).to_value()).unwrap_or_default();
    let fields = schema["properties"].as_object().into_iter().flat_map(Map::iter);
    fields.map(|(name, schema)| json!({"name": name, "in": place, "schema": schema})).collect()
}
