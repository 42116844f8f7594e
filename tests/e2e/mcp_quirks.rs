//! The ways in which real MCP servers depart from the protocol, and servers whose tools change.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Reply, Running, call, calls, peers, say, wait_until};

use crate::{FAST, app, assert_mentions};

/// An app with one of `tests/peers` as its server `s`, whose tools have no prefix.
fn with_server(app: App, file: &str, transport: &str) -> Option<(App, Option<Running>)> {
    let python = peers::python()?;
    let script = peers::source(file);
    let (server, place) = if transport == "stdio" {
        (None, format!("command = {python:?}\nargs = [{script:?}, \"stdio\"]"))
    } else {
        let mut command = app.beside(&python);
        command.arg(&script).arg(transport);
        let (server, url) = Running::listening(command);
        (Some(server), format!("url = {url:?}"))
    };
    app.configure(&format!("{FAST}[mcp.s]\nprefix = \"\"\n{place}"));
    Some((app, server))
}

fn scripted(transport: &str, pages: Value, calls: Value) -> Option<(App, Option<Running>)> {
    let app = app(&[], "");
    app.write("script.json", json!({"pages": pages, "calls": calls}).to_string());
    with_server(app, "scripted_server.py", transport)
}

fn page(names: &[&str], cursor: Value) -> String {
    let tools: Value = names.iter().map(|name| json!({"name": name, "inputSchema": {"type": "object"}})).collect();
    json!({"tools": tools, "nextCursor": cursor}).to_string()
}

/// Over HTTP, the server is also behind a 307.
#[test]
fn odd_results_are_kept_whole_on_every_transport_and_images_are_kept_out() {
    let long = "123456789012345678901234567890";
    let pixels = "QUJD".repeat(100);
    let image = json!({"type": "image", "data": pixels, "mimeType": "image/png"});
    let note = "[image/png of about 300 bytes, not shown]";
    let text = |text: &str| json!([{"type": "text", "text": text}]);
    let cases = [
        (
            json!({"content": text("2 failed."), "structuredContent": {"n": 8}}).to_string(),
            json!({"n": 8, "text": "2 failed."}),
        ),
        (r#"{"content": [{"type": "text", "text": "cut \ud83d"}]}"#.into(), json!("cut \u{fffd}")),
        (format!(r#"{{"structuredContent": {{"id": {long}, "x": NaN}}}}"#), json!({"id": long, "x": "NaN"})),
        (
            json!({"content": text(&format!(r#"[-{long}, "\udc00"]"#))}).to_string(),
            json!([format!("-{long}"), "\u{fffd}"]),
        ),
        (json!({"content": [{"type": "table", "rows": 1}]}).to_string(), json!({"type": "table", "rows": 1})),
        (json!({"content": [image]}).to_string(), json!(note)),
        (
            json!({"content": [], "structuredContent": {"shot": image}}).to_string(),
            json!({"shot": {"type": "image", "data": note, "mimeType": "image/png"}}),
        ),
        (
            json!({"content": [image], "structuredContent": {"png": pixels}}).to_string(),
            json!({"png": note.replace("image/png", "binary content"), "text": note}),
        ),
        (
            json!({"content": text(&format!("![](data:image/png;base64,{pixels})"))}).to_string(),
            json!("![](data:image/png;base64,[binary content of about 300 bytes, not shown])"),
        ),
    ];
    let names: Vec<_> = (0..cases.len()).map(|place| format!("t{place}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let results: Value = names.iter().zip(&cases).map(|(name, (result, _))| (*name, result.as_str())).collect();
    for transport in ["stdio", "json", "events"] {
        let pages = json!({"first": page(&names, Value::Null)});
        let Some((app, _server)) = scripted(transport, pages, results.clone()) else { return };
        let model = Mock::script([calls(names.iter().map(|name| (*name, json!({}))))]);
        app.model(&model).ask("go").exits(0);
        let seen: Vec<_> = model.last().results().iter().map(|result| result["data"].clone()).collect();
        assert_eq!(seen, cases.clone().map(|(_, data)| data), "{transport}");
    }
}

#[test]
fn a_redirect_to_another_origin_is_named_and_not_followed() {
    let elsewhere = Mock::script([]);
    let location = format!("{}/mcp/", elsewhere.url);
    let headers = vec![("location", location.clone())];
    let server = Mock::with(move |_| Reply::Raw { status: 307, headers: headers.clone(), body: String::new() });
    let app = app(&[], &format!("[mcp.s]\nurl = \"{}/mcp\"", server.url));
    app.terret(&["check"]).exits(2).complains(&[&format!("redirects to {location}")]);
    assert_eq!(elsewhere.count(), 0);
}

#[test]
fn an_app_that_is_its_own_server_is_started_only_once() {
    // The count also ends the chain, should Terret fail to.
    let script = "echo started >> starts; [ $(wc -l < starts) -lt 5 ] && exec \"$0\" mcp";
    let arguments = json!(["-c", script, env!("CARGO_BIN_EXE_terret")]);
    let app = app(&[], &format!("[mcp.s]\ncommand = \"sh\"\nargs = {arguments}"));
    app.terret(&["tools"]).exits(0);
    assert_eq!(std::fs::read_to_string(app.path("starts")).unwrap(), "started\n");
}

#[test]
fn a_list_ends_at_an_empty_or_repeated_cursor() {
    for last in [json!(""), json!("second"), json!("third")] {
        let pages = json!({
            "first": page(&["a"], json!("second")),
            "second": page(&["b"], json!("third")),
            "third": page(&["b", "c"], last),
        });
        let Some((app, _)) = scripted("stdio", pages, json!({})) else { return };
        assert_eq!(app.tool_names(), ["a", "b", "c"]);
    }
}

fn with_odd_schemas() -> Option<App> {
    let tool = |name: &str, field: Value| json!({"name": name, "inputSchema": {"properties": {"x": field}}});
    let tools = json!([
        tool("js", json!({"type": "string", "pattern": r"^[\w-.]+$"})),
        tool("py", json!({"type": "string", "pattern": r"\A(?P<n>\d+)\Z"})),
        tool("needs", json!({"type": "string", "required": true})),
        tool("unreadable", json!({"type": "integer", "pattern": "(?<"})),
        tool("list", json!({"type": "array", "maxItems": 1})),
        {"name": "bare", "description": null, "annotations": {"readOnlyHint": "yes"}},
        {"description": "It has no name."},
    ]);
    Some(scripted("stdio", json!({"first": json!({"tools": tools}).to_string()}), json!({}))?.0)
}

#[test]
fn a_schema_in_any_dialect_gives_a_usable_tool_whose_rules_still_hold() {
    let Some(app) = with_odd_schemas() else { return };
    app.terret(&["check"]).exits(0);
    let cases = [
        ("js", json!("a-b.c"), json!("a b")),
        ("py", json!("12"), json!("12x")),
        ("needs", json!(""), Value::Null),
        ("unreadable", json!(1), json!("one")),
        ("list", json!([1]), json!([1, 2])),
    ];
    for (tool, good, bad) in cases {
        let model = Mock::script([calls([(tool, json!({"x": good})), (tool, json!({"x": bad})), ("bare", json!({}))])]);
        let app = with_odd_schemas().unwrap().model(&model);
        assert_eq!(app.ask("go").exits(0).codes(), ["ok", "bad_input", "ok"], "{tool}");
        assert_eq!(model.count(), 2, "{tool}: the first form of the schemas was taken");
    }
}

#[test]
fn a_server_that_refuses_a_schema_gets_a_plainer_one_and_the_original_still_holds() {
    let Some(app) = with_odd_schemas() else { return };
    let model = Mock::with(|request| match request.text.contains("\"maxItems\"") {
        true => Reply::http(400, json!({"error": {"message": "Unknown name at 'tools[0].function_declarations[4]'"}})),
        false if request.follows_call() => say("Done."),
        false => call("list", json!({"x": ["a", "b"]})),
    });
    assert_eq!(app.model(&model).ask("go").exits(0).codes(), ["bad_input"]);
    assert_mentions(&model.last().body["tools"], "(maxItems: 1)");
}

#[test]
fn the_official_sdks_plain_values_lose_their_wrapper() {
    let Some((app, _)) = with_server(app(&[], ""), "sdk_server.py", "stdio") else { return };
    let model = Mock::script([calls(["count", "names", "score"].map(|tool| (tool, json!({}))))]);
    let results = app.model(&model).ask("go").exits(0).results();
    assert_eq!(
        Value::from_iter(results.iter().map(|result| result["data"].clone())),
        json!([5, ["a", "7"], {"result": 5}])
    );
}

#[test]
fn a_later_run_has_the_tools_that_a_server_has_announced() {
    for (file, transport) in [("sdk_server.py", "stdio"), ("sdk_server.py", "http"), ("old_server.py", "stdio")] {
        let Some((app, _server)) = with_server(app(&[], ""), file, transport) else { return };
        let model = Mock::with(
            |request| if request.follows_call() { say("Done.") } else { call(request.request(), json!({})) },
        );
        let app = app.model(&model);
        let host = app.serve(&[]);
        let result = |tool: &str| {
            let events = host.events(&host.begin(tool, tool));
            events.iter().find(|event| event["type"] == "tool_result").unwrap()["result"].clone()
        };
        assert_eq!(result("vault")["ok"], false);
        assert_eq!(result("unlock")["data"], "Unlocked.");
        // Over HTTP the news comes on a stream of its own, which may be the slower.
        if transport == "http" {
            wait_until("the news has come", || result("vault")["ok"] == true);
        }
        assert_eq!(result("vault")["data"], "open", "{file} {transport}");
    }
}
