//! The public library.

use serde_json::{Value, json};
use terret::{Agent, AgentBuilder, EventKind, Failure, Model, Request, Status, ToolSpec};

use crate::app;

/// A model that gives these model-written replies.
pub fn replies(replies: Value) -> Model {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!({"version": 1, "replies": replies}).to_string()).unwrap();
    Model::replay(&file).unwrap()
}

fn with_closures() -> AgentBuilder {
    let number = json!({"type": "object", "properties": {"n": {"type": "integer"}}});
    Agent::builder()
        .instructions("You are under test.")
        .tool(ToolSpec::new("halve", "Halves an even number.", number), |arguments: Value| async move {
            let n = arguments["n"].as_i64().unwrap();
            assert!(n % 2 == 0, "{n} is odd");
            Ok(n / 2)
        })
        .tool(ToolSpec::new("wait", "Never ends.", json!({})), |_: Value| std::future::pending::<Result<(), Failure>>())
}

#[tokio::test]
async fn closures_are_tools_behind_the_gate_and_their_panics_are_caught() {
    let calls = json!([{"name": "halve", "arguments": {"n": 3}}, {"name": "halve", "arguments": {"n": "8"}}]);
    let agent = with_closures().model(replies(json!([{"calls": calls}, {"text": "Four."}]))).build().await.unwrap();
    let mut run = agent.start("Halve these.");
    let mut results = Vec::new();
    while let Some(event) = run.next_event().await {
        if let EventKind::ToolResult { result, .. } = event.kind {
            results.push(result.into_json());
        }
    }
    assert_eq!(
        results,
        [json!({"ok": false, "code": "crashed", "error": "It crashed: 3 is odd"}), json!({"ok": true, "data": 4})]
    );
    assert_eq!(run.outcome().await.unwrap().text(), "Four.");
}

#[tokio::test]
async fn a_cancelled_run_frees_its_thread() {
    let agent = with_closures().build().await.unwrap();
    let mut run = agent.start(Request::call("wait", &json!({})).thread("t"));
    while !matches!(run.next_event().await.unwrap().kind, EventKind::ToolCall { .. }) {}
    run.cancel();
    assert_eq!(run.outcome().await.unwrap().status, Status::Cancelled);
    let next = agent.run(Request::call("halve", &json!({"n": 2})).thread("t")).await.unwrap();
    assert_eq!(next.answer, json!({"ok": true, "data": 1}));
}

#[tokio::test]
async fn state_is_shared_as_far_as_its_scope_and_no_further() {
    for (scope, expected) in [("thread", [1, 1, 1]), ("user", [1, 2, 1]), ("app", [1, 2, 3])] {
        let app = app(&["kit"], &format!("[plugins.kit]\nstate = \"{scope}\""));
        let agent = Agent::load(app.path("")).await.unwrap();
        let mut counts = Vec::new();
        for (user, thread) in [("one", "a"), ("one", "b"), ("two", "a")] {
            let outcome = agent.run(Request::call("increment", &json!({})).user(user).thread(thread)).await.unwrap();
            counts.push(outcome.answer["data"].clone());
        }
        assert_eq!(counts, expected, "{scope}");
    }
}
