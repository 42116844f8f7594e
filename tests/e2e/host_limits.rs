//! What a host holds, stores and sends stays in bounds, however much is asked of it.

use std::path::Path;
use std::thread;

use serde_json::{Value, json};
use terret_test_support::{Mock, call, say, script};

use crate::serve::path_of;
use crate::{BOSS, CLERK, FAST, app};

fn bytes_under(folder: &Path) -> u64 {
    let size = |path: &Path| if path.is_dir() { bytes_under(path) } else { path.metadata().unwrap().len() };
    folder.read_dir().unwrap().map(|entry| size(&entry.unwrap().path())).sum()
}

#[test]
fn forty_plugins_that_allocate_without_end_share_one_budget() {
    let model = Mock::with(|request| match request.follows_call() {
        true => say(request.results()[0]["code"].as_str().unwrap()),
        false => call("misbehave", json!({"how": "allocate"})),
    });
    let app = app(&["rogue", "redact"], FAST).model(&model).env("TERRET_MEMORY", "200MB");
    // It must not be made to deny by what the others hold.
    app.policy("custom/redact", "plugin: redact", "");
    app.terret(&["check"]).exits(0);
    let server = app.serve(&[]);
    let ask = || assert_eq!(server.post("/v1/runs", json!({"input": "go"})).is(200)["answer"], "out_of_memory");
    thread::scope(|scope| (0..40).for_each(|_| drop(scope.spawn(ask))));
    assert!(server.megabytes("VmHWM") < 400.0, "{} MB", server.megabytes("VmHWM"));
}

#[test]
fn scripts_that_do_not_all_fit_take_turns_and_so_do_specialists() {
    let model = Mock::with(|request| match (request.request(), request.follows_call()) {
        ("delegate", false) => call("delegate_to_sums", json!({"task": "go"})),
        ("delegate", true) => say(&request.results()[0]["data"].to_string()),
        _ => script("final_answer(1 + 2)"),
    });
    let sums = "[agents.sums]\ndescription = \"Adds.\"\ninstructions = \"sums\"";
    let app = app(&[], &format!("{FAST}{sums}")).model(&model).env("TERRET_MEMORY", "400MB");
    let server = app.serve(&[]);
    for (input, answer) in [("go", json!(3)), ("delegate", json!("3"))] {
        let ask = || assert_eq!(server.post("/v1/runs", json!({"input": input})).is(200)["answer"], answer);
        thread::scope(|scope| (0..30).for_each(|_| drop(scope.spawn(ask))));
    }
}

#[test]
fn a_reader_of_events_that_stops_reading_holds_a_few_megabytes() {
    let model = Mock::script([script("for seed in range(150):\n    rows(seed=seed, bytes=40000)")]);
    let app = app(&["kit"], &format!("{FAST}limits.tool_calls = 200")).model(&model);
    let run = app.ask("go").exits(0);
    assert!(run.stdout.len() > 6_000_000, "{}", run.stdout.len());
    let server = app.serve(&[]);
    let events = format!("{}/events", path_of(&run.last()));
    let begin_to_read = || {
        let mut reader = server.stream(&events, Value::Null);
        reader.nth(10).unwrap();
        reader
    };
    let first = begin_to_read();
    let before = server.megabytes("VmRSS");
    let readers: Vec<_> = (0..20).map(|_| begin_to_read()).collect();
    let each = (server.megabytes("VmRSS") - before) / readers.len() as f64;
    assert!(each < 4.0, "{each} MB");
    assert_eq!(first.last().unwrap()["status"], "answered");
}

#[test]
fn a_long_thread_is_stored_in_under_five_times_what_was_said() {
    let words = |seed: usize| String::from_iter((0..200).map(|place| format!("w{} ", seed * 200 + place)));
    let model = Mock::with(|request| say(&request.request().replace('w', "v")));
    let app = app(&[], FAST).model(&model);
    let server = app.serve(&[]);
    let mut said = 0;
    for turn in 0..150 {
        said += 2 * words(turn).len() as u64;
        assert_eq!(server.post("/v1/runs", json!({"input": words(turn), "thread": "t"})).is(200)["status"], "answered");
    }
    server.process.interrupt();
    // Opening and closing it folds SQLite's log into the file.
    app.runs();
    let stored = app.path(".terret/state/store.db").metadata().unwrap().len();
    assert!(stored > said && stored < 5 * said, "{stored} bytes for {said}");
}

#[test]
fn ten_times_the_delegations_cost_about_ten_times_the_tokens() {
    let bytes_sent = |count: usize| {
        let code = format!("for n in range({count}):\n    delegate_to_clerk(task=f'File paper {{n}}.')");
        let model = Mock::team([(BOSS, vec![script(&code)])]);
        let limits = "limits = { steps = 1000, tool_calls = 1000 }\n";
        app(&[], &format!("{FAST}{limits}{CLERK}")).model(&model).ask("go").exits(0);
        let requests = model.requests_of("clerk");
        assert_eq!(requests.len(), count);
        requests.iter().map(|request| request.bytes).sum::<usize>()
    };
    let ratio = bytes_sent(500) as f64 / bytes_sent(50) as f64;
    assert!(ratio < 12.0, "{ratio}");
}

#[test]
fn the_cache_of_compiled_code_keeps_to_its_limit() {
    let cache = tempfile::tempdir().unwrap();
    let with = |plugin: &str| app(&[plugin], "").env("TERRET_CACHE", cache.path().to_str().unwrap());
    with("kit").terret(&["check"]).exits(0);
    let limit = bytes_under(&cache.path().join("code")) * 5 / 4;
    let rogue = with("rogue").env("TERRET_CACHE_LIMIT", format!("{limit}B"));
    assert_eq!(rogue.call("misbehave", json!({"how": "well"}))["data"], "well");
    assert!((limit / 10..=limit).contains(&bytes_under(&cache.path().join("code"))));
}
