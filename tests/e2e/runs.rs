//! Threads, the journal, and ending runs.

use serde_json::json;
use terret_test_support::{App, Mock, Reply, Running, call, calls, say, wait_until};

use crate::{WRITABLE, app, assert_mentions};

/// A run in thread `t` that is in the middle of the first of two calls.
fn stuck() -> (Mock, App, Running) {
    let append = |line: &str| ("append", json!({"path": "out/log", "line": line, "millis": 3_600_000}));
    let model = Mock::script([calls([append("first"), append("second")])]);
    let app = app(&["kit"], &format!("{WRITABLE}timeout = \"1h\"")).model(&model);
    let run = app.spawn(&["run", "go", "--json", "--thread", "t"]);
    wait_until("the call begins", || !app.read("out/log").is_empty());
    (model, app, run)
}

#[test]
pub fn a_thread_continues_across_commands_and_shares_nothing_with_another() {
    let add = || call("add", json!({"a": 1, "b": 1}));
    let model = Mock::script([add(), say("first answer"), add(), say("second answer")]);
    let app = app(&["kit"], "").model(&model);
    app.terret(&["run", "first request"]).exits(0);
    app.terret(&["call", "increment"]).exits(0);
    app.terret_with_input(&["run", "-", "--continue"], b"second request\n").exits(0);
    let request = model.last();
    assert!(["first request", "first answer", "second request"].iter().all(|text| request.mentions(text)));
    assert_eq!(request.results()[1]["variable"], "add_2");

    app.terret(&["run", "elsewhere"]).exits(0);
    assert_eq!(model.last().messages().len(), 2);
}

#[test]
fn show_prints_the_events_that_the_run_printed() {
    let model = Mock::script([call("rows", json!({"seed": 1, "bytes": 20_000})), say("Done.")]);
    let app = app(&["kit"], "").model(&model);
    let mut live = app.ask("go").lines();
    let streamed: String = live
        .iter()
        .filter(|event| event["type"] == "text_delta")
        .map(|event| event["text"].as_str().unwrap())
        .collect();
    assert_eq!(streamed, "Done.");
    live.retain(|event| event.get("seq").is_some());
    assert_eq!(
        live.iter().map(|event| &event["type"]).collect::<Vec<_>>(),
        ["run_started", "tool_call", "tool_result", "run_finished"]
    );
    assert_eq!((&live[3]["answer"], &live[3]["usage"]["input_tokens"]), (&json!("Done."), &json!(200)));

    app.write("agent.toml", "broken");
    assert_eq!(app.terret(&["show", &app.latest_run(), "--json"]).lines(), live);
    assert_eq!(app.read(".terret/state/.gitignore"), "*\n");
    app.terret(&["show", "nope"]).exits(2).complains(&["no run `nope`"]);
}

#[test]
#[cfg(unix)]
fn ctrl_c_in_a_call_leaves_no_call_without_a_result() {
    let (model, app, run) = stuck();
    let finished = run.interrupt().exits(130);
    assert_eq!(finished.last()["status"], "cancelled");
    assert_eq!(finished.codes(), ["cancelled", "cancelled"]);
    app.ask("and now?").exits(0);
    assert_mentions(&model.last().results()[0]["error"], "may have taken effect");
    assert_eq!(app.read("out/log"), "first\n");
}

#[test]
pub fn a_running_thread_is_busy_until_another_process_cancels_its_run() {
    let (_model, app, run) = stuck();
    assert_eq!(app.runs()[0]["status"], "running");
    app.ask("me too").exits(1).complains(&["busy"]);
    app.terret(&["cancel", &app.latest_run()]).exits(0);
    run.finish().exits(130);
    app.ask("me too").exits(0);
}

#[test]
pub fn a_killed_run_is_interrupted_and_its_thread_goes_on() {
    let (model, app, run) = stuck();
    run.kill();
    assert_eq!(app.runs()[0]["status"], "interrupted");
    app.ask("and now?").exits(0);
    let results = model.last().results();
    assert_eq!([&results[0]["code"], &results[1]["code"]], ["interrupted", "cancelled"]);
    assert_eq!(app.runs()[1]["status"], "cancelled");
}

#[test]
fn a_run_that_waits_for_its_model_can_be_cancelled_even_after_a_kill() {
    let model = Mock::script([Reply::Hang]);
    let app = app(&[], "").model(&model);
    let run = app.spawn(&["run", "go"]);
    wait_until("the model is asked", || !model.requests().is_empty());
    run.kill();
    app.terret(&["cancel", &app.latest_run()]).exits(0);
    assert_eq!(app.runs()[0]["status"], "cancelled");
}

#[test]
fn a_store_from_a_newer_terret_is_refused_and_left_untouched() {
    let app = app(&["kit"], "");
    app.terret(&["call", "increment"]).exits(0);
    let store = app.path(".terret/state/store.db");
    rusqlite::Connection::open(&store).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = std::fs::read(&store).unwrap();
    app.terret(&["call", "increment"]).exits(1).complains(&["a newer Terret wrote it"]);
    assert!(std::fs::read(&store).unwrap() == before);
}

#[test]
fn a_store_survives_moving_and_renaming_its_app() {
    let old = app(&["kit"], "name = \"old\"");
    let new = app(&["kit"], "name = \"new\"");
    old.call("increment", json!({}));
    std::fs::rename(old.path(".terret"), new.path(".terret")).unwrap();
    assert_eq!(new.call("increment", json!({}))["data"], 2);
}

#[test]
fn an_empty_or_oversized_request_is_refused() {
    let model = Mock::script([]);
    let app = app(&[], "").model(&model);
    app.terret(&["run", " "]).exits(2).complains(&["empty"]);
    app.terret_with_input(&["run", "-"], &vec![b'x'; 2 << 20]).exits(2).complains(&["1 MiB"]);
    assert!(model.requests().is_empty());
}
