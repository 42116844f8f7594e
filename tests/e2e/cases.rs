//! `terret test`: turns, stubs, expectations, pass rates, and cases that are written from runs.

use serde_json::json;
use terret_test_support::{App, Mock, Reply, Running, call, peers, say, script};

use crate::{FAST, WRITABLE, app};

fn shop(model: &Mock) -> App {
    let hook = "[webhooks.mail]\nsecret = \"abcd\"\nprompt = \"Sort it\"\n[schedules.daily]\nevery = \"1d\"\nprompt = \"Sum up\"\n";
    let app = app(&["kit"], &format!("{FAST}ask_user = true\n{WRITABLE}{hook}")).model(model);
    app.policy("approvals/pay", "required_tools: [pay]\napprovers: [manager]", "Pay?");
    app
}

#[track_caller]
fn assert_fails_with(app: &App, words: &[&str]) {
    let report = app.terret(&["test"]).exits(1).stdout;
    for words in words {
        assert!(report.contains(words), "{words:?} is not in:\n{report}");
    }
}

const REFUND: &str = r#"
version = 1
recording = "refund.json"

[stubs]
pay = { ok = true, data = "R1" }

[[turns]]
request = "Refund this"
attachments = ["receipt.txt"]
answers = ["Red"]
approve = true
[turns.expect]
questions = ["colour"]
approvals = ["pay"]
calls = [{ tool = "pay", arguments = { amount = 5 }, ok = true }]
answer_has = { ticket = { status = "refunded" }, receipt = "A100" }

[[turns]]
request = "And again"
approve = { pay = false }
expect = { calls = [{ tool = "pay", code = "denied" }], answer_lacks = ["R1"] }

[[turns]]
webhook = "mail"
event = { subject = "Late" }
expect = { answer = "Late", approvals = [] }

[[turns]]
schedule = "daily"
expect.answer = "Quiet."
"#;

fn refund_replies() -> Vec<Reply> {
    let pay = || call("pay", json!({"to": "mia", "amount": 5}));
    let answer = script("final_answer({'ticket': {'status': 'refunded', 'id': pay_1}, 'receipt': receipt})");
    let ask = call("ask_user", json!({"question": "Which colour?"}));
    vec![ask, pay(), answer, pay(), say("No."), script("final_answer(event['subject'])"), say("Quiet.")]
}

#[test]
fn a_case_has_turns_answers_approvals_and_stubs_and_a_failure_shows_both_sides() {
    let model = Mock::script(refund_replies());
    let app = shop(&model);
    app.write("tests/receipt.txt", "A100");
    app.write("tests/refund.toml", REFUND);
    assert_fails_with(&app, &["no recording tests/refund.json yet", "--record"]);
    app.terret(&["test", "--record"]).exits(0);
    assert!(model.requests()[3].mentions("Refund this") && !model.last().mentions("Refund this"));
    app.terret(&["test"]).exits(0);
    assert_eq!((model.count(), app.read("out/payments")), (7, String::new()));

    for (right, wrong, words) in [
        (
            "\"refunded\" }",
            "\"open\" }",
            &["turn 1: expected the answer to have {\"ticket\":{\"status\":\"open\"}", "\"id\":\"R1\""][..],
        ),
        ("[\"pay\"]", "[]", &["turn 1: expected the approvals [], but they were [\"pay\"]"]),
        ("[\"colour\"]", "[\"size\"]", &["questions with [\"size\"], but they were [\"Which colour?\"]"]),
        ("code = \"denied\"", "ok = true", &["turn 2: expected a call of pay that succeeds", "failed with denied"]),
        ("approve = true", "", &["but it is waiting", "no `approve` covers: Pay? pay {"]),
        ("pay = { ok", "pya = { ok", &["stub for `pya`", "did you mean `pay`"]),
        ("data = \"R1\"", "dat = 1", &["did you mean `data`"]),
    ] {
        app.write("tests/refund.toml", REFUND.replace(right, wrong));
        assert_fails_with(&app, words);
    }
    app.write("tests/refund.toml", REFUND.replace("[stubs]", "request = \"Too\"\n[stubs]"));
    app.terret(&["test"]).exits(2).complains(&["refund.toml", "beside [[turns]]"]);
}

#[test]
fn repeats_give_a_pass_rate_and_junit_has_each_with_its_text_intact() {
    let model = Mock::script(["Yes", "<No> & \u{1}", "Yes", "Yes"].map(say));
    let app = app(&[], FAST).model(&model);
    app.write("tests/a&b.toml", "version = 1\nrequest = \"Well?\"\nexpect.answer = \"Yes\"");
    let report = app.terret(&["test", "--repeat", "4", "--junit", "out/results.xml"]).exits(1).stdout;
    assert!(report.starts_with("FAILED a&b: 3 of 4 runs passed (75%)"), "{report}");
    let Some(python) = peers::python() else { return };
    let mut read = app.beside(&python);
    let code = "import json, xml.etree.ElementTree as xml; suite = xml.parse('out/results.xml').find('testsuite'); \
        print(json.dumps([suite.get('tests'), suite.get('failures'), suite[1].get('name'), suite[1][0].text]))";
    read.args(["-c", code]);
    let failure = "expected the answer to be \"Yes\", but it is: <No> & ";
    assert_eq!(Running::start(read).finish().exits(0).last(), json!(["4", "1", "a&b #2", failure]));
}

#[test]
fn a_real_run_becomes_a_case_that_passes_with_no_model_and_runs_no_tool() {
    let mut replies = refund_replies();
    replies[3] = script("print(len(rows(1, 200000)['data']), echo({'a': None}), note('n'), note('n'), pay('mia', 5))");
    let model = Mock::script(replies);
    let app = shop(&model).env("SHOP_KEY", "hunter2-hunter2");
    app.write("receipt.txt", "A100");
    let ask = [
        "run",
        "Refund this, hunter2-hunter2",
        "--attach",
        "receipt.txt",
        "--thread",
        "t",
        "--user",
        "leo",
        "--var",
        "n=[1]",
    ];
    app.terret(&ask).exits(3);
    app.terret(&["resume", "--answer", "Red"]).exits(3);
    app.terret(&["resume", "--approve"]).exits(0);
    app.terret(&["run", "And again", "--thread", "t", "--user", "leo"]).exits(3);
    app.terret(&["resume", "--deny"]).exits(0);
    let from = ["test", "--from", &app.latest_run(), "bad-answer"];
    assert_eq!(app.terret(&from).exits(0).stdout, "made tests/bad-answer.toml\n");
    app.terret(&from).exits(2).complains(&["there already"]);
    app.terret(&["test", "--from", "run_none"]).exits(2).complains(&["no run"]);

    let asked = model.count();
    app.terret(&["test"]).exits(0);
    assert_eq!((model.count(), app.read("out/payments")), (asked, "mia 5\n".into()));
    let case = app.read("tests/bad-answer.toml");
    assert!(!(case.clone() + &app.read("tests/bad-answer.replies.json")).contains("hunter2"));
    app.write("tests/bad-answer.toml", case.replace("answer = \"No.\"", "answer = \"Sorry.\""));
    assert_fails_with(&app, &["turn 2: expected the answer to be \"Sorry.\", but it is: No."]);
}
