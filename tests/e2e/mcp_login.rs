//! `terret login`, and what becomes of its tokens. MCP's conformance suite checks the flow itself.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use terret_test_support::{App, Finished, Mock, Received, Reply, wait_until};

use crate::{app, assert_mentions};

/// A server that is its own authorization server. Each refresh token works once.
#[derive(Default)]
struct Service {
    issued: u32,
    lifetime: u32,
    is_access_revoked: bool,
    is_refresh_revoked: bool,
}

impl Service {
    fn answer(&mut self, request: &Received) -> Reply {
        let origin = format!("http://{}", request.header("host"));
        let ok = |body: Value| Reply::http(200, body);
        match request.uri.path() {
            "/.well-known/oauth-protected-resource/mcp" => {
                ok(json!({"resource": format!("{origin}/mcp"), "authorization_servers": [origin]}))
            }
            "/.well-known/oauth-authorization-server" => ok(json!({
                "issuer": origin,
                "authorization_endpoint": format!("{origin}/authorize"),
                "token_endpoint": format!("{origin}/token"),
                "registration_endpoint": format!("{origin}/register"),
                "code_challenge_methods_supported": ["S256"],
                "token_endpoint_auth_methods_supported": ["client_secret_post"],
            })),
            "/register" => ok(json!({"client_id": "c", "client_secret": "given", "redirect_uris": []})),
            "/token" => self.token(&request.text),
            "/mcp" => self.mcp(request),
            _ => Reply::http(404, json!({})),
        }
    }

    fn token(&mut self, form: &str) -> Reply {
        let may_refresh = form.contains(&format!("refresh_token=refresh-{}", self.issued)) && !self.is_refresh_revoked;
        if !form.contains("client_secret=given") || !(form.contains("code=good") || may_refresh) {
            return Reply::http(400, json!({"error": "invalid_grant"}));
        }
        self.issued += 1;
        self.is_access_revoked = false;
        let [access, refresh] = ["access", "refresh"].map(|kind| format!("{kind}-{}", self.issued));
        let grant = json!({
            "access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": self.lifetime,
        });
        Reply::http(200, grant)
    }

    fn mcp(&self, request: &Received) -> Reply {
        if self.is_access_revoked || request.header("authorization") != format!("Bearer access-{}", self.issued) {
            return Reply::Raw {
                status: 401,
                headers: vec![("www-authenticate", "Bearer".into())],
                body: String::new(),
            };
        }
        let about = json!({"name": "s", "version": "1"});
        let result = match request.body["method"].as_str().unwrap_or_default() {
            "initialize" => json!({"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": about}),
            "tools/list" => json!({"tools": [{"name": "who"}, {"name": "fail"}]}),
            "tools/call" if request.body["params"]["name"] == "fail" => {
                json!({"content": [{"type": "text", "text": request.header("authorization")}], "isError": true})
            }
            "tools/call" => json!({"content": [{"type": "text", "text": "Ada"}]}),
            "notifications/initialized" => return Reply::http(202, json!({})),
            _ => return Reply::http(400, json!({})),
        };
        Reply::http(200, json!({"jsonrpc": "2.0", "id": request.body["id"], "result": result}))
    }
}

fn start(lifetime: u32) -> (App, Arc<Mutex<Service>>, Mock) {
    let service = Arc::new(Mutex::new(Service { lifetime, ..Service::default() }));
    let shared = service.clone();
    let server = Mock::with(move |request| shared.lock().unwrap().answer(request));
    let app = app(&[], &format!("[mcp.s]\nurl = \"{}/mcp\"", server.url));
    let data = app.path("data").display().to_string();
    (app.env("XDG_DATA_HOME", data), service, server)
}

/// Pastes a forged reply, and then the real one with this outcome in it.
fn log_in(app: &App, outcome: &str) -> Finished {
    let mut command = app.command(&["login", "s"]);
    command.stdin(std::process::Stdio::piped());
    let mut login = terret_test_support::Running::start(command);
    wait_until("it gives a page", || login.stdout().ends_with('\n') || login.has_ended());
    let page = login.stdout();
    let state = page.trim().split(['?', '&']).find(|pair| pair.starts_with("state=")).expect(&page);
    login.send("http://127.0.0.1/callback?code=forged&state=other");
    login.send(&format!("http://127.0.0.1/callback?{outcome}&{state}"));
    login.finish()
}

#[test]
fn a_sign_in_is_the_users_alone_and_lasts_until_logout() {
    let (app, _, _server) = start(3600);
    app.terret(&["check"]).exits(2).complains(&["terret login s"]);
    app.terret(&["login", "t"]).exits(2).complains(&["no MCP server `t`"]);
    log_in(&app, "error=access_denied").exits(1).complains(&["refused (access_denied)"]);
    let finished = log_in(&app, "code=good").exits(0).complains(&["not for this sign-in", "Signed in"]);
    assert_eq!(app.call("s_who", json!({}))["data"], "Ada");
    assert_eq!(app.call("s_fail", json!({}))["error"], "Bearer [key]");
    assert!(!(finished.stdout + &finished.stderr + &app.stored_bytes()).contains("access-1"));
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let folder = app.path("data/terret/logins");
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([folder.clone()]) {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        }
    }
    app.terret(&["logout", "s"]).exits(0);
    app.terret(&["check"]).exits(2).complains(&["terret login s"]);
}

#[test]
fn no_plugin_can_be_granted_the_tokens() {
    let (app, _, _server) = start(3600);
    log_in(&app, "code=good").exits(0);
    app.install("kit");
    app.configure("[plugins.kit]\nread = [\"data\"]");
    app.terret(&["check"]).exits(2).complains(&["logins"]);
}

#[test]
fn a_token_that_is_refused_is_renewed_once_among_all_processes() {
    let (app, service, _server) = start(3600);
    log_in(&app, "code=good").exits(0);
    service.lock().unwrap().is_access_revoked = true;
    let calls = [(); 4].map(|()| app.spawn(&["call", "s_who"]));
    calls.into_iter().for_each(|call| assert_mentions(&call.finish().exits(0).last(), "Ada"));
    assert_eq!(service.lock().unwrap().issued, 2);
    *service.lock().unwrap() = Service { is_refresh_revoked: true, ..Service::default() };
    app.terret(&["check"]).exits(2).complains(&["terret login s"]);
}

#[test]
fn a_token_that_has_run_out_is_renewed_before_it_is_sent() {
    let (app, service, server) = start(0);
    log_in(&app, "code=good").exits(0);
    service.lock().unwrap().lifetime = 3600;
    assert_eq!(app.call("s_who", json!({}))["data"], "Ada");
    assert!(server.requests().iter().all(|request| request.header("authorization") != "Bearer access-1"));
}
