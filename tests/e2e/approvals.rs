//! Approval is asked at the gate, for the exact call.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, call, calls, peers, rpc, say, script};

use crate::{FAST, WRITABLE, app, assert_mentions};

fn guarded(model: &Mock) -> App {
    let app = app(&["kit"], &format!("{FAST}{WRITABLE}")).model(model);
    app.policy("tool_approvals/pay", "required_tools: kit_pay", "Really pay?");
    app
}

fn pay(to: &str) -> (&'static str, Value) {
    ("pay", json!({"to": to, "amount": "500"}))
}

#[test]
fn a_run_waits_with_the_exact_call_and_goes_on_when_it_is_approved() {
    let model = Mock::script([calls([pay("a")])]);
    let app = guarded(&model);
    let run = app.ask("go").exits(3);
    let waiting = run.last();
    let listed = json!([{
        "id": "a1",
        "stage": "tool-call",
        "message": "Really pay?",
        "call": run.events("tool_call")[0]["id"],
        "tool": "pay",
        "arguments": {"to": "a", "amount": 500},
    }]);
    assert_eq!((&waiting["status"], &waiting["approvals"]), (&json!("waiting"), &listed));
    app.ask("hurry").exits(1).complains(&["waits for approval"]);
    app.terret(&["resume"]).exits(3).complains(&["Really pay?", "\"amount\": 500", "--approve"]);
    assert_eq!(app.read("out/payments"), "");

    let racers = [app.spawn(&["resume", "--approve"]), app.spawn(&["resume", "--approve"])];
    assert_eq!(racers.map(|racer| racer.finish().code).iter().filter(|code| **code == Some(0)).count(), 1);
    assert_eq!((app.read("out/payments"), model.requests().len()), ("a 500\n".into(), 2));
}

#[test]
fn a_terminal_asks_at_once_and_takes_nothing_that_was_typed_before_the_question() {
    let Some(python) = peers::python() else { return };
    let model = Mock::script([calls([pay("a"), pay("b")]), say("**2 * 3 * 4**"), calls([pay("c")])]);
    let app = guarded(&model);
    let screen = app.in_terminal(&python, "chat", "", &["go\r", "n too much\r", "y\r", "\u{4}"]).exits(0).stdout;
    assert!(screen.contains("\n2 * 3 * 4\r") && model.last().mentions("too much"), "{screen}");
    app.in_terminal(&python, "run go", "y\r", &["\u{3}"]).exits(130);
    assert_eq!(app.read("out/payments"), "b 500\n");
}

#[test]
pub fn every_approval_is_listed_and_each_can_be_decided_alone() {
    let model = Mock::script([calls([pay("a"), pay("b"), ("read_file", json!({"path": "out/payments"}))])]);
    let app = guarded(&model);
    assert_eq!(app.ask("go").exits(3).last()["approvals"].as_array().unwrap().len(), 2);
    app.terret(&["resume", "--approve", "--only", "a9"]).exits(2).complains(&["a1, a2"]);
    let rest = app.terret(&["resume", "--deny", "--only", "a1", "--reason", "Wrong payee.", "--json"]).exits(3).last();
    assert_eq!(rest["approvals"][0]["id"], "a2");
    app.terret(&["resume", "--approve"]).exits(0);
    let results = model.last().results();
    assert_eq!((&results[0]["code"], &results[2]["data"]), (&json!("denied"), &json!("b 500\n")));
    assert_mentions(&results[0]["error"], "Wrong payee.");
}

#[test]
fn no_way_of_reaching_the_tool_avoids_its_approval() {
    let ways = [
        "send = pay\nsend(to='a', amount=1)",
        "{'x': pay}['x'](to='a', amount=1)",
        "parallel([('p' + 'ay', {'to': 'a', 'amount': 1})])",
        "ｐay(to='a', amount=1)\npay",
    ];
    for code in ways {
        let model = Mock::script([script(code)]);
        let app = guarded(&model);
        assert_eq!(app.ask("go").exits(3).last()["approvals"][0]["tool"], "pay", "{code}");
        assert_eq!(app.read("out/payments"), "");
    }
    let model = Mock::script([call("ｐay", json!({"to": "a", "amount": 1}))]);
    assert_eq!(guarded(&model).ask("go").codes(), ["unknown_tool"]);
    let app = guarded(&Mock::script([]));
    app.terret(&["call", "functions.pay", r#"{"to": "a", "amount": 1}"#]).exits(3);
    assert_eq!(app.terret(&["resume", "--approve"]).exits(0).last(), json!({"ok": true, "data": "a 1"}));
}

#[test]
fn one_approval_covers_one_call_of_a_loop_and_the_script_repeats_nothing() {
    let model =
        Mock::script([script("final_answer([[increment()['data'], pay(to='a', amount=1)['ok']] for _ in range(3)])")]);
    let app = guarded(&model);
    app.ask("go").exits(3);
    app.terret(&["resume", "--approve"]).exits(3);
    app.terret(&["resume", "--deny"]).exits(3);
    assert_eq!(app.terret(&["resume", "--approve"]).exits(0).stdout, "[[1,true],[2,false],[3,true]]\n");
    assert_eq!(app.read("out/payments"), "a 1\na 1\n");
}

#[test]
fn an_approval_does_not_carry_over_to_other_code() {
    let model = Mock::script([calls([pay("a")])]);
    let app = guarded(&model);
    app.ask("go").exits(3);
    let with_custom_section = [std::fs::read(app.path("plugins/kit.wasm")).unwrap(), vec![0, 2, 1, b'x']].concat();
    app.write("plugins/kit.wasm", with_custom_section);
    assert_eq!(app.terret(&["resume", "--approve", "--json"]).exits(3).last()["approvals"][0]["id"], "a2");
    assert_eq!(app.read("out/payments"), "");
}

#[test]
fn a_waiting_run_can_be_cancelled_and_a_triggered_approval_needs_its_trigger() {
    let model = Mock::with(|request| match request.messages().last().unwrap()["role"].as_str() {
        Some("user") => call("pay", pay("a").1),
        _ => say("done"),
    });
    let app = guarded(&model);
    app.policy("tool_approvals/pay", "required_apps: [kit]\ntriggers: { keywords: [abroad] }", "");
    app.ask("pay abroad").exits(3);
    app.terret(&["cancel", &app.latest_run()]).exits(0);
    app.ask("pay at home").exits(0);
    app.terret(&["call", "pay", &pay("b").1.to_string()]).exits(3);
    assert_eq!(app.read("out/payments"), "a 500\n");
}

#[test]
fn every_front_end_shows_the_characters_that_cannot_be_seen() {
    let model = Mock::with(|_| call("pay", pay("a\u{200b}b\u{e0041}").1));
    let app = guarded(&model);
    let server = app.serve(&[]);
    let a2a = rpc("message/send", json!({"message": {"messageId": "m", "parts": [{"text": "go"}]}}));
    let ag_ui = json!({"threadId": "g", "runId": "r", "messages": [{"id": "m", "role": "user", "content": "go"}]});
    let shown = [
        app.terret(&["run", "go"]).exits(3).stderr,
        app.terret(&["show", &app.latest_run()]).stdout,
        server.post("/a2a", a2a).is(200)["result"]["status"]["message"]["parts"][0]["text"].to_string(),
        server.stream("/agui", ag_ui).last().unwrap()["outcome"]["interrupts"][0]["message"].to_string(),
    ];
    for text in shown {
        assert!(text.contains("a<U+200B>b<U+E0041>"), "{text}");
    }
}

#[test]
fn approving_with_no_run_named_asks_in_a_terminal_and_names_the_call_elsewhere() {
    let Some(python) = peers::python() else { return };
    let model = Mock::script([calls([pay("a")]), calls([pay("b")])]);
    let app = guarded(&model);
    app.ask("go").exits(3);
    let screen = app.in_terminal(&python, "resume --approve", "", &["\u{3}"]).stdout;
    assert!(screen.contains("\"to\": \"a\"") && app.read("out/payments").is_empty(), "{screen}");
    app.terret(&["resume", "--approve"]).exits(3).complains(&[&format!("approving a1 of {}", app.latest_run()), "pay"]);
    assert_eq!(app.read("out/payments"), "a 500\n");
}
