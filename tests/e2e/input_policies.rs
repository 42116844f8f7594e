//! All that comes with a request passes the input policies, whichever way it comes in.

use serde_json::json;
use terret_test_support::{App, Mock, script};

use crate::{CLERK, FAST, app};

fn forbid_refunds(app: &App) {
    app.policy("guards/refunds", "triggers: { keywords: [refund] }", "No refunds.");
}

#[test]
fn variables_are_redacted_before_the_model_or_a_script_has_them() {
    let model = Mock::script([script("print(note, people, count)")]);
    let app = app(&["redact"], FAST).model(&model);
    app.policy("custom/redact", "plugin: redact", "");
    app.write("note.txt", "Write to first@example.com");
    app.write("people.json", json!([{"mail": "line\nsecond@example.com", "age": 40}]).to_string());
    let variables = ["--var", "note=@note.txt", "--var", "people=@people.json", "--var", "count=3"];
    let finished = app.terret(&[&["run", "Read these.", "--json"], &variables[..]].concat()).exits(0);
    assert_eq!(finished.results()[0]["data"], "Write to [email] [{'mail': 'line\\n[email]', 'age': 40}] 3\n");

    let server = app.serve(&[]);
    server.post("/v1/runs", json!({"input": "Read it.", "variables": {"note": "third@example.com"}})).is(200);
    assert!(model.last().mentions("[email]"));
    assert!(model.requests().iter().all(|request| !request.text.contains("example.com")));
    assert!(!finished.stdout.contains("example.com"));
}

#[test]
fn a_guard_reads_the_variables() {
    let model = Mock::script([]);
    let app = app(&[], FAST).model(&model);
    forbid_refunds(&app);
    for variable in ["note=Refund me", "refund_order_7=1", r#"note={"ask": ["a\nrefund"]}"#] {
        assert_eq!(app.terret(&["run", "Do as it says.", "--var", variable]).exits(4).stdout, "No refunds.\n");
    }
    assert_eq!(model.count(), 0);
    app.terret(&["run", "Do as it says.", "--var", "note=Greet me"]).exits(0);
}

#[test]
fn a_task_that_is_given_straight_to_a_specialist_is_a_request() {
    let model = Mock::script([]);
    let app = app(&["redact"], &format!("{FAST}{CLERK}")).model(&model);
    forbid_refunds(&app);
    app.policy("custom/redact", "plugin: redact", "");
    let delegate = |task: &str| app.terret(&["call", "delegate_to_clerk", &json!({"task": task}).to_string()]);
    assert_eq!(delegate("Refund it.").exits(4).last()["code"], "denied");
    assert_eq!(model.count(), 0);
    delegate("File first@example.com").exits(0);
    assert_eq!(model.last().request(), "File [email]");
}
