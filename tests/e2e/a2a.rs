//! A2A, as a server and as a client, against its official SDK and against Terret itself.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Reply, Running, call, peers, rpc, say, script, wait_until};

use crate::serve::paying;
use crate::{FAST, WRITABLE, app, assert_mentions};

fn with_remote(url: &str, more: &str) -> App {
    app(&[], &format!("{FAST}[agents.far]\na2a = {url:?}\n{more}"))
}

fn delegate(app: &App, task: &str) -> Value {
    app.call("delegate_to_far", json!({"task": task}))
}

#[test]
fn the_official_sdk_is_a_client_in_both_versions() {
    let Some(python) = peers::python() else { return };
    let model =
        Mock::with(|request| if request.follows_call() { say("Paid.") } else { script("pay(to=payee, amount=1)") });
    let app = app(&["kit"], &format!("{FAST}{WRITABLE}")).model(&model).env("TERRET_TOKENS", "user:token");
    app.policy("approvals/pay", "required_tools: [pay]", "");
    let server = app.serve(&[]);
    let round = [
        "TASK_STATE_INPUT_REQUIRED",
        "TASK_STATE_COMPLETED",
        "Paid.",
        "TASK_STATE_INPUT_REQUIRED",
        "TASK_STATE_CANCELED",
    ];
    for version in ["1.0", "0.3"] {
        let mut client = app.beside(&python);
        client.arg(peers::source("a2a_client.py")).args([&server.url, version]);
        assert_eq!(Running::start(client).finish().exits(0).last(), json!([&["bearer"][..], &round, &round].concat()));
    }
    assert_eq!(app.read("out/payments"), "a 1\n".repeat(4));
}

#[test]
fn an_agent_on_the_official_sdk_is_a_specialist_in_both_versions_and_its_faults_are_envelopes() {
    let Some(python) = peers::python() else { return };
    for (version, streams) in [("1.0", true), ("0.3", true), ("1.0", false), ("0.3", false)] {
        let mut command = std::process::Command::new(&python);
        command.arg(peers::source("a2a_agent.py")).args([version, &streams.to_string()]).env_clear();
        let (agent, url) = Running::listening(command);
        let app = with_remote(&url, "");
        assert_eq!(app.terret(&["tools", "--json"]).last()["description"], "Repeats things.");
        let first = app.call("delegate_to_far", json!({"task": "one", "variables": {"rows": ["é", true]}}));
        assert_eq!(first["data"]["data"], json!([{"variables": {"rows": ["é", true]}}]), "{version} {first}");
        let asked = delegate(&app, "ask");
        assert!(asked["code"] == "input_required" && asked.to_string().contains("Which city?"), "{asked}");
        assert_eq!(
            delegate(&app, "Oslo")["data"],
            json!({"heard": ["one", "ask", "Oslo"], "data": [], "continued": true})
        );

        assert_eq!(delegate(&with_remote(&url, "timeout = \"1s\""), "hang")["code"], "timeout");
        if streams {
            wait_until("it is told to stop", || agent.stdout().contains("cancelled"));
        }
        assert_eq!([&delegate(&app, "die")["code"], &delegate(&app, "anyone?")["code"]], ["unavailable"; 2]);
    }
}

#[test]
fn a_cards_tenant_is_sent_a_redirect_is_followed_and_an_errors_code_is_read() {
    let agent = Mock::with(|request| match request.uri.path() {
        "/rpc" => Reply::Raw { status: 307, headers: vec![("location", "/rpc/".into())], body: String::new() },
        "/rpc/" => {
            Reply::http(200, json!({"jsonrpc": "2.0", "id": 1, "error": {"code": -32005, "message": "No text."}}))
        }
        _ => {
            let offer =
                json!({"url": "/rpc", "protocolBinding": "JSONRPC", "protocolVersion": "1.0", "tenant": "acme"});
            Reply::http(200, json!({"description": "Far.", "supportedInterfaces": [offer]}))
        }
    });
    assert_eq!(delegate(&with_remote(&agent.url, ""), "go")["code"], "bad_input");
    assert_eq!((agent.last().uri.path(), &agent.last().body["params"]["tenant"]), ("/rpc/", &json!("acme")));
}

#[test]
fn each_fault_of_a_request_has_the_code_that_a2a_gives_it() {
    let (app, _model) = paying();
    let server = app.serve(&[]);
    let run = server.begin("a", "t");
    server.events(&run);
    let stranger =
        json!({"message": {"taskId": run.rsplit('/').next(), "contextId": "another", "parts": [{"text": "yes"}]}});
    let cases = [
        ("GetTask", json!({"id": "none"}), -32001, json!("TASK_NOT_FOUND")),
        ("GetExtendedAgentCard", json!({}), -32004, json!("UNSUPPORTED_OPERATION")),
        ("GetTask", json!({}), -32602, Value::Null),
        ("SendMessage", stranger, -32602, Value::Null),
    ];
    for (method, params, code, reason) in cases {
        let reply = server.post("/a2a", rpc(method, params)).is(200);
        assert_eq!((&reply["error"]["code"], &reply["error"]["data"][0]["reason"]), (&json!(code), &reason), "{reply}");
    }
}

#[test]
fn a_remote_terrets_approvals_reach_the_user_and_cancelling_reaches_it() {
    let (far, _far_model) = paying();
    let far = far.env("TERRET_TOKENS", "near:secret-token");
    let server = far.serve(&[]);
    let model = Mock::script([
        call("delegate_to_far", json!({"task": "a b"})),
        say("done"),
        call("delegate_to_far", json!({"task": "c"})),
    ]);
    let near = with_remote(&server.url, "token = \"${FAR}\"").model(&model).env("FAR", "secret-token");
    let approvals = near.ask("go").exits(3).last()["approvals"].take();
    assert_eq!([&approvals[1]["agent"], &approvals[1]["tool"], &approvals[1]["arguments"]["to"]], ["far", "pay", "b"]);
    near.terret(&["resume", "--deny", "--only", "a1"]).exits(3);
    assert_eq!(near.terret(&["resume", "--approve", "--json"]).exits(0).results()[0]["data"], "Paid.");
    assert_eq!(far.read("out/payments"), "b 1\n");

    near.ask("again").exits(3);
    near.terret(&["cancel", &near.latest_run()]).exits(0);
    let runs = far.runs();
    assert_eq!((&runs[0]["status"], &runs[0]["thread"]), (&json!("cancelled"), &runs[1]["thread"]));
    assert_mentions(&delegate(&near.env("FAR", "wrong"), "x")["error"], "credentials");
}

#[test]
fn an_app_that_is_its_own_remote_specialist_stops_at_the_depth_limit() {
    let model =
        Mock::with(
            |request| if request.follows_call() { say("up") } else { call("delegate_to_far", json!({"task": "down"})) },
        );
    let app = app(&[], FAST).model(&model);
    let server = app.serve(&[]);
    app.configure(&format!("{FAST}[agents.far]\ndescription = \"Itself.\"\na2a = {:?}", server.url));
    wait_until("it is reloaded", || server.get("/v1/app").is(200)["agents"] != json!([]));
    assert_eq!(server.post("/v1/runs", json!({"input": "go"})).is(200)["answer"], "up");
    assert_eq!(app.runs().len(), 5);
}

#[test]
fn errors_have_the_protocols_codes_and_anothers_task_is_not_found() {
    let (app, _model) = paying();
    let app = app.env("TERRET_TOKENS", "first:1,second:2");
    let server = app.serve(&[]);
    let send =
        |token: &str, method: &str, params: Value| server.bearing(token).post("/a2a", rpc(method, params)).is(200);
    let message = |text: &str, task: &Value| json!({"message": {"messageId": "m", "role": "user", "taskId": task, "parts": [{"kind": "text", "text": text}]}});
    let task = send("1", "message/send", message("a", &Value::Null))["result"]["id"].take();
    for (token, method, params, code) in [
        ("2", "tasks/get", json!({"id": task}), -32001),
        ("2", "CancelTask", json!({"id": task}), -32001),
        ("2", "SubscribeToTask", json!({"id": task}), -32001),
        ("2", "message/send", message("approve", &task), -32001),
        ("1", "message/send", message("yes, but only half", &task), -32602),
        ("1", "SendMessage", json!({"message": {"parts": [{"url": "x"}]}}), -32005),
        ("1", "Dance", json!({}), -32601),
    ] {
        assert_eq!(send(token, method, params)["error"]["code"], code, "{method}");
    }
    send("1", "message/send", message("No.", &task));
    assert_eq!(
        (&send("1", "tasks/cancel", json!({"id": task}))["error"]["code"], app.read("out/payments")),
        (&json!(-32002), String::new())
    );
    assert_eq!(server.bearing("1").with("a2a-version", "2.0").post("/a2a", json!({})).is(200)["error"]["code"], -32009);
    server.post("/a2a", json!({})).is(401);
}

#[test]
fn a_card_cannot_send_the_apps_token_to_another_host() {
    let other = Mock::script([]);
    let card = json!({"url": format!("{}/rpc", other.url), "capabilities": {}});
    let own = Mock::with(move |request| {
        Reply::http(
            200,
            if request.method == "GET" {
                card.clone()
            } else {
                json!({"result": {"kind": "message", "parts": [{"text": "hi"}]}})
            },
        )
    });
    assert_eq!(delegate(&with_remote(&own.url, "token = \"t\""), "x")["data"], "hi");
    assert!(other.requests().is_empty() && own.last().uri == "/rpc");
}

#[test]
fn a_yes_that_is_sent_twice_approves_only_what_it_was_meant_for() {
    let pay = |to: &str| call("pay", json!({"to": to, "amount": 1}));
    let model = Mock::script([pay("a"), pay("b")]);
    let (app, _) = paying();
    let app = app.model(&model);
    let server = app.serve(&[]);
    let send = |id: &str, task: &Value, text: &str| {
        let message = json!({"messageId": id, "taskId": task, "parts": [{"text": text}]});
        server
            .post(
                "/a2a",
                json!({
                    "id": 1,
                    "method": "message/send",
                    "params": {"message": message},
                }),
            )
            .is(200)["result"]
            .take()
    };
    let task = send("1", &Value::Null, "go")["id"].take();
    assert_eq!(send("2", &task, "approve"), send("2", &task, "approve"));
    assert_eq!(app.read("out/payments"), "a 1\n");
}

#[test]
fn a_remote_task_that_was_decided_there_or_lost_touch_with_does_not_block_the_next() {
    let (far, _far_model) = paying();
    let server = far.serve(&[]);
    let near = with_remote(&server.url, "description = \"Pays.\"");
    let delegate =
        |task: &str| near.terret(&["call", "delegate_to_far", &json!({"task": task}).to_string(), "--thread", "t"]);
    delegate("a").exits(3);
    server.post(&format!("/v1/runs/{}/approvals/a1", far.latest_run()), json!({"approve": true})).is(200);
    assert_eq!(near.terret(&["resume", "--approve"]).last()["data"], "Paid.");

    delegate("b").exits(3);
    let config = near.read("agent.toml");
    near.write("agent.toml", config.replace(&server.url, "http://127.0.0.1:0"));
    assert_eq!(near.terret(&["resume", "--approve"]).last()["code"], "unavailable");
    near.write("agent.toml", config);
    delegate("c").exits(3);
    assert_eq!(far.runs()[1]["status"], "cancelled");
}
