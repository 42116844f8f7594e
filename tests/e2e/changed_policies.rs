//! A run that goes on after a wait is under the policies in force then.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, call, say};

use crate::{FAST, WRITABLE, app};

/// An app whose run waits to pay.
fn waiting() -> (App, Mock) {
    let model = Mock::script([call("pay", json!({"to": "a", "amount": 500})), say("Paid first@example.com")]);
    let app = app(&["kit"], &format!("{FAST}{WRITABLE}")).model(&model);
    app.policy("approvals/pay", "required_tools: [pay]", "");
    app.ask("Pay the refund.").exits(3);
    (app, model)
}

fn judge(app: &App, config: Value) {
    app.install("judge");
    app.policy("custom/judge", &format!("plugin: judge\nconfig: {config}"), "");
}

#[test]
fn a_new_policy_on_the_answer_applies() {
    let (app, _model) = waiting();
    app.install("redact");
    app.policy("custom/redact", "plugin: redact", "");
    assert_eq!(app.terret(&["resume", "--approve"]).exits(0).stdout, "Paid [email]\n");

    let (app, _model) = waiting();
    app.policy("formatters/fixed", "format_type: direct\ntriggers: { keywords: [refund] }", "Settled.");
    assert_eq!(app.terret(&["resume", "--approve"]).exits(0).stdout, "Settled.\n");
}

#[test]
fn a_new_guard_or_a_new_veto_stops_a_call_that_was_approved() {
    let (app, _model) = waiting();
    app.policy("guards/refunds", "triggers: { keywords: [refund] }", "No refunds.");
    assert_eq!(app.terret(&["resume", "--approve"]).exits(4).stdout, "No refunds.\n");
    assert_eq!(app.read("out/payments"), "");

    let (app, _model) = waiting();
    judge(&app, json!({"stage": "tool-call", "does": "deny"}));
    assert_eq!(app.terret(&["resume", "--approve", "--json"]).exits(0).codes(), ["denied"]);
    assert_eq!(app.read("out/payments"), "");
}

#[test]
fn a_call_that_a_new_policy_changes_needs_approval_again() {
    let (app, _model) = waiting();
    judge(&app, json!({"stage": "tool-call", "does": "replace", "if": "500", "with": {"to": "b", "amount": 7}}));
    let again = app.terret(&["resume", "--approve", "--json"]).exits(3).last();
    assert_eq!(again["approvals"][0]["arguments"], json!({"to": "b", "amount": 7}));
    app.terret(&["resume", "--approve"]).exits(0);
    assert_eq!(app.read("out/payments"), "b 7\n");
}

#[test]
fn the_verdict_of_a_policy_that_was_edited_is_not_used() {
    let model = Mock::script([call("pay", json!({"to": "a", "amount": 500}))]);
    let app = app(&["kit"], &format!("{FAST}{WRITABLE}")).model(&model);
    judge(&app, json!({"stage": "tool-call", "does": "ask"}));
    app.ask("go").exits(3);
    judge(&app, json!({"stage": "tool-call", "does": "deny"}));
    assert_eq!(app.terret(&["resume", "--approve", "--json"]).exits(0).codes(), ["denied"]);
    assert_eq!(app.read("out/payments"), "");
}
