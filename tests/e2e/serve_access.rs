//! Who may use a server, and what it shows them.

use serde_json::{Value, json};
use terret_test_support::rpc;

use crate::approvers::over_mcp;
use crate::serve::{path_of, paying};
use crate::{app, assert_mentions};

const TOKENS: &str = "first:token-1, second:token:2";

#[test]
fn without_tokens_it_listens_on_loopback_alone() {
    let app = app(&[], "");
    app.terret(&["serve", "--listen", "0.0.0.0:0"]).exits(2).complains(&["TERRET_TOKENS"]);
    app.write(".env", "TERRET_TOKENS=hunter2");
    let refused = app.terret(&["serve", "--listen", "127.0.0.1:0"]).exits(2).complains(&["entry 1", "user:token"]);
    assert!(!refused.stderr.contains("hunter2"));
}

#[test]
fn another_sites_page_cannot_use_it_unless_that_is_allowed() {
    let app = app(&[], "");
    let server = app.serve(&["--allow-origin", "http://localhost:3000/", "--allow-host", "agent.example"]);
    for path in ["/", "/v1/app", "/mcp", "/healthz"] {
        for (header, value) in [
            ("host", "rebound.example"),
            ("origin", "http://evil.example"),
            ("origin", "null"),
            ("origin", "http://localhost:1"),
        ] {
            server.with(header, value).get(path).is(403);
        }
    }
    server.with("origin", &server.url).get("/v1/app").is(200);
    server.with("host", "agent.example:443").get("/v1/app").is(200);
    let preflight = server.with("origin", "http://localhost:3000").send("OPTIONS", "/agui", &Value::Null).unwrap();
    assert_eq!(preflight.headers["access-control-allow-origin"], "http://localhost:3000");
    assert!(server.get("/").headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
}

#[test]
pub fn one_user_cannot_reach_anothers_thread_by_any_route() {
    let (app, model) = paying();
    let app = app.env("TERRET_TOKENS", TOKENS);
    let server = app.serve(&[]);
    let owner = server.bearing("token-1");
    let other = server.bearing("token:2");
    let start = json!({"input": "private", "thread": "t"});
    let waiting = owner.with("idempotency-key", "k").post("/v1/runs", start).is(200);
    let run = path_of(&waiting);
    let id = waiting["run"].as_str().unwrap();
    let answer = json!({"interruptId": format!("{id}:a1"), "status": "resolved", "payload": true});
    for (method, path, body) in [
        ("GET", run.clone(), Value::Null),
        ("GET", format!("{run}/events"), Value::Null),
        ("GET", format!("{run}/values/x"), Value::Null),
        ("POST", format!("{run}/approvals/a1"), json!({"approve": true})),
        ("POST", format!("{run}/resume"), Value::Null),
        ("POST", format!("{run}/cancel"), Value::Null),
        ("GET", "/v1/threads/t".into(), Value::Null),
        ("DELETE", "/v1/threads/t".into(), Value::Null),
        ("POST", "/agui".into(), json!({"threadId": "t", "runId": "r", "resume": [answer]})),
    ] {
        let statuses = [&other, &server.bearing("token-"), &server]
            .map(|client| client.send(method, &path, &body).unwrap().status);
        assert_eq!(statuses, [404, 401, 401], "{method} {path}");
    }
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params =
        json!({"name": "pay", "_meta": meta, "requestState": id, "inputResponses": {"a1": {"action": "accept"}}});
    assert_mentions(&over_mcp(&other).post("/mcp", rpc("tools/call", params)).is(200), "no such run");
    assert_eq!(other.get("/v1/threads").is(200)["threads"], json!([]));

    let own = other.with("idempotency-key", "k").post("/v1/runs", json!({"input": "mine", "thread": "t"})).is(200);
    assert!(own["run"] != id && !model.last().mentions("private"));
    assert_eq!((owner.get(&run).is(200), app.read("out/payments")), (waiting, String::new()));
    let open = ["/", "/healthz", "/openapi.json", "/metrics", "/v1/app", "/v1/threads", "/mcp"]
        .map(|path| server.get(path).status);
    assert_eq!(open, [200, 200, 200, 401, 401, 401, 401]);
}

#[test]
fn the_app_is_described_without_any_value_of_a_variable() {
    let grants = "[plugins.kit]\nhttp = [\"a.example\"]\nenv = { A = \"hidden\" }\nsecrets = { KEY = [\"a.example\"] }";
    let app = app(&["kit"], &format!("examples = [\"Add these\"]\n{grants}")).env("KEY", "hidden");
    app.policy("approvals/pay", "name: Pay\nrequired_tools: [pay]", "");
    let server = app.serve(&[]);
    let about = server.get("/v1/app").is(200);
    assert_eq!(
        [&about["examples"][0], &about["tools"][0]["source"], &about["plugins"][0]["grants"]["http"][0]],
        ["Add these", "kit", "a.example"]
    );
    assert_eq!(about["policies"], json!([{"name": "Pay", "type": "tool_approval", "tools": ["pay"]}]));
    assert!(!about.to_string().contains("hidden"));
    assert_mentions(&server.post("/v1/runs", json!({"input": "go"})).is(503), "no model");
}

#[test]
fn an_apps_own_page_takes_the_place_of_the_built_in_one_and_leads_nowhere_else() {
    let app = app(&[], "");
    let server = app.serve(&[]);
    assert_mentions(&server.get("/").is(200), "<html");
    app.write("ui/index.html", "mine");
    app.write("ui/app.js", "1");
    app.write("ui/.hidden", "no");
    assert_eq!(server.get("/").is(200), "mine");
    assert!(server.get("/app.js").headers["content-type"].to_str().unwrap().contains("javascript"));
    #[cfg(unix)]
    std::os::unix::fs::symlink(app.path("agent.toml"), app.path("ui/link")).unwrap();
    for path in ["/..%2Fagent.toml", "/.hidden", "/link", &format!("/%2F{}", app.path("agent.toml").display())] {
        server.get(path).is(404);
    }
}
