//! A requester who approves a call may change its arguments.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, block, call, calls, say, script};

use crate::approvers::{a2a_reply, approve, ask, await_end, office, payer};
use crate::assert_mentions;

fn own_approvals() -> App {
    let app = office("");
    app.policy("approvals/pay", "required_tools: [pay]", "Pay?");
    app
}

fn edit(arguments: Value) -> Value {
    json!({"approve": true, "arguments": arguments})
}

#[test]
fn the_call_runs_with_the_new_arguments_and_the_model_is_told_under_every_protocol() {
    let code = "pay(to='a', amount=500)\nfinal_answer('Paid 500.')";
    let direct = call("pay", json!({"to": "a", "amount": 500}));
    for (protocol, reply) in [("native", direct), ("native", script(code)), ("code", block(code))] {
        let model = Mock::script([reply, say("Paid 20.")]);
        let app = own_approvals().model(&model).env("LLM_TOOL_CALLING", protocol);
        app.ask("Pay.").exits(3);
        let new = r#"{"to": "a", "amount": "20"}"#;
        let finished = app.terret(&["resume", &app.latest_run(), "--approve", "--arguments", new]).exits(0);
        assert_eq!((finished.stdout.as_str(), app.read("out/payments").as_str()), ("Paid 20.\n", "a 20\n"));
        assert!(model.last().mentions("I changed your call of pay"), "{}", model.last().text);
        assert_mentions(&app.terret(&["approvals", "--decided"]).stdout.into(), "edited");
    }
}

#[test]
fn new_arguments_that_do_not_fit_leave_the_approval_open() {
    let model = payer();
    let app = own_approvals().model(&model);
    let server = app.serve(&[]);
    let leo = server.bearing("leo");
    let route = format!("{}/approvals/a1", ask(&leo, "rent"));
    assert_mentions(&leo.post(&route, edit(json!({"to": "a"}))).is(400), "amount");
    leo.post(&route, edit(json!([1]))).is(400);
    leo.post(&route, json!({"approve": false, "arguments": {"to": "a", "amount": 1}})).is(400);
    assert_eq!(leo.post(&route, edit(json!({"to": "b", "amount": 1}))).is(200)["status"], "answered");
    assert_eq!(app.read("out/payments"), "b 1\n");
}

#[test]
fn new_arguments_pass_the_policies_again_and_one_with_approvers_cannot_be_edited() {
    let model = Mock::with(|request| match request.results().len() {
        0 => call("pay", json!({"to": "a", "amount": 5})),
        _ => say("Done."),
    });
    let app = own_approvals().model(&model);
    let source = "from terret import Allow, Ask, Deny, policy\n@policy('tool-call')\ndef check(event):\n    \
                  amount = event.arguments['amount']\n    \
                  return Deny('Far too much.') if amount > 999 else Ask('Large.') if amount > 99 else Allow()\n";
    app.write("plugins/caps.py", source);
    app.policy("custom/caps", "plugin: caps\napprovers: [manager]", "");
    let server = app.serve(&[]);
    let [leo, mia] = ["leo", "mia"].map(|name| server.bearing(name));
    let pay = |amount: u32| edit(json!({"to": "a", "amount": amount}));

    leo.post(&format!("{}/approvals/a1", ask(&leo, "one")), pay(5000)).is(200);
    assert!(model.last().mentions("Far too much."));
    let run = ask(&leo, "two");
    assert_eq!(leo.post(&format!("{run}/approvals/a1"), pay(500)).is(200)["approvals"][0]["arguments"]["amount"], 500);
    leo.post(&format!("{run}/approvals/a2"), pay(5)).is(403);
    assert_mentions(&mia.post(&format!("{run}/approvals/a2"), pay(50)).is(400), "cannot be edited");
    assert_eq!(app.read("out/payments"), "");
    server.process.kill();

    let server = app.serve(&[]);
    approve(&server.bearing("mia"), &run, "a2").is(200);
    await_end(&server.bearing("leo"), &run);
    assert_eq!(app.read("out/payments"), "a 500\n");
}

#[test]
fn over_a2a_an_edit_counts_and_a_named_decision_outweighs_one_for_the_rest() {
    let model = Mock::script([calls(["a", "b", "c"].map(|to| ("pay", json!({"to": to, "amount": 5}))))]);
    let app = own_approvals().model(&model);
    let server = app.serve(&[]);
    let leo = server.bearing("leo");
    let run = ask(&leo, "t");
    let edited = json!({"id": "a2", "approve": true, "arguments": {"to": "z", "amount": 1}});
    let decisions = json!([{"id": "a1", "approve": false}, edited, {"approve": true}]);
    leo.post("/a2a", a2a_reply(run.rsplit('/').next().unwrap(), json!({"data": {"decisions": decisions}}))).is(200);
    assert_eq!(app.read("out/payments"), "z 1\nc 5\n");
}
