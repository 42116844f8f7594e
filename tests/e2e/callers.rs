//! Who asked: a run's user and metadata, and finding runs again.

use serde_json::{Value, json};
use terret_test_support::{Mock, Postgres, call, rpc, say, script};

use crate::{FAST, app, assert_mentions};

fn looking() -> Mock {
    Mock::with(|request| if request.follows_call() { say("Seen.") } else { call("surroundings", json!({})) })
}

fn seen_by_tool(events: &[Value]) -> Value {
    let result = events.iter().find(|event| event["type"] == "tool_result" && event["tool"] == "surroundings");
    result.unwrap()["result"]["data"]["metadata"].clone()
}

#[test]
fn metadata_reaches_a_specialists_script_after_a_pause_and_never_the_model() {
    let model = Mock::team([
        (crate::BOSS, vec![call("delegate_to_clerk", json!({"task": "Look."}))]),
        ("Look.", vec![script("print(surroundings()['ok'])")]),
    ]);
    let clerk = "[agents.clerk]\ndescription = \"Looks.\"\ninstructions = \"Look.\"\ntools = [\"surroundings\"]";
    let app = app(&["kit"], &format!("{FAST}{clerk}")).model(&model);
    app.policy("approvals/send", "required_tools: [delegate_to_clerk]", "");
    app.terret(&["run", "go", "--meta", "customer=c-007", "--meta", "note=a=b", "--thread", "t"]).exits(3);
    let resumed = app.terret(&["resume", &app.latest_run(), "--approve", "--json"]).exits(0);
    assert_eq!(seen_by_tool(&resumed.lines()), json!({"customer": "c-007", "note": "a=b"}));
    assert!(model.requests().iter().all(|request| !request.text.contains("c-007")));
    app.terret(&["run", "go", "--meta", "customer"]).exits(2).complains(&["KEY=VALUE"]);
}

#[test]
fn metadata_is_for_one_run_and_a_policy_can_read_it() {
    let app = app(&["kit", "judge"], FAST);
    app.policy("custom/blocked", "plugin: judge\nconfig: {deny_if_metadata: barred}", "");
    let look = |more: &[&str]| app.terret(&[&["call", "surroundings", "--thread", "t"], more].concat()).last();
    assert_eq!(look(&["--meta", "barred=yes"])["code"], "denied");
    assert_eq!(look(&[])["data"]["metadata"], json!({}));
}

#[test]
fn every_protocol_has_a_place_for_metadata() {
    let model = looking();
    let app = app(&["kit"], FAST).model(&model);
    let server = app.serve(&[]);
    let metadata = json!({"customer": {"id": 7}});
    let newest = || {
        let run = server.get("/v1/runs?limit=1").is(200)["runs"][0]["run"].take();
        server.events(&format!("/v1/runs/{}", run.as_str().unwrap()))
    };
    let start = |metadata: &Value| {
        server.with("idempotency-key", "k").post("/v1/runs", json!({"input": "go", "metadata": metadata}))
    };
    assert_eq!(start(&metadata).is(200)["run"], start(&metadata).is(200)["run"]);
    assert_eq!(seen_by_tool(&newest()), metadata);
    start(&json!({"customer": 8})).is(422);
    assert_mentions(
        &server.post("/v1/runs", json!({"input": "go", "metadata": {"a": "x".repeat(1 << 20)}})).is(400),
        "1 MiB",
    );

    let messages = json!([{"role": "user", "content": "go"}]);
    let input =
        json!({"threadId": "u", "runId": "r", "messages": messages, "forwardedProps": {"metadata": {"by": "agui"}}});
    server.stream("/agui", input).for_each(drop);
    assert_eq!(seen_by_tool(&newest()), json!({"by": "agui"}));

    let message = json!({"parts": [{"text": "go"}], "metadata": {"by": "a2a"}});
    let params = json!({"message": message, "metadata": {"by": "the request", "also": 1}});
    server.post("/a2a", rpc("SendMessage", params)).is(200);
    assert_eq!(seen_by_tool(&newest()), json!({"by": "a2a", "also": 1}));
}

fn runs_are_found_by_status_time_and_user() {
    let model =
        Mock::with(|request| if request.request() == "wait" { call("increment", json!({})) } else { say("Hi.") });
    let app = app(&["kit"], FAST).model(&model);
    app.policy("approvals/count", "required_tools: [increment]", "");
    for (request, user) in [("one", "ann"), ("wait", "ann"), ("two", "bob"), ("three", "ann")] {
        app.terret(&["run", request, "--user", user]);
    }
    app.terret(&["run", "four", "--user", "bob", "--continue"]).exits(0);
    assert!(model.last().mentions("two") && !model.last().mentions("three"));
    let inputs = |runs: &[Value]| Value::from_iter(runs.iter().map(|run| run["input"].clone()));
    let listed = |flags: &[&str]| inputs(&app.terret(&[&["runs", "--json"], flags].concat()).exits(0).lines());
    assert_eq!(listed(&["--user", "bob"]), json!(["four", "two"]));
    assert_eq!(listed(&["--status", "waiting"]), json!(["wait"]));
    assert_eq!(listed(&["--user", "ann", "--status", "answered", "--since", "1d", "--limit", "1"]), json!(["three"]));
    assert_eq!([listed(&["--since", "2999-01-01"]), listed(&["--status", "running"])], [json!([]), json!([])]);
    app.terret(&["runs", "--since", "lately"]).exits(2).complains(&["like 2h"]);

    let app = app.env("TERRET_TOKENS", "ann:token");
    let server = app.serve(&[]);
    let ann = server.bearing("token");
    let page = |query: &str| ann.get(&format!("/v1/runs?{query}")).is(200);
    let first = page("limit=2&since=2020-01-01T00:00:00Z");
    let second = page(&format!("limit=2&before={}", first["next"].as_str().unwrap()));
    let pages =
        [&first, &second, &page("status=waiting&user=ann")].map(|page| inputs(page["runs"].as_array().unwrap()));
    assert_eq!((json!(pages), &second["next"]), (json!([["three", "wait"], ["one"], ["wait"]]), &Value::Null));
    ann.get("/v1/runs?user=bob").is(403);
    ann.get("/v1/runs?status=done").is(400);
    server.get("/v1/runs").is(401);
}

#[test]
fn runs_are_found_by_status_time_and_user_in_sqlite() {
    runs_are_found_by_status_time_and_user();
}

#[test]
fn runs_are_found_by_status_time_and_user_in_postgresql() {
    Postgres::start().inspect(|postgres| postgres.stands_in(runs_are_found_by_status_time_and_user));
}
