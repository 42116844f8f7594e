//! The HTTP API.

use std::thread;

use serde_json::{Value, json};
use terret_test_support::{App, Gate, Mock, Reply, call, calls, say, script, wait_until};

use crate::{FAST, WRITABLE, app, assert_mentions};

/// An app whose model pays whoever a request names, which needs approval.
pub fn paying() -> (App, Mock) {
    let model = Mock::with(|request| match request.follows_call() {
        true => say("Paid."),
        false => calls(request.request().split(' ').map(|to| ("pay", json!({"to": to, "amount": 1})))),
    });
    let app = app(&["kit"], &format!("{FAST}{WRITABLE}")).model(&model);
    app.policy("approvals/pay", "required_tools: [pay]", "");
    (app, model)
}

pub fn path_of(outcome: &Value) -> String {
    format!("/v1/runs/{}", outcome["run"].as_str().unwrap())
}

fn stored(events: Vec<Value>) -> Vec<Value> {
    events.into_iter().filter(|event| event["seq"].is_u64()).collect()
}

#[test]
fn a_run_is_waited_for_streamed_or_left_and_its_events_are_those_of_the_command_line() {
    let model = Mock::with(
        |request| if request.follows_call() { say("It is 5.") } else { call("add", json!({"a": 2, "b": 3})) },
    );
    let app = app(&["kit"], FAST).model(&model);
    let server = app.serve(&[]);
    let waited = server.post("/v1/runs", json!({"input": "sum"})).is(200);
    assert_eq!((&waited["type"], &waited["answer"]), (&json!("run_finished"), &json!("It is 5.")));
    assert_eq!(server.get(&path_of(&waited)).is(200), waited);

    let streamed: Vec<_> = server.stream("/v1/runs", json!({"input": "again", "thread": waited["thread"]})).collect();
    let text: String = streamed
        .iter()
        .filter(|event| event["type"] == "text_delta")
        .map(|event| event["text"].as_str().unwrap())
        .collect();
    assert!(text == "It is 5." && model.last().mentions("sum"));
    assert_eq!(app.terret(&["show", streamed[0]["run"].as_str().unwrap(), "--json"]).lines(), stored(streamed));
    assert_mentions(&server.get("/metrics").is(200), "terret_tool_calls_total{tool=\"add\",outcome=\"ok\"} 2");

    for (body, status) in [
        (json!({}), 400),
        (json!({"input": " "}), 400),
        (json!({"input": "x", "wiat": false}), 400),
        (json!({"input": "x".repeat(2 << 20)}), 413),
        (json!({"input": "x", "variables": {"v": "x".repeat(4 << 20)}}), 413),
    ] {
        assert!(server.post("/v1/runs", body).is(status)["error"]["message"].is_string());
    }
}

#[test]
pub fn a_run_outlives_its_client_and_one_that_reconnects_misses_nothing() {
    let gate = Gate::default();
    let model = Mock::script([call("add", json!({"a": 2, "b": 3})), gate.hold(call("add", json!({"a": 1, "b": 1})))]);
    let app = app(&["kit"], FAST).model(&model);
    let server = app.serve(&[]);
    let other = app.serve(&[]);
    let before: Vec<_> = server.stream("/v1/runs", json!({"input": "go", "thread": "t"})).take(2).collect();
    let run = path_of(&before[0]);
    assert_eq!(server.get(&run).is(200)["status"], "running");
    server.post("/v1/runs", json!({"input": "me too", "thread": "t"})).is(409);
    server.delete("/v1/threads/t").is(409);
    let readers =
        [&server, &other].map(|host| host.with("last-event-id", "2").stream(&format!("{run}/events"), Value::Null));
    gate.open();
    for reader in readers {
        let whole = stored([before.clone(), reader.collect()].concat());
        assert_eq!(whole, stored(server.events(&run)));
        assert_eq!((whole.len(), &whole[5]["answer"]), (6, &json!("done")));
    }
}

#[test]
fn a_reader_that_has_stopped_does_not_hold_up_its_run() {
    let model = Mock::script([script("for n in range(300):\n  rows(seed=n, bytes=60000)")]);
    let app = app(&["kit"], FAST).model(&model);
    let server = app.serve(&[]);
    let mut stalled = server.stream("/v1/runs", json!({"input": "go"}));
    let run = path_of(&stalled.next().unwrap());
    wait_until("the run ends", || model.requests().len() == 2);
    wait_until("its end is stored", || server.get(&run).is(200)["status"] == "answered");
    assert_eq!(stalled.filter(|event| event["type"] == "tool_result").count(), 301);
}

#[test]
fn past_the_limit_a_request_gets_429_until_a_run_is_cancelled() {
    let model = Mock::script([Reply::Hang]);
    let app = app(&[], FAST).model(&model);
    let server = app.serve(&["--max-runs", "1"]);
    let run = server.begin("go", "t");
    wait_until("the model is asked", || model.requests().len() == 1);
    let refused = server.post("/v1/runs", json!({"input": "go"}));
    assert_eq!((refused.status, refused.headers["retry-after"].to_str().unwrap()), (429, "1"));
    assert_eq!(server.post(&format!("{run}/cancel"), Value::Null).is(200)["status"], "cancelled");
    assert_eq!(server.post("/v1/runs", json!({"input": "go", "thread": "t"})).is(200)["answer"], "done");
}

#[test]
pub fn a_post_that_is_retried_with_its_key_runs_once_even_at_once_or_after_a_restart() {
    let model = Mock::script([]);
    let app = app(&[], FAST).model(&model);
    let post = |server: &terret_test_support::Client, input: &str| {
        server.with("idempotency-key", "k").post("/v1/runs", json!({"input": input}))
    };
    let server = app.serve(&[]);
    let twins: Vec<_> = thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(|| post(&server, "go").is(200))).map(|twin| twin.join().unwrap()).into()
    });
    server.process.kill();
    let server = app.serve(&[]);
    assert_eq!(twins, vec![post(&server, "go").is(200); 6]);
    post(&server, "something else").is(422);
    server.with("idempotency-key", "k").post("/v1/runs", json!({"input": "go", "variables": {"x": 1}})).is(422);
    assert_eq!(model.requests().len(), 1);
}

#[test]
pub fn an_approval_outlasts_kill_9_and_its_call_runs_once_though_approvals_race() {
    let (app, _model) = paying();
    let server = app.serve(&[]);
    let waiting = server.post("/v1/runs", json!({"input": "a b c", "thread": "t"})).is(200);
    assert_eq!(waiting["approvals"][0]["arguments"], json!({"to": "a", "amount": 1}));
    server.process.kill();
    let run = path_of(&waiting);
    let hosts = [app.serve(&[]), app.serve(&[])];
    hosts[0].post("/v1/runs", json!({"input": "d", "thread": "t"})).is(409);
    hosts[0].post(&format!("{run}/approvals/a9"), json!({"approve": true})).is(404);
    let decide = |host: usize, id: &str| {
        hosts[host].post(&format!("{run}/approvals/{id}"), json!({"approve": id != "a2", "reason": "no"})).status
    };
    let racers = [(0, "a1"), (0, "a1"), (1, "a1"), (1, "a2"), (0, "a3")];
    let mut statuses = thread::scope(|scope| {
        racers.map(|(host, id)| scope.spawn(move || decide(host, id))).map(|racer| racer.join().unwrap())
    });
    statuses[..3].sort();
    assert_eq!(statuses, [200, 409, 409, 200, 200]);
    assert_eq!(
        (app.read("out/payments"), &hosts[1].get(&run).is(200)["answer"]),
        ("a 1\nc 1\n".into(), &json!("Paid."))
    );
}

#[test]
pub fn sigterm_drains_and_what_is_left_resumes_at_the_next_start() {
    let quick = Gate::default();
    let slow = Gate::default();
    let model = Mock::script([
        quick.hold(say("Drained.")),
        call("append", json!({"path": "out/log", "line": "once"})),
        slow.hold(say("lost")),
        say("Resumed."),
    ]);
    let app = app(&["kit"], &format!("{FAST}{WRITABLE}")).model(&model);
    let server = app.serve(&["--drain", "1h"]);
    let events = server.stream("/v1/runs", json!({"input": "go"}));
    server.process.signal("TERM");
    wait_until("it drains", || server.get("/healthz").status == 503);
    server.post("/v1/runs", json!({"input": "late"})).is(503);
    quick.open();
    assert_eq!(events.last().unwrap()["answer"], "Drained.");
    server.process.finish().exits(0);

    let server = app.serve(&["--drain", "10ms"]);
    let run = server.begin("go", "t");
    wait_until("the call is done", || model.requests().len() == 3);
    server.process.signal("TERM");
    server.process.finish().exits(0).complains(&["1 run will resume"]);
    assert_eq!(app.serve(&[]).events(&run).last().unwrap()["answer"], "Resumed.");
    assert_eq!(app.read("out/log"), "once\n");
}

#[test]
pub fn a_thread_is_listed_read_and_deleted_without_a_trace() {
    let model =
        Mock::script([calls([("note", json!({"text": "marmalade"})), ("rows", json!({"seed": 1, "bytes": 100_000}))])]);
    let app = app(&["kit"], FAST).model(&model);
    let server = app.serve(&[]);
    let first = server.post("/v1/runs", json!({"input": "about marmalade", "thread": "a/é"})).is(200);
    assert!(
        server
            .events(&path_of(&first))
            .iter()
            .any(|event| event["type"] == "state" && event["keys"] == json!(["marmalade"]))
    );
    let latest = server.post("/v1/runs", json!({"input": "more", "thread": "a/é"})).is(200);
    server.post("/v1/runs", json!({"input": "other", "thread": "b"})).is(200);
    let page = server.get("/v1/threads?limit=1").is(200);
    let rest = server.get(&format!("/v1/threads?before={}", page["next"].as_str().unwrap())).is(200);
    assert_eq!(
        [&page["threads"][0]["title"], &rest["threads"][0]["title"], &rest["next"]],
        [&json!("other"), &json!("about marmalade"), &Value::Null]
    );

    let thread = server.get("/v1/threads/a%2F%C3%A9").is(200);
    let said: Vec<_> = thread["messages"].as_array().unwrap().iter().map(|message| &message["content"]).collect();
    assert_eq!(said, ["about marmalade", "done", "more", "done"]);
    assert_eq!(thread["state"], json!({"kit": {"marmalade": true}}));
    let whole =
        server.get(&format!("{}/values/{}", path_of(&latest), thread["variables"]["rows_1"]["ref"].as_str().unwrap()));
    assert_eq!(whole.is(200).as_array().unwrap().len(), 500);

    server.delete("/v1/threads/a%2F%C3%A9").is(204);
    server.get(&path_of(&first)).is(404);
    assert!(!app.stored_bytes().contains("marmalade"));
    server.get("/v1/threads/b").is(200);
}

#[test]
fn a_hundred_runs_at_once_see_nothing_of_one_another() {
    let gate = Gate::default();
    let held = gate.clone();
    let model = Mock::with(move |request| match request.follows_call() {
        true => say(request.request()),
        false => {
            held.hold(script(&format!("mine = note(text={:?})\nprint(mine, echo(value=mine))", request.request())))
        }
    });
    let app = app(&["kit"], FAST).model(&model);
    let server = app.serve(&[]);
    let runs: Vec<_> = (0..100).map(|number| server.begin(&format!("<mark{number}>"), &format!("t{number}"))).collect();
    wait_until("all are in progress", || model.requests().len() == 100);
    gate.open();
    let holds_only = |text: &str, mark: &str| text.contains(mark) && !text.replace(mark, "").contains("<mark");
    for (number, run) in runs.iter().enumerate() {
        let events = server.events(run);
        let mark = format!("<mark{number}>");
        assert_eq!(events.last().unwrap()["answer"], mark);
        assert!(
            events.iter().any(|event| event["output"] == format!("{mark}\n"))
                && holds_only(&json!(events).to_string(), &mark)
        );
        assert_eq!(server.get(&format!("/v1/threads/t{number}")).is(200)["state"], json!({"kit": {mark: true}}));
    }
    // A thread that begins after them has nothing of theirs either, in its system prompt or elsewhere.
    assert_eq!(server.post("/v1/runs", json!({"input": "<mark100>"})).is(200)["answer"], "<mark100>");
    assert!(model.requests().iter().all(|request| holds_only(&request.text, request.request())));
}

#[test]
fn a_served_app_is_reloaded_and_a_run_keeps_the_one_that_it_began_with() {
    let gate = Gate::default();
    let model = Mock::script([gate.hold(call("add", json!({"a": 2, "b": 3})))]);
    let app = app(&["kit"], FAST).model(&model);
    let server = app.serve(&[]);
    let run = server.begin("go", "t");
    std::fs::remove_file(app.path("plugins/kit.wasm")).unwrap();
    wait_until("it is reloaded", || server.get("/v1/app").is(200)["tools"] == json!([]));
    gate.open();
    assert!(server.events(&run).iter().any(|event| event["result"]["data"] == 5));
    app.write("agent.toml", "instru");
    wait_until("the error is shown", || server.process.stderr().contains("not reloaded"));
    server.post("/v1/runs", json!({"input": "go"})).is(200);
}
