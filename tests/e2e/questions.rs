//! `ask_user`: a run waits for its user's answer as it does for an approval.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Reply, Running, block, call, calls, peers, say, script};

use crate::serve::path_of;
use crate::{BOSS, CLERK, FAST, WRITABLE, app, assert_mentions};

fn which() -> Value {
    json!({"question": "Which order?", "choices": ["A100", "B200"]})
}

fn ask() -> Reply {
    call("ask_user", which())
}

fn asking(model: &Mock, more: &str) -> App {
    app(&["kit"], &format!("ask_user = true\n{FAST}{WRITABLE}{more}")).model(model)
}

#[test]
fn the_tool_exists_only_where_it_is_turned_on_and_an_apps_own_keeps_its_name() {
    let model = Mock::script([]);
    app(&["kit"], FAST).model(&model).ask("go").exits(0);
    assert!(!model.last().text.contains("ask_user"));
    let app = asking(&model, "");
    app.write("plugins/own.py", "from terret import tool\n@tool\ndef ask_user() -> int:\n    'Mine.'\n    return 1\n");
    app.ask("go").exits(0);
    assert!(["ask_user", "terret_ask_user"].iter().all(|name| model.last().tool_names().contains(name)));
    assert_eq!(app.call("ask_user", json!({}))["data"], 1);
}

#[test]
fn a_run_waits_and_goes_on_in_another_process_under_every_protocol() {
    let tagged = say(&format!("<tool_call>{}</tool_call>", json!({"name": "ask_user", "arguments": which()})));
    let question = "ask_user(question='Which order?', choices=['A100', 'B200'])";
    let cases = [
        ("native", ask()),
        ("text", tagged),
        ("native", script(&format!("pay(to='a', amount=1)\nprint({question}['data'])"))),
        ("code", block(&format!("pay(to='a', amount=1)\nprint({question})"))),
    ];
    for (place, (protocol, reply)) in cases.into_iter().enumerate() {
        let model = Mock::script([reply, say("Found it.")]);
        let app = asking(&model, "").env("LLM_TOOL_CALLING", protocol);
        let waiting = app.ask("Where is it?").exits(3).last();
        assert_eq!(waiting["questions"], json!([{"id": "q1", "message": "Which order?", "choices": ["A100", "B200"]}]));
        app.terret(&["resume", "--approve"]).exits(2).complains(&["--answer"]);
        app.terret(&["resume", "--answer", " "]).exits(2).complains(&["empty"]);
        assert_eq!(app.terret(&["resume", "--answer", "The blue one"]).exits(0).stdout, "Found it.\n");
        assert!(model.count() == 2 && model.last().mentions("The blue one"), "{protocol}");
        assert_eq!(app.read("out/payments"), if place < 2 { "" } else { "a 1\n" }, "a script's call is not repeated");
    }
}

#[test]
fn the_next_request_on_the_thread_is_the_answer_with_all_that_comes_with_it() {
    let model = Mock::script([ask(), script("final_answer(count + 1)")]);
    let app = asking(&model, "");
    let waiting = app.ask("Where is it?").exits(3).last();
    let answered = app.terret(&["run", "A100", "--thread", "t", "--var", "count=41", "--json"]).exits(0).last();
    assert_eq!((&answered["run"], &answered["answer"], app.runs().len()), (&waiting["run"], &json!(42), 1));
    assert_eq!(model.last().results()[0]["data"], "A100\n\nThe variable count holds: 41");
}

#[test]
fn with_more_than_one_thing_waiting_each_is_replied_to_by_its_id() {
    let pay = ("pay", json!({"to": "a", "amount": 1}));
    let model = Mock::script([calls([pay, ("ask_user", which()), ("ask_user", json!({"question": "Why?"}))])]);
    let app = asking(&model, "");
    app.policy("approvals/pay", "required_tools: [pay]", "");
    let waiting = app.ask("go").exits(3).last();
    assert_eq!((&waiting["approvals"][0]["id"], &waiting["questions"][1]["id"]), (&json!("a1"), &json!("q2")));
    app.ask("yes").exits(1).complains(&["busy"]);
    app.terret(&["resume", "--answer", "yes"]).exits(2).complains(&["q1, q2", "--only"]);
    app.terret(&["resume", "--answer", "yes", "--only", "a1"]).exits(2);
    app.terret(&["resume", "--answer", "Late.", "--only", "q2"]).exits(3);
    app.terret(&["resume", "--answer", "yes"]).exits(3);
    assert_eq!(app.read("out/payments"), "", "an answer approves nothing");
    app.terret(&["resume", "--approve"]).exits(0);
    let results = Vec::from_iter(model.last().results().iter().map(|result| result["data"].clone()));
    assert_eq!(results, ["a 1", "yes", "Late."]);
}

#[test]
fn an_answer_passes_the_apps_input_policies_even_when_a_specialist_asked() {
    let delegate = || call("delegate_to_clerk", json!({"task": "Find it."}));
    let model = Mock::team([(BOSS, vec![delegate(), ask()]), ("clerk", vec![ask()])]);
    let app = asking(&model, CLERK);
    app.install("redact");
    app.policy("custom/redact", "plugin: redact", "");
    app.policy("guards/refunds", "triggers: { keywords: [refund] }", "No refunds.");
    let question = app.ask("go").exits(3).last()["questions"][0].clone();
    assert_eq!((&question["id"], &question["agent"]), (&json!("d1-q1"), &json!("clerk")));
    let second = app.ask("Mail first@example.com").exits(3);
    assert_eq!(model.requests_of("clerk")[1].results()[0]["data"], "Mail [email]");
    let blocked = app.ask("A refund").exits(4);
    assert_eq!(blocked.last()["answer"], "No refunds.");
    app.ask("Hello").exits(0);
    assert!(!second.stdout.contains("example.com") && !blocked.stdout.contains("A refund"));
    assert!(model.requests().iter().all(|sent| !sent.text.contains("example.com") && !sent.text.contains("A refund")));
}

#[test]
fn an_answer_sets_off_the_approvals_that_a_request_would() {
    let model = Mock::script([ask(), call("pay", json!({"to": "a", "amount": 1}))]);
    let app = asking(&model, "");
    app.policy("approvals/urgent", "required_tools: [pay]\ntriggers: { keywords: [urgent] }", "");
    app.ask("go").exits(3);
    assert_eq!(app.ask("It is urgent").exits(3).last()["approvals"][0]["tool"], "pay");
}

#[test]
fn a_terminal_asks_in_place_and_a_piped_chat_takes_its_next_line() {
    let Some(python) = peers::python() else { return };
    let model = Mock::with(|request| if request.follows_call() { say("Found.") } else { ask() });
    let app = asking(&model, "");
    for (command, typed) in [("run go", &["2\r"][..]), ("chat", &["go\r", "2\r", "\u{4}"])] {
        let screen = app.in_terminal(&python, command, "", typed).exits(0).stdout;
        assert!(screen.contains("Which order?") && screen.contains("2. B200"), "{screen}");
        assert_eq!(model.last().results()[0]["data"], "B200");
    }
    assert_eq!(app.terret_with_input(&["chat"], b"go\nA100\n").exits(0).stdout, "Found.\n");
    assert_eq!(model.last().results()[0]["data"], "A100");
}

#[test]
pub fn over_http_it_outlasts_kill_9_and_is_answered_once() {
    let model = Mock::script([ask(), ask(), ask()]);
    let app = asking(&model, "");
    let server = app.serve(&[]);
    let run = path_of(&server.post("/v1/runs", json!({"input": "go", "thread": "t"})).is(200));
    server.process.kill();
    let server = app.serve(&[]);
    let answer = |id: &str, text: &str| server.post(&format!("{run}/questions/{id}"), json!({"answer": text}));
    answer("q9", "A100").is(404);
    answer("q1", "").is(400);
    assert_eq!(answer("q1", "A100").is(200)["questions"][0]["id"], "q2");
    answer("q1", "B200").is(409);

    let send = |text: &str| server.with("idempotency-key", "k").post("/v1/runs", json!({"input": text, "thread": "t"}));
    for _ in 0..2 {
        let waiting = send("Blue").is(200);
        assert_eq!((path_of(&waiting), &waiting["questions"][0]["id"]), (run.clone(), &json!("q3")));
    }
    send("Red").is(422);
    assert_eq!(model.count(), 3);
}

#[test]
fn ag_ui_has_it_as_an_interrupt() {
    let model = Mock::script([ask(), ask()]);
    let app = asking(&model, "");
    let server = app.serve(&[]);
    let send = |key: &str, value: Value| {
        let ending = server.stream("/agui", json!({"threadId": "t", "runId": "r", key: value})).last().unwrap();
        ending["outcome"].clone()
    };
    let first = send("messages", json!([{"role": "user", "content": "go"}]))["interrupts"][0].clone();
    assert_eq!((&first["reason"], &first["message"]), (&json!("input_required"), &json!("Which order?")));
    let resolved = json!([{"interruptId": first["id"], "status": "resolved", "payload": {"answer": "A100"}}]);
    let second = send("resume", resolved)["interrupts"][0].clone();
    assert_eq!(send("resume", json!([{"interruptId": second["id"], "status": "cancelled"}]))["type"], "success");
    let results = model.last().results();
    assert_eq!((&results[0]["data"], &results[1]["code"]), (&json!("A100"), &json!("denied")));
}

#[test]
fn over_a2a_a_caller_is_asked_and_its_next_message_is_the_answer() {
    let model = Mock::script([ask(), say("It is on its way.")]);
    let far = asking(&model, "");
    let server = far.serve(&[]);
    let caller = app(&[], &format!("{FAST}[agents.far]\na2a = {:?}", server.url));
    let asked = caller.call("delegate_to_far", json!({"task": "Where is it?"}));
    assert_eq!(asked["code"], "input_required");
    assert_mentions(&asked["error"], "Which order?\n- A100\n- B200");
    assert_eq!(caller.call("delegate_to_far", json!({"task": "yes"}))["data"], "It is on its way.");
    assert_eq!((&model.last().results()[0]["data"], far.runs().len()), (&json!("yes"), 1));
}

#[test]
fn an_mcp_client_is_asked_through_a_form_and_its_metadata_reaches_the_tools() {
    let Some(python) = peers::python() else { return };
    for mode in ["legacy", "auto"] {
        let both = || calls([("ask_user", which()), ("surroundings", json!({}))]);
        let model = Mock::script([both(), say("Found."), both()]);
        let app = asking(&model, "");
        let mut client = app.beside(&python);
        client.arg(peers::source("mcp_answering_client.py")).args([env!("CARGO_BIN_EXE_terret"), mode]);
        Running::start(client).finish().exits(0);
        let answered = model.requests()[1].results();
        assert_eq!((&answered[0]["data"], &answered[1]["data"]["metadata"]), (&json!("B200"), &json!({"customer": 7})));
        assert_eq!(model.last().results()[0]["code"], "denied", "a client with no forms gives no answer");
    }
}

#[tokio::test]
async fn the_library_answers_with_a_decision() {
    let replies = json!([{"calls": [{"name": "ask_user", "arguments": which()}]}, {"text": "Found."}]);
    let model = crate::library::replies(replies);
    let agent = terret::Agent::builder().instructions("Help.").ask_user(true).model(model).build().await.unwrap();
    let waiting = agent.run("go").await.unwrap();
    assert_eq!(waiting.questions[0].choices, ["A100", "B200"]);
    let outcome = agent.decide(&waiting.run, [terret::Decision::answer("A100")]).outcome().await.unwrap();
    assert_eq!(outcome.text(), "Found.");
}
