//! The loop, and the path that every call takes.

use serde_json::{Value, json};
use terret_test_support::{Mock, call, calls, say};

use crate::{WRITABLE, app, assert_mentions};

#[test]
fn a_request_is_answered_through_a_tool() {
    let model = Mock::script([call("add", json!({"a": 2, "b": 3})), say("It is 5.")]);
    let finished =
        app(&["kit"], "").model(&model).terret(&["run", "2 + 3?"]).exits(0).complains(&["→ add", "✓ add", " ms"]);
    assert_eq!(finished.stdout, "It is 5.\n");
    assert_eq!(model.last().results(), [json!({"ok": true, "data": 5, "variable": "add_1"})]);
    assert_mentions(&model.last().messages()[0]["content"], "You are under test.");
}

#[test]
fn harmless_slips_in_arguments_are_repaired() {
    let twice = Value::from(Value::from(r#"{"a":1,"b":2}"#).to_string());
    let model = Mock::script([calls([
        ("add", json!({"a": "3", "b": 4.0})),
        ("add", twice),
        ("increment", json!("")),
        ("nights", json!({"stops": [{"city": "Oslo", "nights": "2"}, {"city": "Rome"}]})),
    ])]);
    let finished = app(&["kit"], "").model(&model).ask("go");
    let data: Vec<_> = model.last().results().iter().map(|result| result["data"].clone()).collect();
    assert_eq!(data, [7, 3, 1, 3]);
    assert_eq!(finished.events("tool_call")[0]["arguments"], json!({"a": 3, "b": 4}));
}

#[test]
fn a_bad_call_is_explained_to_the_model() {
    let cases = [
        (("add", json!({"a": "three", "b": 1})), "bad_input", "`a`: \"three\" is not of type \"integer\""),
        (("add", json!({"a": 1})), "bad_input", "\"b\" is a required property"),
        (("nights", json!({"stops": [{"city": "Oslo", "nights": 300}]})), "bad_input", "`stops.0.nights`"),
        (("add", json!("{\"a\": ")), "bad_input", "is not JSON"),
        (("add", json!([1, 2])), "bad_input", "JSON object"),
        (("readFile", json!({})), "unknown_tool", "Did you mean `read_file`?"),
        (("no such tool!", json!({})), "unknown_tool", "no tool named"),
    ];
    let model = Mock::script([calls(cases.iter().map(|case| case.0.clone()))]);
    app(&["kit"], "").model(&model).ask("go").exits(0);
    let results = model.last().results();
    assert_eq!(results.len(), cases.len());
    for (result, (_, code, words)) in results.iter().zip(cases) {
        assert_eq!(result["code"], code);
        assert_mentions(&result["error"], words);
    }
}

#[test]
fn read_only_calls_run_side_by_side_and_others_in_order() {
    let append = |line: &str, millis: u64| ("append", json!({"path": "out/log", "line": line, "millis": millis}));
    let model = Mock::script([calls([
        ("meet", json!({"me": "a", "other": "b"})),
        ("meet", json!({"me": "b", "other": "a"})),
        append("slow", 100),
        ("read_file", json!({"path": "out/log"})),
        append("quick", 0),
    ])]);
    let finished = app(&["kit"], WRITABLE).model(&model).ask("go");
    let data: Vec<_> = finished.results().iter().map(|result| result["data"].clone()).collect();
    assert_eq!(data, [json!(true), json!(true), json!("slow"), json!("slow\n"), json!("quick")]);
}

#[test]
fn a_large_result_is_a_preview_in_the_prompt_and_whole_on_request() {
    let model = Mock::script([calls([20_000, 200_000].map(|bytes| ("rows", json!({"seed": 1, "bytes": bytes}))))]);
    let app = app(&["kit"], "").model(&model);
    let mut events = app.ask("go").events("tool_result");
    events.sort_by_key(|event| event["variable"].to_string());
    for result in model.last().results() {
        assert!(result.to_string().len() < 1200, "{result}");
        assert_mentions(&result["preview_of"], "a list of 100");
    }
    assert_eq!(events[0]["result"]["data"].as_array().unwrap().len(), 100);
    assert!(events[1].to_string().len() < 1500);
    let whole = app.terret(&["show", &app.latest_run(), "--value", events[1]["ref"].as_str().unwrap()]).last();
    assert_eq!(whole.as_array().unwrap().len(), 1000);
}

#[test]
fn tools_with_one_name_are_an_error_that_a_prefix_settles() {
    let app = app(&["kit"], "");
    app.install_as("kit", "twin");
    app.terret(&["tools"]).exits(2).complains(&["`kit` and `twin` both have a tool named `add`", "prefix = "]);
    app.configure("tools = [\"*add\"]\n[plugins.twin]\nprefix = \"twin\"\ntools = [\"add\"]");
    assert_eq!(app.tool_names(), ["add", "twin_add"]);
    assert_eq!(app.call("twin_add", json!({"a": 1, "b": 1}))["data"], 2);
    assert_eq!(app.call("echo", json!({"value": 1}))["code"], "unknown_tool");
}

#[test]
fn control_codes_from_a_tool_or_a_model_do_not_reach_the_terminal() {
    let model = Mock::script([call("echo", json!({"value": "\u{9b}31m\u{202e}"})), say("\u{1b}]0;title\u{7}")]);
    let app = app(&["kit"], "").model(&model);
    let progress = app.terret(&["run", "go"]).stderr;
    let shown = app.terret(&["show", &app.latest_run()]).stdout;
    assert!(!(progress + &shown).contains(['\u{1b}', '\u{9b}', '\u{7}', '\u{202e}']));
    assert!(shown.contains("\\u001b]0;title"));
}

#[test]
fn an_argument_of_the_wrong_type_is_not_also_missing() {
    let app = app(&["kit"], "");
    app.write(
        "plugins/twice.py",
        "from terret import tool\n\n@tool\ndef twice(n: int) -> int:\n    \"Doubles.\"\n    return 2 * n\n",
    );
    for (tool, arguments) in [("add", json!({"a": "three", "b": 1})), ("twice", json!({"n": "three"}))] {
        let error = app.call(tool, arguments)["error"].to_string();
        assert!(error.contains("integer") && !error.contains("missing") && !error.contains("required p"), "{error}");
    }
}

#[test]
fn a_failure_with_an_empty_code_gets_a_valid_one() {
    assert_eq!(app(&["bare"], "").call("no_code", json!({}))["code"], "tool_error");
}

#[test]
fn a_long_id_keeps_its_digits() {
    const ID: &str = "98765432109876543211";
    let model = Mock::with(|_| terret_test_support::script("final_answer(str(order['id']))"));
    let app = app(&["kit"], "").model(&model);
    let order = format!("{{\"id\": {ID}}}");
    app.write("order.json", &order);
    for variable in [format!("order={order}"), "order=@order.json".into()] {
        assert_eq!(app.terret(&["run", "go", "--var", &variable]).exits(0).stdout.trim(), ID);
    }
    assert!(app.terret(&["call", "echo", &format!("{{\"value\": {order}}}")]).stdout.contains(ID));
    let model = Mock::script([call("note", json!(format!("{{\"text\": {ID}}}")))]);
    assert_eq!(crate::app(&["kit"], "").model(&model).ask("go").results()[0]["data"], json!([ID]));
}
