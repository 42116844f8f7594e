//! Other people's clients against the server, and the web page in a real browser.

use serde_json::{Value, json};
use terret_test_support::browser::{self, Browser};
use terret_test_support::{Mock, Running, call, peers, say};

use crate::serve::{path_of, paying};
use crate::{WRITABLE, app, assert_mentions};

#[test]
fn the_official_ag_ui_client_completes_a_run_with_a_call_and_an_approval() {
    let Some((node, modules)) = peers::node() else { return };
    let plan = call("update_plan", json!({"steps": ["Pay"]}));
    let model = Mock::script([
        plan,
        call("note", json!({"text": "due"})),
        call("pay", json!({"to": "a", "amount": 1})),
        say("Paid."),
    ]);
    let app = app(&["kit"], WRITABLE).model(&model);
    app.policy("approvals/pay", "required_tools: [pay]", "");
    let server = app.serve(&[]);
    let mut client = app.beside(&node);
    client.arg(peers::source("agui_client.js")).arg(modules).arg(format!("{}/agui", server.url));
    let seen = Running::start(client).finish().exits(0).last();
    assert_eq!([&seen["outcomes"][0]["type"], &seen["outcomes"][1]["type"]], ["interrupt", "success"]);
    assert_eq!(seen["versions"], json!(["1.0", "1.0"]));
    assert_eq!((&seen["state"], app.read("out/payments")), (&json!({"kit": {"due": true}}), "a 1\n".into()));
    let messages = seen["messages"].as_array().unwrap();
    let call = &seen["outcomes"][0]["interrupts"][0]["toolCallId"];
    assert_mentions(
        &messages.iter().find(|message| message["toolCallId"] == *call).unwrap()["content"],
        r#""data":"a 1""#,
    );
    assert_eq!(messages.iter().filter(|message| message["content"] == "Paid.").count(), 1);
}

#[test]
fn the_conformance_suites_server_scenarios_for_tools_pass() {
    let Some(suite) = peers::from_npm("node_modules/.bin/conformance") else { return };
    let app = app(&["showcase"], "").env("PATH", std::env::var("PATH").unwrap());
    app.policy("approvals/ask", "required_tools: [test_elicitation]", "");
    let server = app.serve(&[]);
    let both = "tools-list tools-call-simple-text tools-call-image tools-call-audio tools-call-embedded-resource \
        tools-call-mixed-content tools-call-error tools-call-with-progress dns-rebinding-protection";
    let older = format!("{both} server-initialize tools-call-with-logging tools-call-elicitation");
    let mut failures = Vec::new();
    for (revision, scenarios) in [("2025-11-25", &*older), ("2026-07-28", both)] {
        for scenario in scenarios.split_whitespace() {
            let mut command = app.beside(&suite);
            command.args([
                "server",
                "--url",
                &format!("{}/mcp", server.url),
                "--scenario",
                scenario,
                "--spec-version",
                revision,
            ]);
            let finished = Running::start(command).finish();
            failures.extend((finished.code != Some(0)).then(|| format!("{scenario} {revision}:\n{}", finished.stdout)));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_openapi_document_is_valid_and_describes_what_the_routes_return() {
    let Some(python) = peers::python() else { return };
    let (app, _model) = paying();
    let server = app.serve(&[]);
    let document = server.get("/openapi.json").is(200);
    let waiting = server.post("/v1/runs", json!({"input": "a", "thread": "t"})).is(200);
    let mut seen = Vec::new();
    for (route, methods) in document["paths"].as_object().unwrap() {
        let path = route.replace("/v1/runs/{run}", &path_of(&waiting)).replace("{thread}", "t").replace("{id}", "a1");
        for method in methods.as_object().unwrap().keys() {
            let body = match route.rsplit('/').next() {
                Some("runs") => json!({"input": "b", "wait": false}),
                Some("{id}") => json!({"approve": true}),
                _ => Value::Null,
            };
            let answer = server.send(&method.to_uppercase(), &path, &body).unwrap();
            assert!(answer.status != 405 && !answer.text.contains("no such route"), "{method} {route}");
            seen.extend(
                serde_json::from_str::<Value>(&answer.text).map(|body| json!([route, method, answer.status, body])),
            );
        }
    }
    app.write("seen.json", json!({"document": document, "seen": seen}).to_string());
    let mut check = app.beside(&python);
    check.arg(peers::source("openapi_check.py")).arg("seen.json");
    assert_eq!(Running::start(check).finish().exits(0).last(), 29);
}

#[test]
fn the_web_page_works_in_chromium() {
    browser::run(app(&[], ""), Browser::Chromium, &["!(every-screen).test.js"]);
}

#[test]
fn every_screen_of_the_web_page_is_accessible() {
    browser::run(app(&[], ""), Browser::Chromium, &["every-screen.test.js"]);
}

#[test]
fn the_web_pages_main_jobs_work_in_firefox() {
    browser::run(app(&[], ""), Browser::Firefox, &["features.test.js", "deciding.test.js"]);
}
