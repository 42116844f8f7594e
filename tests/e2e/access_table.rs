//! Every route and protocol, for every kind of caller.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use terret_core::file::encode_base64;
use terret_test_support::{Client, Mock, calls, rpc, say};

use crate::approvers::{a2a_reply, agui_reply, mcp_call, office, over_mcp};
use crate::serve::path_of;

const CALLERS: [&str; 7] = ["anonymous", "owner", "stranger", "approver", "back end", "back end for owner", "admin"];

const FEATURES: &str = r#"
ask_user = true
reminders = true
[memory]
[schedules.leos]
cron = "0 0 29 2 *"
prompt = "private"
user = "leo"
[webhooks.in]
scheme = "bearer"
secret = "no user's token"
prompt = "Hello"
"#;

type Statuses = [u16; CALLERS.len()];

const OPEN: Statuses = [200; 7];
/// The app has no provider, which anyone may find out.
const NO_PROVIDER: Statuses = [404; 7];
const SIGNED_IN: Statuses = [401, 200, 200, 200, 200, 200, 200];
const OWNER: Statuses = [401, 200, 404, 404, 404, 200, 404];
const OWNER_OR_ADMIN: Statuses = [401, 200, 404, 404, 404, 200, 200];
/// For the protocols that reach only the caller's own runs, and so give an approver no way in.
const NOBODY: Statuses = [401, 403, 404, 404, 404, 403, 404];

/// Each request meets a fresh run of leo's. It waits for `a1`, which needs a manager, `a2`, which is his, and `q1`.
fn table() -> Vec<(&'static str, &'static str, Value, Statuses)> {
    let none = || Value::Null;
    let yes = || json!({"approve": true});
    let task = || json!({"id": "{run}"});
    let back = json!({"code": "c", "redirect_uri": "http://127.0.0.1/", "verifier": "v", "nonce": "n"});
    let hello = json!({"threadId": "new-{thread}", "runId": "r", "messages": [{"role": "user", "content": "Hello"}]});
    vec![
        ("GET /", "", none(), OPEN),
        ("GET /healthz", "", none(), OPEN),
        ("GET /openapi.json", "", none(), OPEN),
        ("GET /.well-known/agent-card.json", "", none(), OPEN),
        ("GET /v1/sign-in", "", none(), OPEN),
        ("POST /v1/sign-in/start", "", json!({"redirect_uri": "http://127.0.0.1/"}), NO_PROVIDER),
        ("POST /v1/sign-in/finish", "", back, NO_PROVIDER),
        ("GET /metrics", "", none(), SIGNED_IN),
        ("GET /v1/app", "", none(), SIGNED_IN),
        ("POST /v1/runs", "", json!({"input": "Hello"}), SIGNED_IN),
        ("GET /v1/runs", "", none(), SIGNED_IN),
        ("GET /v1/runs", "/v1/runs?user=leo", none(), [401, 200, 403, 403, 403, 200, 200]),
        ("GET /v1/runs/{run}", "", none(), OWNER_OR_ADMIN),
        ("GET /v1/runs/{run}/events", "", none(), OWNER_OR_ADMIN),
        ("GET /v1/runs/{run}/values/{ref}", "/v1/runs/{run}/values/{value}", none(), OWNER_OR_ADMIN),
        ("GET /v1/runs/{run}/files/{ref}", "/v1/runs/{run}/files/{file}", none(), OWNER_OR_ADMIN),
        ("GET /v1/runs/{run}/requests", "", none(), [401, 403, 404, 404, 404, 403, 200]),
        ("GET /v1/decisions", "", none(), SIGNED_IN),
        ("GET /v1/approvals", "", none(), SIGNED_IN),
        (
            "POST /v1/runs/{run}/approvals/{id}",
            "/v1/runs/{run}/approvals/a1",
            yes(),
            [401, 403, 404, 200, 403, 403, 403],
        ),
        (
            "POST /v1/runs/{run}/approvals/{id}",
            "/v1/runs/{run}/approvals/a2",
            yes(),
            [401, 200, 404, 404, 404, 200, 403],
        ),
        ("POST /v1/runs/{run}/questions/{id}", "/v1/runs/{run}/questions/q1", json!({"answer": "Red"}), OWNER),
        ("POST /v1/runs/{run}/resume", "", json!({}), OWNER),
        ("POST /v1/runs/{run}/cancel", "", json!({}), OWNER),
        ("GET /v1/threads", "", none(), SIGNED_IN),
        ("GET /v1/threads/{thread}", "", none(), OWNER),
        ("PATCH /v1/threads/{thread}", "", json!({"title": "Mine"}), [401, 204, 404, 404, 404, 204, 404]),
        ("DELETE /v1/threads/{thread}", "", none(), [401, 204, 404, 404, 404, 204, 404]),
        ("GET /v1/memory", "", none(), SIGNED_IN),
        ("DELETE /v1/memory/{id}", "/v1/memory/{fact}", none(), [401, 204, 404, 404, 404, 204, 404]),
        ("GET /v1/reminders", "", none(), SIGNED_IN),
        ("DELETE /v1/reminders/{id}", "/v1/reminders/{reminder}", none(), [401, 204, 404, 404, 404, 204, 404]),
        ("GET /v1/schedules", "", none(), SIGNED_IN),
        ("POST /v1/schedules/{name}/run", "/v1/schedules/leos/run", none(), [401, 202, 404, 404, 404, 202, 202]),
        ("POST /v1/webhooks/{name}", "/v1/webhooks/in", json!({}), [401; 7]),
        ("GET /v1/notifications", "", none(), [401, 403, 403, 403, 403, 403, 200]),
        ("DELETE /v1/users/{name}", "/v1/users/leo", none(), [401, 403, 403, 403, 403, 403, 204]),
        ("POST /agui", "", hello, SIGNED_IN),
        ("POST /agui", "", agui_reply("{thread}", "{run}", &["a2", "q1"]), OWNER),
        ("POST /agui", "", agui_reply("{thread}", "{run}", &["a1", "a2", "q1"]), NOBODY),
        ("POST /a2a", "", rpc("SendMessage", json!({"message": {"parts": [{"text": "Hello"}]}})), SIGNED_IN),
        ("POST /a2a", "", rpc("GetTask", task()), OWNER_OR_ADMIN),
        ("POST /a2a", "", rpc("SubscribeToTask", task()), OWNER_OR_ADMIN),
        ("POST /a2a", "", rpc("CancelTask", task()), OWNER),
        ("POST /a2a", "", a2a_reply("{run}", json!({"data": {"approve": true, "id": "a2"}})), OWNER),
        ("POST /a2a", "", a2a_reply("{run}", json!({"data": {"approve": true, "id": "a1"}})), NOBODY),
        ("POST /mcp", "", mcp_call(json!({"arguments": {"to": "a", "amount": 1}})), SIGNED_IN),
        (
            "POST /mcp",
            "",
            mcp_call(json!({"requestState": "{run}", "inputResponses": {"a2": {"action": "accept"}}})),
            OWNER,
        ),
        (
            "POST /mcp",
            "",
            mcp_call(json!({"requestState": "{run}", "inputResponses": {"a1": {"action": "accept"}}})),
            NOBODY,
        ),
    ]
}

/// The owner and the back end are managers too, which must not let them decide.
fn client_of(caller: &str, server: &Client) -> Client {
    match caller {
        "owner" => server.bearing("leo"),
        "stranger" => server.bearing("sam"),
        "approver" => server.bearing("mia"),
        "back end" => server.bearing("shop"),
        "back end for owner" => server.bearing("shop").with("terret-user", "leo"),
        "admin" => server.bearing("root"),
        _ => server.clone(),
    }
}

/// Begins a run through the back end, and gives what stands for each of its placeholders.
fn waiting_run(server: &Client, thread: &str) -> [(&'static str, String); 6] {
    let image = json!({"name": "a.png", "data": encode_base64(b"\x89PNG")});
    let variables = json!({"long": "x".repeat(70_000)});
    let owner = client_of("back end for owner", server);
    let start = json!({"input": "private", "thread": thread, "attachments": [image], "variables": variables});
    let run = owner.post("/v1/runs", start).is(200);
    assert_eq!(run["status"], "waiting", "{run}");
    let value = owner.get(&format!("/v1/threads/{thread}")).is(200)["variables"]["long"]["ref"].take();
    let file = owner.events(&path_of(&run)).into_iter().find_map(|mut event| event.get_mut("ref").map(Value::take));
    let reminders = owner.get("/v1/reminders").is(200)["reminders"].take();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    [
        ("{run}", text(&run["run"])),
        ("{thread}", thread.into()),
        ("{fact}", text(&owner.get("/v1/memory").is(200)["facts"][0]["id"])),
        ("{reminder}", text(&reminders[0]["id"])),
        ("{value}", text(&value)),
        ("{file}", text(&file.unwrap())),
    ]
}

/// A2A and MCP give some refusals inside a 200.
fn status_meant(status: u16, text: &str) -> u16 {
    match text {
        _ if text.contains("TASK_NOT_FOUND") || text.contains(r#""code":"not_found""#) => 404,
        _ if text.contains(r#""code":"forbidden""#) => 403,
        _ if status == 200 && text.contains(r#""error":{"code":-"#) => 500,
        _ => status,
    }
}

#[test]
fn each_caller_gets_what_the_table_says_on_every_route() {
    let model = Mock::with(|request| {
        let pay = ("pay", json!({"to": "a", "amount": 1}));
        let asks = [
            ("remember", json!({"fact": "private"})),
            ("remind", json!({"at": "9d", "prompt": "private"})),
            pay,
            ("note", json!({"text": "b"})),
            ("ask_user", json!({"question": "Which?"})),
        ];
        if request.text.contains("image_url") && !request.follows_call() { calls(asks) } else { say("Done.") }
    });
    let app = office(FEATURES).model(&model);
    app.policy("approvals/note", "required_tools: [note]", "Note it?");
    let server = app.serve(&[]);
    for (number, (route, path, body, expected)) in table().into_iter().enumerate() {
        let (method, pattern) = route.split_once(' ').unwrap();
        let statuses = CALLERS.map(|caller| {
            let run = waiting_run(&server, &format!("t{number}-{}", caller.replace(' ', "-")));
            let filled = |text: &str| run.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value));
            let client = client_of(caller, &server);
            let client = if pattern == "/mcp" { over_mcp(&client) } else { client };
            let path = filled(if path.is_empty() { pattern } else { path });
            let answer = client.send(method, &path, &filled(&body.to_string()).parse().unwrap()).unwrap();
            let may_see = caller.contains("owner") || caller == "admin";
            assert!(may_see || !answer.text.contains("private"), "{caller} sees the request at {route}");
            status_meant(answer.status, &answer.text)
        });
        assert_eq!(statuses, expected, "{route} {path} {body}");
    }
}

#[test]
fn the_table_has_every_route() {
    let known = BTreeSet::from_iter(table().into_iter().map(|(route, ..)| route));
    let app = office("");
    let document = app.serve(&[]).get("/openapi.json").is(200);
    for (path, methods) in document["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            assert!(known.contains(&*format!("{} {path}", method.to_uppercase())), "add {method} {path} to the table");
        }
    }
    // The protocols' routes are in no document, and a router cannot list its own.
    let undocumented = routes_in(Path::new("../server/src"));
    assert!(undocumented.contains(&"/mcp".into()), "the search no longer finds routes");
    for path in undocumented {
        assert!(known.iter().any(|route| route.ends_with(&format!(" {path}"))), "add {path} to the table");
    }
}

fn routes_in(source: &Path) -> Vec<String> {
    if let Ok(folder) = source.read_dir() {
        return folder.flat_map(|entry| routes_in(&entry.unwrap().path())).collect();
    }
    let text = std::fs::read_to_string(source).unwrap();
    let path = |rest: &str| Some(rest.trim_start().strip_prefix('"')?.split_once('"')?.0.to_owned());
    [".route(", ".route_service(", ".nest("].iter().flat_map(|call| text.split(call).skip(1)).filter_map(path).collect()
}
