//! An answer that must fit a schema.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Reply, block, call, calls, rpc, say, script, wait_until};

use crate::providers::on;
use crate::{BOSS, FAST, app, assert_mentions};

fn ticket() -> Value {
    let fields = json!({"total": {"type": "integer", "minimum": 1}, "kind": {"enum": ["refund", "other"]}});
    json!({"type": "object", "properties": fields, "required": ["total", "kind"], "additionalProperties": false})
}

fn good() -> Value {
    json!({"total": 5, "kind": "refund"})
}

fn answer(value: Value) -> Reply {
    call("final_answer", value)
}

fn typed(model: &Mock, schema: &Value) -> App {
    let app = app(&["kit"], &format!("{FAST}output.schema = \"ticket.json\"")).model(model);
    app.write("ticket.json", schema.to_string());
    app
}

#[test]
fn tools_work_on_the_way_to_it_and_a_wrong_one_goes_back_on_every_wire() {
    for provider in ["chat", "responses", "anthropic", "watsonx", "ollama"] {
        let early = calls([("add", json!({"a": 2, "b": 3})), ("final_answer", json!({"total": 9, "kind": "other"}))]);
        let model = Mock::script([early, answer(json!({"total": 0, "kind": "refund"})), answer(good())]);
        let app = on(provider, &model, "");
        app.write("ticket.json", ticket().to_string());
        let finished = app.terret(&["run", "go", "--schema", "ticket.json", "--json", "--thread", "t"]).exits(0);
        assert_eq!((finished.codes(), &finished.last()["answer"]), (vec!["ok".into()], &good()), "{provider}");
        assert!(model.last().text.contains("`total`: 0 is less than the minimum of 1"), "{provider}");
        assert_eq!(app.ask("thanks").exits(0).last()["answer"], "done");
        assert!(!model.last().body["tools"].to_string().contains("\"final_answer\""));
    }
}

#[test]
fn it_holds_under_every_protocol_and_for_a_script() {
    let tagged = |total: u32| {
        let written = json!({"name": "final_answer", "arguments": {"total": total, "kind": "refund"}});
        say(&format!("<tool_call>{written}</tool_call>"))
    };
    let code = |total: &str| format!("final_answer({{'total': {total}, 'kind': 'refund'}})");
    let cases = [
        ("text", [tagged(0), tagged(5)]),
        ("code", [block(&code("add(a=0, b=0)")), block(&code("add(a=2, b=3)"))]),
        ("native", [script(&code("0")), script(&code("5"))]),
        ("native", [say("It is five."), say(&format!("```json\n{}\n```", good()))]),
    ];
    for (protocol, replies) in cases {
        let model = Mock::script(replies);
        let finished = typed(&model, &ticket()).env("LLM_TOOL_CALLING", protocol).ask("go").exits(0);
        assert_eq!((&finished.last()["answer"], finished.events("retry").len()), (&good(), 1), "{protocol}");
    }
}

#[test]
fn any_valid_schema_will_do() {
    let tree = json!({"$defs": {"tree": {"type": "array", "items": {"$ref": "#/$defs/tree"}}}, "$ref": "#/$defs/tree"});
    let either = json!({"oneOf": [{"type": "null"}, {"type": "object", "required": ["value"]}]});
    let cases = [
        (tree, json!([[1]]), json!([[], [[]]])),
        (either.clone(), json!({}), json!({"value": 1})),
        (either, json!(1), Value::Null),
        (json!({"type": "string", "pattern": "^[0-9]+$"}), json!("a"), json!("007")),
        (json!({"type": "array", "minItems": 9000}), json!([]), json!(vec!["a long answer"; 9000])),
    ];
    for (schema, wrong, right) in cases {
        let model = Mock::script([answer(json!({"value": wrong})), answer(json!({"value": right}))]);
        assert_eq!(typed(&model, &schema).ask("go").exits(0).last()["answer"], right, "{schema}");
        assert_eq!(model.count(), 2);
    }
}

#[test]
fn the_run_fails_and_says_why_after_a_few_tries_and_keeps_its_schema_when_resumed() {
    let model = Mock::script([vec![answer(json!({"total": 5})); 5], vec![answer(good())]].concat());
    let app = typed(&model, &ticket());
    let failed = app.ask("go").exits(1).complains(&["after 4 tries", "\"kind\" is a required property"]);
    assert_eq!((model.count(), &failed.last()["answer"]), (4, &Value::Null));
    app.configure(FAST);
    assert_eq!(app.terret(&["resume"]).exits(0).last(), good());
}

#[test]
fn a_schema_that_cannot_be_used_is_refused_before_the_model_is_asked() {
    let model = Mock::script([]);
    let app = typed(&model, &json!({"properties": {"a": {"type": "text"}}}));
    app.terret(&["check"]).exits(2).complains(&["ticket.json", "not a valid JSON Schema, at /properties/a/type"]);
    app.configure("");
    app.terret(&["run", "go", "--schema", "ticket.json"]).exits(2).complains(&["not a valid JSON Schema"]);
    app.terret(&["run", "go", "--schema", "gone.json"]).exits(2).complains(&["gone.json"]);
    assert_eq!((model.count(), app.runs().len()), (0, 0));
}

#[test]
fn a_policy_cannot_turn_it_into_one_that_does_not_fit() {
    let model = Mock::script([answer(good())]);
    let app = typed(&model, &ticket());
    app.policy("output_formatters/fixed", "format_type: direct\ntriggers: {always: true}", "Ask a person.");
    app.ask("go").exits(1).complains(&["a policy changed the answer"]);
}

#[test]
fn a_request_over_http_brings_its_own_schema() {
    let model = Mock::with(|_| answer(json!({"value": [1]})));
    let app = typed(&model, &ticket());
    let server = app.serve(&[]);
    let list = json!({"type": "array"});
    let start = |schema: &Value| {
        let body = json!({"input": "go", "thread": "t", "output_schema": schema});
        server.with("idempotency-key", "k").post("/v1/runs", body)
    };
    assert_eq!(start(&list).is(200)["answer"], json!([1]));
    start(&list).is(200);
    start(&Value::Null).is(422);
    assert_eq!(server.get("/v1/threads/t").is(200)["messages"][1]["content"], json!([1]));
    assert_mentions(&server.post("/v1/runs", json!({"input": "go", "output_schema": 1})).is(400), "JSON Schema");

    let messages = json!([{"role": "user", "content": "go"}]);
    let input = json!({"threadId": "u", "runId": "r", "messages": messages, "forwardedProps": {"output_schema": list}});
    assert_eq!(server.stream("/agui", input).last().unwrap()["result"], json!([1]));
    let message = json!({"parts": [{"text": "go"}], "metadata": {"terret/output_schema": list}});
    let reply = server.post("/a2a", rpc("SendMessage", json!({"message": message})));
    let task = reply.is(200)["result"]["task"].take();
    assert_eq!(task["status"]["state"], "TASK_STATE_COMPLETED");
    assert_eq!(task["artifacts"][0]["parts"][0]["data"], json!([1]));
}

#[test]
fn the_schema_outlasts_kill_9_and_binds_no_specialist() {
    let delegate = call("delegate_to_clerk", json!({"task": "Count them."}));
    let wrong = answer(json!({"total": 0, "kind": "refund"}));
    let model = Mock::team([(BOSS, vec![delegate, Reply::Hang, wrong, answer(good())]), ("clerk", vec![say("Five.")])]);
    let app =
        app(&[], &format!("{FAST}[agents.clerk]\ndescription = \"Counts.\"\ninstructions = \"clerk\"")).model(&model);
    app.write("ticket.json", ticket().to_string());
    let running = app.spawn(&["run", "go", "--schema", "ticket.json"]);
    wait_until("the specialist has answered", || model.count() == 3);
    running.kill();
    assert_eq!(app.terret(&["resume"]).exits(0).last(), good());
    assert_eq!(model.last().results()[0]["data"], "Five.");
}

#[tokio::test]
async fn a_rust_type_gives_a_typed_result() {
    #[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
    struct Ticket {
        total: u8,
        tags: Vec<String>,
    }
    let reply = |total: u32| json!({"calls": [{"name": "final_answer", "arguments": {"total": total, "tags": ["a"]}}]});
    let model = crate::library::replies(json!([reply(300), reply(5)]));
    let agent = terret::Agent::builder().instructions("Sort it.").model(model).build().await.unwrap();
    let outcome = agent.run(terret::Request::new("go").output::<Ticket>()).await.unwrap();
    assert_eq!(outcome.parse::<Ticket>().unwrap(), Ticket { total: 5, tags: vec!["a".into()] });
}
