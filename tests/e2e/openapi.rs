//! `[openapi.NAME]`: loading a description, and offering its operations.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Reply, call, say, wait_until};

use crate::{FAST, app, assert_mentions};

pub fn reply(status: u16, headers: &[(&'static str, &str)], body: &str) -> Reply {
    let headers = headers.iter().map(|(name, value)| (*name, value.to_string()));
    let headers = headers.chain([("content-type", "application/json".into())]).collect();
    Reply::Raw { status, headers, body: body.into() }
}

pub fn agreeable() -> Mock {
    Mock::with(|_| reply(200, &[], "{\"id\": \"not the number that was promised\"}"))
}

pub fn description(paths: Value) -> String {
    json!({"openapi": "3.1.0", "servers": [{"url": "http://127.0.0.1:0"}], "paths": paths}).to_string()
}

/// An app with the API `shop`, which is under `/v1` of this server.
pub fn shop(server: &Mock, paths: Value, more: &str) -> App {
    let table = format!("[openapi.shop]\nspec = \"shop.json\"\nbase_url = \"{}/v1/\"\n{more}", server.url);
    let app = app(&[], &format!("{FAST}{table}"));
    app.write("shop.json", description(paths));
    app
}

fn orders() -> Value {
    let order = json!({"content": {"application/json": {"schema": {"properties": {"id": {"type": "integer"}}}}}});
    let top = json!({"name": "$top", "in": "query", "required": true, "schema": {"type": "integer"}});
    json!({
        "/orders": {
            "get": {"operationId": "list", "parameters": [top]},
            "post": {"operationId": "add", "requestBody": order},
        },
        "/orders/{id}": {
            "get": {"operationId": "get", "summary": "Gives an order.", "responses": {"200": order}},
            "put": {"operationId": "save", "requestBody": {"$ref": "bodies.yaml#/Order"}},
        },
    })
}

#[test]
fn tools_and_check_say_what_it_gave_and_a_run_is_not_troubled_with_that() {
    let server = agreeable();
    let app = shop(&server, orders(), "");
    for account in [app.terret(&["tools"]).exits(0).stderr, app.terret(&["check"]).exits(0).stdout] {
        assert!(account.starts_with("openapi.shop: 3 tools, and 1 that cannot be used\n"), "{account}");
        assert!(account.contains("shop_save: it refers to bodies.yaml"), "{account}");
    }
    let tools = app.terret(&["tools", "--json"]).lines();
    let read_only = Vec::from_iter(tools.iter().map(|tool| tool["annotations"]["readOnlyHint"] == true));
    assert_eq!((read_only, &tools[2]["source"]), (vec![true, false, true], &json!("shop")));
    assert_eq!(tools[2]["output_schema"]["properties"]["id"]["type"], "integer");
    assert_eq!(app.serve(&[]).get("/v1/app").is(200)["tools"], json!(tools));
    assert!(!app.model(&Mock::script([])).ask("go").exits(0).stderr.contains("shop_save"));
    assert_eq!(server.count(), 0);
}

#[test]
fn its_table_chooses_and_names_the_tools() {
    let app = shop(&agreeable(), orders(), "prefix = \"\"\ntools = [\"list\", \"get\"]\nexclude = [\"get\", \"ad\"]");
    assert_eq!(app.tool_names(), ["list"]);
    let checked = app.terret(&["check"]).complains(&["no tool `ad` to leave out; did you mean `add`?"]);
    assert_eq!(checked.stdout, "openapi.shop: 1 tool of 3\nok: 1 tool\n");
}

#[test]
fn a_model_is_told_the_shape_of_a_result_and_a_result_that_differs_is_still_given() {
    let server = agreeable();
    let model = Mock::script([call("shop_get", json!({"id": 7})), call("shop_list", json!({"_top": 2})), say("Done.")]);
    let run = shop(&server, orders(), "").model(&model).ask("go").exits(0);
    assert_eq!(run.results()[0]["data"]["id"], "not the number that was promised");
    assert_mentions(&model.last().body["tools"], "Gives an order.\\nIt returns {id: integer}.");
    // Anthropic refuses a request in which any argument has `$` in its name.
    assert!(!model.last().body["tools"].to_string().contains("$top"));
    let asked = Vec::from_iter(server.requests().iter().map(|request| request.uri.to_string()));
    assert_eq!(asked, ["/v1/orders/7", "/v1/orders?$top=2"]);
}

#[test]
fn a_call_waits_for_its_approval_which_is_for_one_description() {
    let server = agreeable();
    let model = Mock::script([call("shop_add", json!({"body": {"id": "5"}})), say("Added.")]);
    let app = shop(&server, orders(), "").model(&model);
    app.policy("tool_approvals/add", "required_tools: [shop_add]", "");
    app.ask("go").exits(3);
    app.write("shop.json", description(orders()).replace("/orders\"", "/refunds\""));
    app.terret(&["resume", "--approve"]).exits(3);
    assert_eq!(server.count(), 0);
    app.terret(&["resume", "--approve"]).exits(0);
    assert_eq!((server.last().uri.path(), server.last().text.as_str()), ("/v1/refunds", "{\"id\":5}"));
}

#[test]
fn a_large_api_is_searched_for_and_the_apps_other_tools_are_still_offered() {
    let operation = |number: usize, fields: usize| {
        let field =
            |field| (format!("field_{field}"), json!({"type": "string", "description": "Some words. ".repeat(9)}));
        let schema = json!({"properties": Value::from_iter((0..fields).map(field))});
        let body = json!({"content": {"application/json": {"schema": schema}}});
        let summary = if number == 3 { "Waters the tulips." } else { "Does a thing." };
        (format!("/things/{number}"), json!({"post": {"summary": summary, "requestBody": body}}))
    };
    for (operations, fields) in [(1000, 3), (5, 400)] {
        let server = agreeable();
        let use_it = call("call_tool", json!({"name": "shop_post_things_3", "arguments": {"body": {"field_0": "a"}}}));
        let model = Mock::script([call("find_tools", json!({"query": "water tulips"})), use_it, say("Watered.")]);
        let app = shop(&server, (0..operations).map(|number| operation(number, fields)).collect(), "").model(&model);
        app.write("plugins/own.py", "from terret import tool\n@tool\ndef own() -> int:\n    'Mine.'\n    return 1");
        let found = app.ask("go").exits(0).results()[0]["data"].take();
        let first = &model.requests()[0];
        assert!(first.bytes < 5000 && first.tool_names().contains(&"own") && first.text.contains("these APIs: shop."));
        assert!(found["tools"][0]["name"] == "shop_post_things_3" && found.to_string().len() < 14_000, "{found}");
        assert_mentions(&found["tools"][0], "field_2");
        assert_eq!(server.last().uri, "/v1/things/3");
    }
}

#[test]
fn swaggers_forms_lists_and_bodies_go_to_its_own_server() {
    let server = agreeable();
    let app = app(&[], "[openapi.old]\nspec = \"old.yaml\"");
    let yaml = "swagger: '2.0'\nhost: HOST\nbasePath: /v2\nschemes: [http]\npaths:\n  /pets:\n    \
        get: {parameters: [{name: a, in: query, type: array}, \
            {name: b, in: query, type: array, collectionFormat: multi}]}\n    \
        put: {parameters: [{name: pet, in: body, schema: {$ref: '#/definitions/Pet'}}]}\n    \
        post: {parameters: [{name: tags, in: formData, type: array, collectionFormat: pipes, required: true}]}\n    \
        patch: {parameters: [{name: photo, in: formData, type: file}]}\n\
        definitions: {Pet: {properties: {age: {type: integer}}}}";
    app.write("old.yaml", yaml.replace("HOST", server.host()));
    let sent = |tool: &str, arguments: Value| {
        assert_eq!(app.call(tool, arguments)["ok"], true);
        server.last()
    };
    assert_eq!(sent("old_get_pets", json!({"a": [1, 2], "b": [3, 4]})).uri, "/v2/pets?a=1,2&b=3&b=4");
    assert_eq!(sent("old_put_pets", json!({"body": {"age": "3"}})).body, json!({"age": 3}));
    assert_eq!(sent("old_put_pets", json!({})).header("content-length"), "0");
    assert_eq!(sent("old_post_pets", json!({"body": {"tags": ["x", "y"]}})).text, "tags=x%7Cy");
    assert!(
        sent("old_patch_pets", json!({"body": {"photo": "hi"}})).text.contains("name=\"photo\"; filename=\"photo\"")
    );
}

#[test]
fn a_fault_in_its_table_or_its_file_is_named_with_the_remedy() {
    let cases = [
        ("spec = \"a.json\"\nquery = { key = \"k\" }", "needs a `base_url`, since it has `headers` or `query`"),
        ("spec = \"http://127.0.0.1:0/a.json\"", "needs a `base_url`, since its `spec` is a URL"),
        ("spec = \"a.json\"\nbase_url = \"example.com\"", "its `base_url` is not a whole address"),
        ("spec = \"a.json\"\nbase_url = \"http://me:pw@127.0.0.1:0\"", "put those in `headers`"),
        (
            "spec = \"a.json\"\nbase_url = \"http://127.0.0.1:0\"\nheaders = { A = \"${GONE}\" }",
            "needs the variable GONE",
        ),
        ("spec = \"a.json\"", "add to [openapi.a]:\n    base_url"),
        ("spec = \"b.json\"", "b.json: it cannot be read"),
        ("spec = \"agent.toml\"", "agent.toml: it "),
        ("spec = \"a.json\"\nbase_ulr = \"\"", "did you mean `base_url`"),
    ];
    for (table, words) in cases {
        let app = app(&[], &format!("[openapi.a]\n{table}"));
        app.write("a.json", json!({"openapi": "3.0.0", "servers": [{"url": "/v1"}], "paths": orders()}).to_string());
        app.terret(&["check"]).exits(2).complains(&[words]);
    }
}

#[test]
fn a_changed_file_is_read_again_and_so_is_one_whose_entry_in_the_cache_is_damaged() {
    let app = shop(&agreeable(), orders(), "");
    let cache = app.path("cache");
    let app = app.env("TERRET_CACHE", cache.to_str().unwrap());
    assert_eq!(app.tool_names().len(), 3);
    let entry = cache.join("openapi").read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::write(&entry, &std::fs::read(&entry).unwrap()[..200]).unwrap();
    let server = app.serve(&[]);
    assert_eq!(server.get("/v1/app").is(200)["tools"].as_array().unwrap().len(), 3);
    app.write("shop.json", description(json!({"/new": {"get": {}}})));
    wait_until("it has reloaded", || server.get("/v1/app").is(200)["tools"][0]["name"] == "shop_get_new");
}

#[test]
fn a_description_that_is_down_is_tried_again_and_gets_no_credentials_at_another_origin() {
    let is_up = Arc::new(AtomicBool::new(false));
    let seen = is_up.clone();
    let docs =
        Mock::with(move |_| reply(if seen.load(Ordering::SeqCst) { 200 } else { 503 }, &[], &description(orders())));
    let table = format!(
        "[openapi.shop]\nspec = \"{}/shop.json\"\nbase_url = \"http://127.0.0.1:0\"\n\
         headers = {{ X-Key = \"k\" }}\nquery = {{ key = \"k\" }}",
        docs.url
    );
    let app = app(&[], &table);
    app.policy("tool_approvals/add", "required_tools: [shop_add]", "");
    let server = app.serve(&[]);
    assert_mentions(&server.get("/v1/app").is(200)["problems"], "503");
    is_up.store(true, Ordering::SeqCst);
    wait_until("it is back", || server.get("/v1/app").is(200)["tools"] != json!([]));
    assert!(docs.requests().iter().all(|request| request.uri == "/shop.json" && request.header("x-key").is_empty()));
}

#[test]
fn no_plugin_may_write_a_description() {
    let app = app(&["kit"], &format!("{}[openapi.a]\nspec = \"out/a.json\"", crate::WRITABLE));
    app.write("out/a.json", description(orders()));
    app.terret(&["check"]).exits(2).complains(&["plugin `kit`", "a.json"]);
}
