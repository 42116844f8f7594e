use serde_json::{Value, json};

use super::read;
use crate::credentials::Reserved;
use crate::listing::{Listing, Operation};

fn listing(description: Value) -> Listing {
    read(description.to_string().as_bytes(), &Reserved::default()).unwrap()
}

fn of_paths(paths: Value, schemas: Value) -> Listing {
    listing(json!({"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas}}))
}

fn input(operation: &Operation) -> Value {
    operation.input_schema.get().parse().unwrap()
}

fn to(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

/// The schema `A`, as a request's and as a response's.
fn converted(schemas: Value) -> (Value, Value) {
    let content = json!({"content": {"application/json": {"schema": to("A")}}});
    let listing = of_paths(json!({"/a": {"post": {"requestBody": content, "responses": {"201": content}}}}), schemas);
    let operation = &listing.operations[0];
    (input(operation)["properties"]["body"].take(), operation.output_schema.as_ref().unwrap().get().parse().unwrap())
}

#[test]
fn missing_and_clashing_ids_give_names_that_differ_and_an_id_comes_before_a_made_up_name() {
    let paths = json!({
        "/a/{id}": {"get": {}, "put": {"operationId": "issues/save it"}},
        "/b": {
            "put": {"operationId": "issues.save.it"},
            "get": {"operationId": "get_a_id"},
            "post": {"operationId": "取"},
        },
    });
    let listing = of_paths(paths, json!({}));
    let names = Vec::from_iter(listing.operations.iter().map(|operation| operation.name.as_str()));
    assert_eq!(names, ["get_a_id_2", "issues_save_it", "issues_save_it_put_b", "get_a_id", "post_b"]);
}

#[test]
fn parameters_of_one_name_are_all_arguments() {
    let parameter = |name: &str, place: &str| json!({"name": name, "in": place});
    let operation = json!({
        "parameters": [
            parameter("id", "header"), parameter("id", "query"), parameter("body", "query"), parameter("Host", "header")
        ],
        "requestBody": {"required": true, "content": {"application/json": {"schema": {"properties": {"id": {}}}}}},
    });
    let listing = of_paths(json!({"/a/{id}": {"parameters": [parameter("id", "query")], "put": operation}}), json!({}));
    let names = Vec::from_iter(listing.operations[0].arguments.iter().map(|(name, _)| name.as_str()));
    assert_eq!(names, ["id", "body", "id_query", "body_query", "id_header"]);
    assert_eq!(input(&listing.operations[0])["required"], json!(["id", "body"]));
}

#[test]
fn all_of_is_one_object_whose_fields_depend_on_the_direction() {
    let base = json!({"type": "object", "additionalProperties": false, "required": ["id"],
        "properties": {"id": to("Id"), "pin": {"type": "string", "writeOnly": true}}});
    let own = json!({"required": ["size"], "properties": {
        "size": {"type": "integer", "minimum": 0, "exclusiveMinimum": true},
        "kind": {"nullable": true, "allOf": [{"type": "string", "enum": ["a", 1]}]},
    }});
    let (request, response) =
        converted(json!({"A": {"allOf": [to("B"), own]}, "B": base, "Id": {"type": "integer", "readOnly": true}}));
    let kind = json!({"type": ["string", "null"], "enum": ["a", "1", null]});
    let fields = json!({"pin": {"type": "string"}, "size": {"type": "integer", "exclusiveMinimum": 0}, "kind": kind});
    assert_eq!(request, json!({"type": "object", "properties": fields, "required": ["size"]}));
    assert_eq!(response["properties"], json!({"id": {"type": "integer"}, "size": {"type": "integer"}, "kind": kind}));
}

#[test]
fn a_circle_ends_where_it_would_repeat() {
    let tree = json!({"type": "object", "properties": {"kids": {"type": "array", "items": to("A")}}});
    assert_eq!(converted(json!({"A": tree})).0["properties"]["kids"]["items"], json!({"type": "object"}));
}

#[test]
fn a_schema_that_doubles_at_each_level_stays_small_and_keeps_its_top() {
    for keyword in ["properties", "anyOf", "allOf"] {
        let level = |number: usize| {
            let next = to(&format!("L{}", number + 1));
            let both = if keyword == "properties" { json!({"a": next, "b": next}) } else { json!([next, next]) };
            (format!("L{number}"), json!({keyword: both}))
        };
        let mut schemas: Value = (0..200).map(level).collect();
        schemas["L200"] = json!({});
        schemas["A"] = json!({"properties": {"first": to("L0"), "last": {"type": "string"}}});
        let (request, _) = converted(schemas);
        assert!(request.to_string().len() < 50_000 && request["properties"]["last"].is_object(), "{keyword}");
    }
}

#[test]
fn an_operation_that_cannot_be_called_is_named_with_its_reason_and_the_rest_load() {
    let with_body = |schema: Value| json!({"requestBody": {"content": {"application/json": {"schema": schema}}}});
    let paths = json!({
        "/a": {"put": with_body(json!({"$ref": "other.yaml#/A"})), "post": with_body(to("Gone")), "trace": {}},
        "/b": {"get": {"responses": {"200": {"$ref": "other.yaml"}}}, "put": {"parameters": [to("Self")]}},
        "/c": {"$ref": "paths/c.yaml"},
        "/../d": {"get": {}},
    });
    let listing = of_paths(paths, json!({"Self": to("Self")}));
    assert_eq!(Vec::from_iter(listing.operations.iter().map(|operation| &operation.name)), ["get_b"]);
    let expected = [
        ("/c", "outside"),
        ("put_a", "other.yaml#/A"),
        ("post_a", "Gone"),
        ("trace_a", "TRACE"),
        ("put_b", "one another"),
        ("get_d", "`..`"),
    ];
    assert_eq!(listing.left_out.len(), expected.len());
    for (left_out, (name, words)) in listing.left_out.iter().zip(expected) {
        assert!(left_out.name == name && left_out.reason.contains(words), "{left_out:?}");
    }
}

#[test]
fn the_server_is_the_nearest_one_with_its_variables_filled_in() {
    let servers = json!([{"url": "https://{region}.example.com/v1", "variables": {"region": {"default": "eu"}}}]);
    let paths = json!({"/a": {"get": {}, "put": {"servers": [{"url": "https://up.example.com"}]}}});
    let listed = listing(json!({"openapi": "3.1.0", "servers": servers, "paths": paths})).operations;
    assert_eq!([&listed[0].server, &listed[1].server], ["https://eu.example.com/v1", "https://up.example.com"]);
    let swagger = json!({"swagger": "2.0", "host": "example.com", "basePath": "/v2", "paths": {"/a": {"get": {}}}});
    assert_eq!(listing(swagger).operations[0].server, "https://example.com/v2");
}

#[test]
fn yaml_keeps_words_and_codes_as_text_however_it_was_saved() {
    let yaml = "swagger: 2.0\npaths:\n  /a:\n    get:\n      responses: {200: {schema: {type: integer}}}\n      \
        parameters:\n      - {name: on, in: query, type: string, enum: [NO, 007, 2026-01-01, 1_0]}\n";
    let in_utf16 =
        [0xfeff].into_iter().chain(yaml.replace('\n', "\r\n").encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for content in [yaml.as_bytes().to_vec(), in_utf16] {
        let operation = &read(&content, &Reserved::default()).unwrap().operations[0];
        assert_eq!(input(operation)["properties"]["on"]["enum"], json!(["NO", "007", "2026-01-01", "1_0"]));
        assert_eq!(operation.output_schema.as_ref().unwrap().get(), r#"{"type":"integer"}"#);
    }
}

#[test]
fn a_file_that_is_no_description_says_what_it_is() {
    let aliases = String::from_iter((1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)));
    let cases = [
        ("", "no `openapi`"),
        ("<!doctype html>", "web page"),
        ("{\"openapi\": ", "line 1"),
        ("swagger: '1.2'", "version 1.2"),
        ("a: [\nb: 1", "YAML"),
        (&format!("a0: &a0 x\n{aliases}"), "YAML"),
    ];
    for (content, words) in cases {
        let error = read(content.as_bytes(), &Reserved::default()).err().unwrap();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn an_operation_may_be_a_reference_or_have_its_query_in_its_path() {
    let latitude = json!({"name": "y", "in": "path", "required": true, "schema": {"type": "number"}});
    let paths = json!({
        "/a?lat={y}&lon={x}&format=json": {"GET": {"parameters": [latitude]}},
        "/b": {"get": to("Operation"), "put": {"$ref": "put.yaml"}},
    });
    let shared = json!({
        "Operation": {"operationId": "shared", "parameters": to("List")},
        "List": [{"name": "q", "in": "query"}],
    });
    let Listing { operations, left_out, .. } = of_paths(paths, shared);
    assert_eq!(input(&operations[0])["properties"], json!({"lat": {"type": "number"}, "lon": {}}));
    assert_eq!((operations[1].name.as_str(), &operations[1].arguments[..]), ("shared", &[("q".to_owned(), false)][..]));
    assert!(left_out[0].name == "put_b" && left_out[0].reason.contains("put.yaml"));
}

#[test]
fn a_rule_that_no_value_could_fit_is_dropped() {
    let fields = json!({
        "a": {"type": "array", "enum": ["x"]},
        "b": {"type": "integer", "enum": ["1"]},
        "c": {"type": "string", "enum": [1.10], "pattern": "/^[a-z]+$/"},
    });
    let expected = json!({"a": {"type": "array"}, "b": {"type": "integer"}, "c": {"type": "string"}});
    assert_eq!(converted(json!({"A": {"properties": fields}})).0["properties"], expected);
}

#[test]
fn of_several_forms_of_body_one_is_taken_that_can_say_most() {
    let body = |first: &str, second: &str| {
        let form = json!({"schema": {"properties": {"file": {"type": "string", "format": "binary"}}}});
        let listing =
            of_paths(json!({"/a": {"patch": {"requestBody": {"content": {first: form, second: form}}}}}), json!({}));
        let operation = &listing.operations[0];
        assert!(operation.template.get().contains(second), "{}", operation.template);
        input(operation)["properties"]["body"]["properties"]["file"].take()
    };
    assert!(body("application/x-www-form-urlencoded", "multipart/form-data")["anyOf"].is_array());
    assert_eq!(body("application/json-patch+json", "application/merge-patch+json")["type"], json!(["string", "null"]));
}
