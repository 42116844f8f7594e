//! Approvals that someone other than the requester decides, those that expire, and the record of who decided.

use serde_json::{Value, json};
use terret_test_support::{App, Client, Mock, call, calls, rpc, say, script, wait_until};

use crate::serve::path_of;
use crate::{BOSS, FAST, WRITABLE, app, assert_mentions};

const AUTH: &str = r#"
[auth]
roles = { manager = ["mia", "max", "leo", "shop"], finance = ["max"], backend = ["shop"], admin = ["root"] }
act_as = ["backend"]
"#;

/// An app in which `pay` needs a manager. Each user's token is their name.
pub fn office(config: &str) -> App {
    let tokens = ["leo", "sam", "mia", "max", "shop", "root"].map(|name| format!("{name}:{name}")).join(",");
    let app = app(&["kit"], &format!("{FAST}{config}{WRITABLE}{AUTH}")).env("TERRET_TOKENS", tokens);
    app.policy("approvals/pay", "required_tools: [pay]\napprovers: [manager]", "Pay?");
    app
}

/// It pays whoever a request names.
pub fn payer() -> Mock {
    Mock::with(|request| match request.results().len() {
        0 => call("pay", json!({"to": request.request(), "amount": 5})),
        _ => say("Done."),
    })
}

pub fn agui_reply(thread: &str, run: &str, ids: &[&str]) -> Value {
    let payload = json!({"approved": true, "answer": "Red"});
    let reply = |id| json!({"interruptId": format!("{run}:{id}"), "status": "resolved", "payload": payload});
    json!({"threadId": thread, "runId": "r", "resume": Value::from_iter(ids.iter().map(reply))})
}

pub fn a2a_reply(run: &str, part: Value) -> Value {
    rpc("SendMessage", json!({"message": {"taskId": run, "parts": [part]}}))
}

/// A call of `pay`, for `over_mcp`.
pub fn mcp_call(mut params: Value) -> Value {
    params["name"] = "pay".into();
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
    });
    rpc("tools/call", params)
}

pub fn over_mcp(client: &Client) -> Client {
    let client = client.with("accept", "application/json, text/event-stream");
    client.with("mcp-protocol-version", "2026-07-28").with("mcp-method", "tools/call").with("mcp-name", "pay")
}

/// Gives the path of a run that waits.
pub fn ask(client: &Client, input: &str) -> String {
    let outcome = client.post("/v1/runs", json!({"input": input, "thread": input})).is(200);
    assert_eq!(outcome["status"], "waiting");
    path_of(&outcome)
}

pub fn approve(client: &Client, run: &str, id: &str) -> terret_test_support::Answer {
    client.post(&format!("{run}/approvals/{id}"), json!({"approve": true}))
}

pub fn await_end(client: &Client, run: &str) {
    wait_until("the run ends", || client.get(run).is(200)["status"] == "answered");
}

fn queue(client: &Client) -> Vec<Value> {
    client.get("/v1/approvals").is(200)["approvals"].as_array().unwrap().clone()
}

fn decided(app: &App) -> Vec<Value> {
    app.terret(&["approvals", "--decided", "--json"]).exits(0).lines()
}

#[test]
pub fn an_approver_sees_only_the_call_and_their_decision_is_kept_when_its_thread_is_deleted() {
    let model = payer();
    let app = office("").model(&model);
    let server = app.serve(&[]);
    let [leo, mia] = ["leo", "mia"].map(|name| server.bearing(name));
    let run = ask(&leo, "rent");
    let id = run.rsplit('/').next().unwrap();
    let mut listed = queue(&mia).remove(0);
    assert!(listed.as_object_mut().unwrap().remove("asked_at").unwrap().is_i64());
    let expected = json!({
        "run": id, "id": "a1", "user": "leo", "message": "Pay?", "tool": "pay", "arguments": {"to": "rent", "amount": 5},
        "stage": "tool-call", "call": listed["call"], "approvers": [["manager"]],
    });
    assert_eq!(listed, expected);
    assert!(queue(&leo).is_empty() && queue(&server.bearing("sam")).is_empty());
    assert_mentions(&app.terret(&["approvals"]).exits(0).stdout.into(), "leo   manager");

    let decision = mia.post(&format!("{run}/approvals/a1"), json!({"approve": true, "reason": "Due\u{1b}[2J"}));
    assert_eq!(decision.is(200), json!({"run": id, "id": "a1", "approved": true}));
    await_end(&leo, &run);
    let event = leo.events(&run).into_iter().find(|event| event["type"] == "approval_decided").unwrap();
    assert!(event["by"] == "mia" && event["at"].is_i64() && queue(&mia).is_empty());
    assert_eq!(app.read("out/payments"), "rent 5\n");

    leo.delete("/v1/threads/rent").is(204);
    let trail = decided(&app).remove(0);
    assert_eq!([&trail["by"], &trail["at"], &trail["arguments"]], [&event["by"], &event["at"], &expected["arguments"]]);
    let table = app.terret(&["approvals", "--decided"]).exits(0).stdout;
    assert!(table.contains("approved  mia") && !table.contains('\u{1b}'), "{table}");
    app.terret(&["store", "prune", "--older-than", "0s"]).exits(0);
    assert!(decided(&app).is_empty());
}

#[test]
pub fn the_queue_comes_in_pages_and_holds_only_what_its_reader_may_decide() {
    let model = payer();
    let app = office("").model(&model);
    app.policy("approvals/large", "required_tools: [pay]\napprovers: finance\ntriggers: {keywords: [car]}", "Large?");
    let server = app.serve(&[]);
    let [leo, mia, max, shop] = ["leo", "mia", "max", "shop"].map(|name| server.bearing(name));
    let runs =
        [(&leo, "one"), (&leo, "car"), (&mia, "two"), (&shop.with("terret-user", "Zoë"), "three"), (&leo, "four")]
            .map(|(client, input)| ask(client, input));
    leo.post(&format!("{}/cancel", runs[4]), json!({})).is(200);
    let payees = |page: &[Value]| Value::from_iter(page.iter().map(|listed| listed["arguments"]["to"].clone()));
    assert_eq!(payees(&queue(&mia)), json!(["one", "three"]));
    assert_eq!(payees(&queue(&shop)), json!(["one", "two"]));

    let first = max.get("/v1/approvals?limit=3").is(200);
    let second = max.get(&format!("/v1/approvals?after={}", first["next"].as_str().unwrap())).is(200);
    assert_eq!(payees(first["approvals"].as_array().unwrap()), json!(["one", "car", "two"]));
    assert_eq!((&second["approvals"][0]["user"], &second["next"]), (&json!("Zoë"), &Value::Null));

    assert_mentions(&approve(&mia, &runs[1], "a1").is(403), "finance, and manager");
    approve(&max, &runs[1], "a1").is(200);
}

#[test]
fn no_protocol_specialist_or_back_end_lets_a_requester_decide() {
    let delegate = call("delegate_to_clerk", json!({"task": "Pay."}));
    let model = Mock::team([(BOSS, vec![delegate]), ("clerk", vec![script("pay(to='a', amount=5)")])]);
    let clerk = "[agents.clerk]\ndescription = \"Pays.\"\ninstructions = \"clerk\"\ntools = [\"pay\"]\n";
    let app = office(clerk).model(&model);
    let server = app.serve(&[]);
    let [leo, shop] = ["leo", "shop"].map(|name| server.bearing(name));
    let run = ask(&shop.with("terret-user", "leo"), "t");
    let id = run.rsplit('/').next().unwrap();
    let approval = leo.get(&run).is(200)["approvals"][0]["id"].as_str().unwrap().to_owned();
    assert_eq!((&leo.events(&run)[0]["user"], &leo.events(&run)[0]["via"]), (&json!("leo"), &json!("shop")));

    approve(&leo, &run, &approval).is(403);
    leo.post(&format!("{run}/approvals/{approval}"), json!({"approve": false})).is(403);
    approve(&shop, &run, &approval).is(403);
    approve(&shop.with("terret-user", "mia"), &run, &approval).is(404);
    approve(&leo.with("terret-user", "mia"), &run, &approval).is(403);
    leo.post("/agui", agui_reply("t", id, &[&approval])).is(403);
    leo.post("/a2a", a2a_reply(id, json!({"text": "yes"}))).is(403);
    let accepted = mcp_call(json!({"requestState": id, "inputResponses": {&approval: {"action": "accept"}}}));
    assert_mentions(&over_mcp(&leo).post("/mcp", accepted).is(200), "forbidden");
    assert_eq!(leo.post(&format!("{run}/resume"), json!({})).is(200)["status"], "waiting");
    assert_eq!(app.read("out/payments"), "");

    approve(&server.bearing("mia"), &run, &approval).is(200);
    await_end(&leo, &run);
    assert_eq!(app.read("out/payments"), "a 5\n");
}

#[test]
fn a_front_end_that_cancels_an_interrupt_for_someone_else_still_decides_its_own() {
    let model = Mock::script([calls([("note", json!({"text": "b"})), ("pay", json!({"to": "a", "amount": 5}))])]);
    let app = office("").model(&model);
    app.policy("approvals/note", "required_tools: [note]", "Note it?");
    let server = app.serve(&[]);
    let leo = server.bearing("leo");
    let run = ask(&leo, "t");
    let mut reply = agui_reply("t", run.rsplit('/').next().unwrap(), &["a1", "a2"]);
    reply["resume"][1]["status"] = "cancelled".into();
    leo.post("/agui", reply).is(200);
    let waiting = leo.get(&run).is(200)["approvals"].take();
    assert_eq!((waiting.as_array().unwrap().len(), &waiting[0]["id"]), (1, &json!("a2")));
}

#[test]
fn a_back_end_that_answered_a_question_has_had_a_hand_in_the_request() {
    let model =
        Mock::script([call("ask_user", json!({"question": "Whom?"})), call("pay", json!({"to": "a", "amount": 5}))]);
    let app = office("ask_user = true\n").model(&model);
    let server = app.serve(&[]);
    let shop = server.bearing("shop");
    let run = ask(&server.bearing("sam"), "t");
    shop.with("terret-user", "sam").post(&format!("{run}/questions/q1"), json!({"answer": "a"})).is(200);
    approve(&shop, &run, "a1").is(403);
    assert!(queue(&shop).is_empty());
}

#[test]
fn an_mcp_client_is_not_asked_and_its_call_waits_for_an_approver() {
    let app = office("");
    let server = app.serve(&[]);
    let reply = over_mcp(&server.bearing("leo")).post("/mcp", mcp_call(json!({"arguments": {"to": "a", "amount": 5}})));
    assert_mentions(&reply.is(200), "Someone else must approve");
    let mia = server.bearing("mia");
    approve(&mia, &path_of(&queue(&mia)[0]), "a1").is(200);
    wait_until("it pays", || app.read("out/payments") == "a 5\n");
}

#[test]
fn an_app_that_delegates_over_a2a_cannot_approve_for_the_other_apps_managers() {
    let far_model = Mock::script([call("pay", json!({"to": "a", "amount": 5}))]);
    let far = office("").model(&far_model);
    let server = far.serve(&[]);
    let model = Mock::script([call("delegate_to_far", json!({"task": "Pay."}))]);
    let config = format!("{FAST}[agents.far]\na2a = {:?}\nheaders = {{ Authorization = \"Bearer leo\" }}", server.url);
    let finished = app(&[], &config).model(&model).ask("Pay.").exits(0);
    assert_mentions(&finished.results()[0]["error"], "Someone else must approve");
    assert_eq!((queue(&server.bearing("mia")).len(), far.read("out/payments")), (1, String::new()));
}

#[test]
pub fn of_deciders_who_race_on_two_hosts_one_wins_and_it_is_never_the_requester() {
    let model = payer();
    let app = office("").model(&model);
    let hosts = [app.serve(&[]), app.serve(&[])];
    for round in 0..5 {
        let run = ask(&hosts[0].bearing("leo"), &format!("r{round}"));
        let deciders = [("leo", 0, true), ("mia", 0, true), ("max", 1, false), ("leo", 1, true)];
        let statuses = std::thread::scope(|scope| {
            let racing = deciders.map(|(name, host, approves)| {
                let (client, path) = (hosts[host].bearing(name), format!("{run}/approvals/a1"));
                scope.spawn(move || client.post(&path, json!({"approve": approves})).status)
            });
            racing.map(|decider| decider.join().unwrap())
        });
        let mia_won = statuses[1] == 200;
        assert_eq!(statuses, if mia_won { [403, 200, 409, 403] } else { [403, 409, 200, 403] });
        await_end(&hosts[0].bearing("leo"), &run);
        assert_eq!(decided(&app)[round]["by"], if mia_won { "mia" } else { "max" });
        assert_eq!(app.read("out/payments").matches(&format!("r{round} ")).count(), usize::from(mia_won));
    }
}

#[test]
fn approvers_that_are_added_during_a_wait_must_decide_too() {
    let model = payer();
    let app = office("").model(&model);
    app.policy("approvals/pay", "required_tools: [pay]", "Pay?");
    let server = app.serve(&[]);
    let leo = server.bearing("leo");
    let run = ask(&leo, "rent");
    app.policy("approvals/pay", "required_tools: [pay]\napprovers: [manager]", "Pay?");
    assert_eq!(approve(&leo, &run, "a1").is(200)["approvals"][0]["approvers"], json!([["manager"]]));
    assert_eq!(app.read("out/payments"), "");
}

#[test]
pub fn an_approval_expires_though_the_host_that_asked_has_died() {
    let model = payer();
    let app = office("").model(&model);
    app.policy("approvals/pay", "required_tools: [pay]\napprovers: [manager]\nexpires: 1s", "Pay?");
    let first = app.serve(&[]);
    let run = ask(&first.bearing("leo"), "rent");
    first.process.kill();

    let hosts = [app.serve(&[]), app.serve(&[])];
    await_end(&hosts[0].bearing("leo"), &run);
    assert!(model.last().mentions("Nobody approved this in time"));
    approve(&hosts[1].bearing("mia"), &run, "a1").is(409);
    let trail = decided(&app);
    assert_eq!((trail.len(), &trail[0]["expired"], &trail[0]["by"]), (1, &json!(true), &Value::Null));
    assert_eq!((model.count(), app.read("out/payments")), (2, String::new()));
}

#[test]
fn the_command_may_decide_anything_as_the_systems_user_but_not_what_has_expired() {
    let model = payer();
    let app = office("").model(&model);
    app.ask("rent").exits(3);
    let event = app.terret(&["resume", "--approve", "--json"]).exits(0).events("approval_decided").remove(0);
    assert_eq!((&event["by"], &event["via"]), (&json!(whoami::username().unwrap()), &json!("store")));

    app.policy("approvals/pay", "required_tools: [pay]\nexpires: 1ms", "Pay?");
    app.terret(&["run", "late"]).exits(3);
    app.terret(&["resume", "--approve"]).exits(0).complains(&["a1 expired"]);
    assert_eq!(app.read("out/payments"), "rent 5\n");
}

#[test]
fn a_custom_policy_reads_the_users_roles_and_may_ask_approvers() {
    let model = Mock::with(|request| match request.follows_call() {
        true => say("Done."),
        false => calls([("add", json!({"a": 1, "b": 2}))]),
    });
    let app = office("").model(&model);
    let source = "from terret import Allow, Ask, context, policy\n@policy('tool-call')\ndef check(event):\n    \
                  return Allow() if 'manager' in context().roles else Ask('A junior adds.')\n";
    app.write("plugins/seniority.py", source);
    app.policy("custom/seniority", "plugin: seniority\napprovers: [manager]", "");
    assert_eq!(app.terret(&["run", "go", "--user", "mia", "--json"]).exits(0).results()[0]["data"], 3);
    let server = app.serve(&[]);
    assert_eq!(server.bearing("mia").post("/v1/runs", json!({"input": "go"})).is(200)["status"], "answered");
    assert_eq!(model.last().results()[0]["data"], 3);
    let for_mia = server.bearing("shop").with("terret-user", "mia");
    approve(&for_mia, &ask(&for_mia, "with none of her roles"), "a1").is(403);
}

#[test]
fn a_slip_in_who_may_approve_stops_the_app_or_is_pointed_out() {
    let app = office("");
    let cases = [
        ("approvers: []", "names no role"),
        ("approvers:", "names no role"),
        ("approver: [manager]", "did you mean `approvers`"),
        ("expires: 2", "such as 30m"),
    ];
    for (line, cause) in cases {
        app.policy("approvals/pay", &format!("required_tools: [pay]\n{line}"), "");
        app.terret(&["check"]).exits(2).complains(&[cause]);
    }
    app.policy("approvals/pay", "required_tools: [pay]\napprovers: [managers]", "");
    app.terret(&["check"]).exits(0).complains(&["nobody has the role `managers`"]);
    for (table, cause) in [
        ("oidc = \"https://login.example\"", "needs `audience`"),
        ("oidc = \"http://login.example\"\naudience = \"a\"", "https://"),
        ("audience = \"a\"", "no `oidc`"),
    ] {
        app.configure(&format!("[auth]\n{table}"));
        app.terret(&["check"]).exits(2).complains(&[cause]);
    }
}
