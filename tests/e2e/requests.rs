//! `show --requests`: what the model was sent, from the journal alone.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Reply, block, call, say};

use crate::{BOSS, FAST, app, assert_mentions};

fn shown(app: &App) -> Vec<Value> {
    app.terret(&["show", &app.latest_run(), "--requests"]).exits(0).lines()
}

#[test]
fn it_is_what_the_server_got_under_every_protocol_whatever_the_app_says_today() {
    let tagged = say(r#"<tool_call>{"name": "add", "arguments": {"a": 1, "b": 2}}</tool_call>"#);
    let cases = [("native", call("add", json!({"a": 1, "b": 2}))), ("text", tagged), ("code", block("add(a=1, b=2)"))];
    for (protocol, reply) in cases {
        let model = Mock::script([say("Hello."), reply]);
        let app = app(&["kit"], FAST).model(&model).env("LLM_TOOL_CALLING", protocol);
        app.ask("Hello.").exits(0);
        app.ask("Add them.").exits(0);
        app.write("agent.toml", "instructions = \"You have changed.\"");
        let requests = shown(&app);
        assert_eq!(requests.len(), 2);
        for (request, received) in requests.iter().zip(&model.requests()[1..]) {
            let turns = request["messages"].as_array().unwrap().iter();
            let texts = turns.map(|turn| turn.get("text").unwrap_or(&turn["content"]));
            let sent = received.messages().iter().map(|message| &message["content"]);
            assert_eq!(Vec::from_iter([&request["system"]].into_iter().chain(texts)), Vec::from_iter(sent));
            let tools = request["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
            assert_eq!(Vec::from_iter(tools), received.tool_names());
            assert_eq!((&request["protocol"], &request["model"]), (&json!(protocol), &json!("mock")));
        }
    }
}

#[test]
fn it_has_specialists_second_looks_and_the_request_that_failed() {
    let refusal = Reply::http(400, json!({"error": {"message": "Not today"}}));
    let delegate = call("delegate_to_clerk", json!({"task": "File it."}));
    let model = Mock::team([(BOSS, vec![delegate, call("look_up", json!({})), refusal])]);
    let app = app(&["kit"], "[agents.clerk]\ndescription = \"Files.\"\ninstructions = \"clerk\"").model(&model);
    app.ask("go").exits(1);
    let requests = shown(&app);
    let outline = Vec::from_iter(requests.iter().map(|request| json!([request["agent"], request["purpose"]])));
    let step = json!([null, "step"]);
    assert_eq!(outline, [step.clone(), json!(["clerk", "step"]), step.clone(), json!([null, "reflect"]), step]);
    assert_eq!(requests.len(), model.count());
    assert_eq!(requests[3]["messages"][0]["text"], model.requests()[3].messages()[1]["content"]);
    assert_mentions(&requests[4]["error"], "Not today");
}
