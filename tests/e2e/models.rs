//! Chat completions as servers really speak them, the text protocol, and recordings.

use serde_json::{Value, json};
use terret_test_support::{Mock, Reply, call, say};

use crate::{WRITABLE, app, assert_mentions};

fn error(status: u16, code: &str, message: &str) -> Reply {
    Reply::http(status, json!({"error": {"code": code, "message": message}}))
}

#[test]
fn passing_faults_are_retried_and_half_an_answer_is_not_kept() {
    let midway = Reply::events(&[json!({"error": {"message": "overloaded"}})]);
    let model = Mock::script([
        error(429, "rate_limit", "slow"),
        error(503, "", ""),
        Reply::Broken("Hal".into()),
        midway,
        say("Whole."),
    ]);
    assert_eq!(app(&[], "").model(&model).terret(&["run", "go"]).exits(0).stdout, "Whole.\n");
}

#[test]
fn a_lasting_fault_stops_at_once_with_its_remedy_and_without_the_key() {
    let cases = [
        (error(401, "invalid_api_key", "Incorrect API key: sk-hush"), "check OPENAI_API_KEY"),
        (error(429, "insufficient_quota", "quota"), "has no funds"),
        (error(404, "model_not_found", "no"), "has no model `mock`"),
    ];
    for (reply, remedy) in cases {
        let model = Mock::script([reply]);
        let app = app(&[], "").model(&model).env("OPENAI_API_KEY", "sk-hush").env("TERRET_LOG", "trace");
        let finished = app.ask("go").exits(1).complains(&[remedy]);
        assert_eq!((model.requests().len(), &finished.last()["status"]), (1, &json!("failed")));
        assert!(!(finished.stdout + &finished.stderr).contains("sk-hush"));
    }
}

#[test]
fn retries_are_bounded() {
    let model = Mock::with(|_| error(500, "", "down"));
    app(&[], "").model(&model).ask("go").exits(1).complains(&["keeps failing", "down"]);
    assert_eq!(model.requests().len(), 5);
}

#[test]
fn calls_are_told_apart_with_no_index_with_one_index_or_with_no_id() {
    let piece = |fields: &Value, a: u32| {
        let mut call = fields.clone();
        call["function"] = json!({"name": "add", "arguments": json!({"a": a, "b": 1}).to_string()});
        json!({"choices": [{"delta": {"tool_calls": [call]}}]})
    };
    let forms = [
        [json!({"id": "x"}), json!({"id": "y"})],
        [json!({"index": 0, "id": "x"}), json!({"index": 0, "id": "y"})],
        [json!({}), json!({})],
    ];
    for [first, second] in forms {
        let end = json!({"choices": [{"delta": null, "finish_reason": "stop"}]});
        let model = Mock::script([Reply::events(&[piece(&first, 1), piece(&second, 2), end])]);
        app(&["kit"], "").model(&model).ask("go").exits(0);
        assert_eq!(model.last().results().iter().map(|result| &result["data"]).collect::<Vec<_>>(), [2, 3]);
    }
}

#[test]
fn a_reply_cut_off_by_the_token_limit_neither_runs_nor_answers() {
    let model =
        Mock::script([call("pay", json!({"to": "x", "amount": 1})).cut_off(), say("The tot").cut_off(), say("Short.")]);
    let app = app(&["kit"], WRITABLE).model(&model);
    assert_eq!(app.ask("go").exits(0).last()["answer"], "Short.");
    assert_eq!(app.read("out/payments"), "");
}

#[test]
fn a_model_without_function_calls_uses_tools_through_text() {
    let model = Mock::script([say(r#"Let me see. {"name": "add", "arguments": {"a": 2, "b": 3}}"#), say("It is {5}.")]);
    let finished = app(&["kit"], "").model(&model).env("LLM_TOOL_CALLING", "text").ask("2 + 3?").exits(0);
    let streamed: String = finished.events("text_delta").iter().map(|event| event["text"].as_str().unwrap()).collect();
    assert_eq!(streamed, "Let me see. It is {5}.");
    let request = model.last();
    assert!(request.body.get("tools").is_none());
    assert_eq!(
        request.messages().iter().map(|message| &message["role"]).collect::<Vec<_>>(),
        ["system", "user", "assistant", "user"]
    );
    assert_mentions(&request.messages()[0]["content"], "Adds two numbers.");
    assert_mentions(&request.messages()[3]["content"], r#""data":5"#);
}

#[test]
fn a_replay_needs_no_model_and_really_runs_the_tools() {
    let model = Mock::script([call("pay", json!({"to": "x", "amount": 1})), say("Paid.")]);
    let recorded = app(&["kit"], WRITABLE).model(&model);
    recorded.terret(&["run", "go", "--record", "replies.json"]).exits(0);

    let app = app(&["kit"], WRITABLE);
    app.write("replies.json", recorded.read("replies.json"));
    assert_eq!(app.terret(&["run", "go", "--replay", "replies.json"]).exits(0).stdout, "Paid.\n");
    assert_eq!(app.read("out/payments"), "x 1\n");

    app.write("replies.json", r#"{"version": 1, "replies": []}"#);
    app.terret(&["run", "go", "--replay", "replies.json"]).exits(1).complains(&["has no step reply at position 0"]);
    app.write("replies.json", r#"{"version": 2}"#);
    app.terret(&["run", "go", "--replay", "replies.json"]).exits(2).complains(&["upgrade Terret"]);
}
