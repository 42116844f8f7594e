//! No plugin can take the planner down.

use serde_json::json;
use terret_test_support::{Mock, call, calls, guest};

use crate::{app, assert_mentions};

#[test]
fn whatever_a_plugin_does_the_planner_gets_an_envelope_and_the_next_call_works() {
    let misbehave = |how: &str| ("misbehave", json!({"how": how}));
    let faults = [
        (misbehave("panic"), "crashed"),
        (misbehave("exit"), "crashed"),
        (misbehave("stray"), "crashed"),
        (misbehave("spin"), "timeout"),
        (misbehave("sleep"), "timeout"),
        (misbehave("recurse"), "crashed"),
        (misbehave("allocate"), "out_of_memory"),
        (misbehave("flood"), "too_large"),
        (misbehave("huge"), "too_large"),
        (misbehave("hoard"), "too_large"),
        (("not_json", json!({})), "bad_output"),
        (("giant", json!({})), "too_large"),
        (("deep", json!({})), "bad_output"),
        (("off_schema", json!({})), "bad_output"),
    ];
    let model =
        Mock::script(faults.iter().flat_map(|(fault, _)| [calls([fault.clone()]), call("remembered", json!({}))]));
    let app = app(&["rogue", "bare"], "mode = \"fast\"\n[plugins.rogue]\ntimeout = \"3s\"").model(&model);
    app.ask("go").exits(0);

    let results = model.last().results();
    assert_eq!(results.len(), 2 * faults.len());
    for (pair, (fault, code)) in results.chunks(2).zip(&faults) {
        assert_eq!((&pair[0]["ok"], &pair[0]["code"]), (&json!(false), &json!(code)), "{fault:?}: {}", pair[0]);
        assert_eq!(pair[1]["data"], json!([]), "the writes of {fault:?} were kept");
    }
    assert_eq!(results[0]["error"], "It crashed: the kettle is empty");
}

#[test]
fn spinning_plugins_starve_no_other_call() {
    let spin = ("misbehave", json!({"how": "spin"}));
    let model = Mock::script([calls(vec![spin; 8].into_iter().chain([("add", json!({"a": 1, "b": 2}))]))]);
    let app =
        app(&["rogue", "kit"], "[plugins.rogue]\ntimeout = \"1h\"").model(&model).env("TOKIO_WORKER_THREADS", "1");
    let run = app.spawn(&["run", "go", "--json"]);
    terret_test_support::wait_until("the sum arrives", || run.stdout().contains("\"data\":3"));
    run.interrupt().exits(130);
}

#[test]
pub fn ten_parallel_increments_count_ten_and_a_failed_one_does_not_count() {
    let failing = ("increment", json!({"then_fail": true}));
    let model = Mock::script([calls(vec![("increment", json!({})); 10].into_iter().chain([failing]))]);
    let app = app(&["kit"], "").model(&model);
    let mut counts: Vec<_> = app.ask("go").results().iter().filter_map(|result| result["data"].as_u64()).collect();
    counts.sort();
    assert_eq!(counts, (1..=10).collect::<Vec<_>>());
    assert_eq!(app.call("increment", json!({}))["data"], 11);
    assert_eq!(app.terret(&["call", "increment", "--thread", "other"]).last()["data"], 1);
}

#[test]
pub fn ten_processes_share_a_new_store_and_the_state_of_an_app() {
    let app = app(&["kit"], "[plugins.kit]\nstate = \"app\"");
    let processes: Vec<_> = (0..10).map(|_| app.spawn(&["call", "increment"])).collect();
    processes.into_iter().for_each(|process| drop(process.finish().exits(0)));
    assert_eq!(app.call("increment", json!({}))["data"], 11);
}

#[test]
fn files_that_are_not_plugins_are_named_with_their_cause_and_the_rest_load() {
    let app = app(&["bare"], "");
    let whole = std::fs::read(guest("kit")).unwrap();
    app.write("plugins/module.wasm", wat::parse_str("(module)").unwrap());
    app.write("plugins/half.wasm", &whole[..whole.len() / 2]);
    app.write("plugins/text.wasm", "version https://example.com/spec/v1");
    app.write("plugins/idle.wasm", wat::parse_str("(component)").unwrap());
    app.write("plugins/needy.wasm", wat::parse_str("(component (import \"launch\" (func)))").unwrap());
    app.write("plugins/._bare.wasm", "left by macOS");
    let causes = [
        "module.wasm was not loaded: it is a core module",
        "half.wasm was not loaded: it is truncated",
        "text.wasm was not loaded: it is not WebAssembly",
        "idle.wasm was not loaded: it exports neither",
        "needy.wasm was not loaded: it imports something",
    ];
    let called = app.terret(&["call", "greet"]).exits(0).complains(&causes);
    assert_eq!(called.last(), json!({"ok": true, "data": "greet"}));
    assert!(!called.stderr.contains("._bare"));
    app.terret(&["check"]).exits(2).complains(&causes);
}

#[test]
fn a_plugin_is_compiled_once_and_again_if_it_or_the_cache_changes() {
    let cache = tempfile::tempdir().unwrap();
    let app = app(&["bare"], "").env("TERRET_CACHE", cache.path().to_str().unwrap());
    let compiles = |tool| app.terret(&["call", tool]).exits(0).stderr.contains("compiling bare");
    assert!(compiles("greet"));
    assert!(!compiles("greet"));

    let entries = cache.path().join("code").read_dir().unwrap().next().unwrap().unwrap().path();
    for entry in entries.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let mut bytes = std::fs::read(&entry).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        std::fs::write(entry, bytes).unwrap();
    }
    assert!(compiles("greet"));

    std::fs::copy(guest("rogue"), app.path("plugins/bare.wasm")).unwrap();
    assert!(compiles("remembered"));
}

#[test]
pub fn json_at_the_nesting_limit_can_be_stored_and_read_back() {
    let app = app(&["bare"], "");
    let nested = "[".repeat(128) + &"]".repeat(128);
    assert!(app.terret(&["call", "deepest_allowed"]).exits(0).stdout.contains(&nested));
    assert!(app.terret(&["show", &app.latest_run(), "--json"]).exits(0).stdout.contains(&nested));
}

#[test]
fn the_sdk_makes_a_schema_of_types_and_doc_comments() {
    let tools = app(&["kit"], "").terret(&["tools", "--json"]).lines();
    assert_eq!(tools[0]["name"], "add");
    let nights = tools.iter().find(|tool| tool["name"] == "nights").unwrap();
    assert_eq!(nights["description"], "Counts the nights of a trip.");
    assert_eq!(nights["annotations"], json!({"readOnlyHint": true}));
    assert_eq!(nights["output_schema"]["type"], "integer");
    let stops = &nights["input_schema"]["properties"]["stops"];
    assert_eq!(
        (&stops["description"], &stops["items"]["required"]),
        (&json!("In the order visited."), &json!(["city"]))
    );
}

#[test]
fn call_prints_the_envelope_and_what_the_plugin_printed_apart() {
    let called = app(&["kit"], "").terret(&["call", "look_up", r#"{"name":"x"}"#]).exits(1).complains(&["looking for"]);
    assert_eq!(called.lines(), [json!({"ok": false, "code": "not_found", "error": "Nothing is there."})]);
    assert_mentions(&app(&["kit"], "").call("read_file", json!({"path": "x"})), "not_found");
}
