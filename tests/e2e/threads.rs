//! What the web page needs of threads and approvals: titles, search, and who decided.

use serde_json::{Value, json};
use terret_test_support::{Mock, call, calls, say, wait_until};

use crate::approvers::{office, payer};
use crate::serve::path_of;
use crate::{FAST, WRITABLE, app, assert_mentions};

#[test]
pub fn threads_are_searched_and_renamed_and_a_blocked_request_is_no_title() {
    let model = Mock::with(|request| match request.request() {
        "Pay 100%" => call("pay", json!({"to": "a", "amount": 1})),
        _ => say("Done."),
    });
    let app = app(&["kit"], FAST).model(&model);
    app.policy("approvals/pay", "required_tools: [pay]", "Pay?");
    app.policy("intent_guards/rude", "triggers: {keywords: [idiot]}", "No.");
    let server = app.serve(&[]);
    let ask = |thread: &str, input: &str| server.post("/v1/runs", json!({"input": input, "thread": thread})).is(200);
    let titles = |query: &str| {
        let listed = server.get(&format!("/v1/threads?{query}")).is(200);
        Vec::from_iter(
            listed["threads"].as_array().unwrap().iter().map(|each| each["title"].as_str().unwrap().to_owned()),
        )
    };
    assert_eq!(ask("a", "You idiot")["status"], "blocked");
    assert_eq!(titles(""), ["Blocked request"]);
    for (thread, input) in [("a", "Plan a trip"), ("a", "To Bergen"), ("b", "Pay 100%")] {
        ask(thread, input);
    }
    assert_eq!(titles(""), ["Pay 100%", "Plan a trip"]);
    assert_eq!(
        [titles("search=BERG"), titles("search=%25"), titles("waiting=true")],
        [["Plan a trip"], ["Pay 100%"], ["Pay 100%"]]
    );
    assert!(titles("search=idiot").is_empty());

    let rename = |title: &str| server.send("PATCH", "/v1/threads/a", &json!({"title": title})).unwrap();
    rename(" Holiday ").is(204);
    rename("two\nlines").is(400);
    assert_eq!(titles("search=holi"), ["Holiday"]);
    assert_eq!(server.get("/v1/threads/a").is(200)["title"], "Holiday");
    rename("").is(204);
    assert_eq!(titles("search=trip"), ["Plan a trip"]);
}

#[test]
pub fn approvers_see_who_decided_and_a_late_one_is_told_so() {
    let model = payer();
    let app = office("").model(&model);
    let server = app.serve(&[]);
    let [sam, mia, max, root] = ["sam", "mia", "max", "root"].map(|user| server.bearing(user));
    let run = path_of(&sam.post("/v1/runs", json!({"input": "rent"})).is(200));
    mia.post(&format!("{run}/approvals/a1"), json!({"approve": true, "reason": "Due"})).is(200);
    let late = max.post(&format!("{run}/approvals/a1"), json!({"approve": false})).is(409);
    assert_eq!(late["error"]["message"], "approval a1 was already approved by mia");
    let decision = max.get("/v1/decisions").is(200)["decisions"][0].take();
    assert_eq!([&decision["by"], &decision["tool"], &decision["reason"]], ["mia", "pay", "Due"]);
    assert_eq!(sam.get("/v1/decisions").is(200)["decisions"], json!([]));
    root.events(&run);
    let sent = root.get(&format!("{run}/requests?skip=1")).is(200);
    assert_eq!(sent["total"], 2);
    assert_mentions(&sent["requests"][0]["system"], "under test");
}

#[test]
fn a_call_that_is_cut_short_says_that_it_may_have_happened() {
    let slow = ("append", json!({"path": "out/log", "line": "a", "millis": 20_000}));
    let model = Mock::script([calls([slow, ("pay", json!({"to": "a", "amount": 1}))])]);
    let app = app(&["kit"], &format!("{FAST}{WRITABLE}")).model(&model);
    let server = app.serve(&[]);
    let run = server.begin("Go", "t");
    wait_until("it has begun to act", || app.stored_bytes().contains("call_started"));
    server.post(&format!("{run}/cancel"), Value::Null).is(200);
    let mut results = Vec::from_iter(server.events(&run).into_iter().filter(|event| event["type"] == "tool_result"));
    results.sort_by_key(|result| result["tool"].to_string());
    assert_eq!([&results[0]["may_have_happened"], &results[1]["may_have_happened"]], [&json!(true), &Value::Null]);
}
