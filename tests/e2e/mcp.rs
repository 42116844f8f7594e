//! MCP in both directions, against real servers and the official client.

use serde_json::json;
use terret_test_support::{App, Mock, Running, call, peers, say, wait_until};

use crate::{FAST, WRITABLE, app, assert_mentions};

fn with_old_server(more: &str) -> Option<App> {
    let python = peers::python()?;
    let script = peers::source("old_server.py");
    let config = format!(
        "{FAST}[mcp.old]\ncommand = {python:?}\nargs = [{script:?}]\nenv = {{ TOKEN = \"${{MY_TOKEN}}\" }}\n{more}"
    );
    Some(app(&["kit"], &config).env("MY_TOKEN", "hush-hush"))
}

#[test]
fn an_old_server_works_and_its_results_and_faults_become_envelopes() {
    let Some(app) = with_old_server("timeout = \"3s\"") else { return };
    let none = || json!({});
    let model = Mock::script([
        call("old_cuga", json!({"ok": true, "data": [1]})),
        call("old_cuga", json!({"ok": false, "code": "not_found", "error": "No."})),
        call("old_failing", none()),
        call("old_die", none()),
        call("old_environment", none()),
        call("old_hang", none()),
    ]);
    let finished = app.model(&model).ask("go").exits(0);
    assert_eq!(finished.codes(), ["ok", "not_found", "tool_error", "unavailable", "ok", "timeout"]);
    let results = finished.results();
    assert_eq!((&results[0]["data"], &results[2]["error"]), (&json!([1]), &json!("Refused [key]")));
    let environment = results[4]["data"].as_array().unwrap();
    assert!(
        environment.contains(&json!("TOKEN"))
            && !environment.contains(&json!("MY_TOKEN"))
            && !environment.contains(&json!("OPENAI_BASE_URL"))
    );
}

#[cfg(target_os = "linux")]
fn has_ended(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |status| status.contains(") Z "))
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_ends_when_the_host_does_however_that_is() {
    let Some(app) = with_old_server("") else { return };
    let pid = app.call("old_pid", json!({}))["data"][0].to_string();
    wait_until("the server ends", || has_ended(&pid));
    let host = app.spawn(&["call", "old_hang"]);
    wait_until("the call begins", || !app.read("hanging").is_empty());
    host.kill();
    wait_until("the server ends", || has_ended(&app.read("hanging")));
}

#[test]
#[cfg(target_os = "linux")]
fn all_that_a_launcher_started_ends_with_the_host() {
    let Some(python) = peers::python() else { return };
    // One helper ignores the polite signal, and one leaves the process group.
    let launcher =
        "(trap '' TERM; exec sleep 900) & echo $! > pids; setsid sleep 900 & echo $! >> pids; \"$0\" \"$1\"; :";
    let script = peers::source("old_server.py");
    let app = app(&[], &format!("[mcp.old]\ncommand = \"sh\"\nargs = [\"-c\", {launcher:?}, {python:?}, {script:?}]"));
    // The first start is of two tries, for the two kinds of revision.
    for is_killed in [false, false, true] {
        if is_killed {
            let host = app.spawn(&["call", "old_hang"]);
            wait_until("the call begins", || !app.read("hanging").is_empty());
            host.kill();
        } else {
            app.terret(&["call", "old_pid"]).exits(0);
        }
        let pids = app.read("pids") + &app.read("hanging");
        assert_eq!(pids.lines().count(), 2 + usize::from(is_killed));
        wait_until("they all end", || pids.lines().all(has_ended));
    }
}

#[test]
fn accepting_a_forms_defaults_approves_nothing() {
    let far = app(&["kit"], WRITABLE);
    far.policy("approvals/pay", "required_tools: [pay]", "");
    let near = using(&far, "accept_defaults = true");
    assert_eq!(near.call("shared_pay", json!({"to": "a", "amount": 1}))["code"], "denied");
    assert_eq!(far.read("out/payments"), "");
}

#[test]
fn a_claim_to_be_read_only_waives_no_approval() {
    let Some(app) = with_old_server("") else { return };
    app.policy("approvals/old", "required_apps: [old]", "");
    app.terret(&["call", "old_pid"]).exits(3);
}

#[test]
fn a_server_that_is_down_is_reported_and_the_agent_works_without_it() {
    let refusing =
        Mock::with(|request| terret_test_support::Reply::http(401, json!({"error": request.header("authorization")})));
    let config = format!(
        "mcp_file = \"mcp.json\"\n[mcp.docs]\nurl = \"{}/mcp\"\nheaders = {{ Authorization = \"Bearer ${{KEY}}\" }}",
        refusing.url
    );
    let app = app(&["kit"], &config).env("KEY", "hush-hush");
    let servers = r#"{"mcpServers": { // from an editor
        "gone": {"command": "no-such-program"}, "older": {"type": "sse", "url": "x"}, "unset": {"command": "${NOPE}"}, "off": {"disabled": true},
    }}"#;
    app.write("mcp.json", servers);
    app.policy("approvals/docs", "required_tools: [docs_delete]", "");
    let causes = ["`docs` is left out", "`no-such-program` cannot be started", "HTTP+SSE", "the variable NOPE"];
    let called = app.terret(&["call", "increment"]).exits(0).complains(&causes);
    assert!(!called.stderr.contains("hush") && !called.stderr.contains("`off`"));
    assert_eq!(refusing.last().header("authorization"), "Bearer hush-hush");
    app.terret(&["check"]).exits(2);
}

#[test]
fn the_reference_servers_work_as_tools() {
    let Some(programs) = peers::from_npm("node_modules/.bin") else { return };
    let app = app(&[], "mcp_file = \"mcp.json\"").env("PATH", std::env::var("PATH").unwrap());
    let servers = json!({
        "all": {"command": programs.join("mcp-server-everything")},
        "fs": {"command": programs.join("mcp-server-filesystem"), "args": ["${DIR:-notes}"]},
    });
    app.write("mcp.json", json!({"mcpServers": servers}).to_string());
    app.write("notes/a.txt", "héllo");
    let code =
        "final_answer([all_get_sum(a='2', b=3), all_get_structured_content(location='Chicago'), all_get_tiny_image(),
        fs_read_text_file(path='a.txt'), fs_read_text_file(path='../agent.toml')])";
    let results =
        app.model(&Mock::script([terret_test_support::script(code)])).ask("go").exits(0).last()["answer"].take();
    assert_mentions(&results[0]["data"], "is 5");
    assert!(results[1]["data"]["temperature"].is_number());
    assert_mentions(&results[2]["data"], "[image/png of about");
    assert_eq!((&results[3]["data"]["content"], &results[4]["code"]), (&json!("héllo"), &json!("tool_error")));
}

#[test]
fn the_official_client_uses_terret_mcp_in_the_old_and_the_new_revision() {
    let Some(python) = peers::python() else { return };
    for (mode, has_model, answer) in [("legacy", true, "Hello."), ("auto", false, "unavailable")] {
        let model = Mock::script([say("Hello.")]);
        let mut app = app(&["kit"], WRITABLE);
        if has_model {
            app = app.model(&model);
        }
        app.policy("approvals/pay", "required_tools: [pay]", "");
        let mut client = app.beside(&python);
        client.arg(peers::source("mcp_client.py")).args([env!("CARGO_BIN_EXE_terret"), mode]);
        let seen = Running::start(client).finish().exits(0).last();
        assert_eq!(seen["results"], json!([1, "a 1", "denied", 2, "bad_input", answer, "denied"]), "{mode}");
        assert_eq!((&seen["names"][0], app.read("out/payments")), (&json!("add"), "a 1\n".into()));
    }
}

/// An app that has another, through `terret mcp`, as its server `shared`.
fn using(shared: &App, more: &str) -> App {
    let terret = env!("CARGO_BIN_EXE_terret");
    let folder = shared.path("");
    let cache = shared.cache();
    let env = format!("{{ TERRET_CACHE = {cache:?}, LLM_PROVIDER = \"openai\" }}");
    app(
        &[],
        &format!("[mcp.shared]\ncommand = {terret:?}\nargs = [\"mcp\", \"--app\", {folder:?}]\nenv = {env}\n{more}"),
    )
}

#[test]
fn one_app_can_use_anothers_tools() {
    let shared = app(&["kit"], "");
    let app = using(&shared, "");
    assert_eq!(app.call("shared_add", json!({"a": 1, "b": 2})), json!({"ok": true, "data": 3}));
    assert_eq!(app.call("shared_look_up", json!({}))["code"], "not_found");
}

#[test]
fn the_conformance_suites_client_scenarios_pass() {
    let Some((python, programs)) = peers::python().zip(peers::from_npm("node_modules/.bin")) else {
        return;
    };
    let app = app(&[], "").env("PATH", std::env::var("PATH").unwrap());
    let client = format!(
        "{} {} {}",
        python.display(),
        peers::source("conformance_client.py").display(),
        env!("CARGO_BIN_EXE_terret")
    );
    let mut failures = Vec::new();
    let required = ["2025-11-25", "2026-07-28"].map(|revision| {
        let file = programs.join(format!("../@modelcontextprotocol/conformance/requirements/{revision}.yaml"));
        let text = std::fs::read_to_string(file).unwrap();
        let lines = text.lines().skip_while(|line| *line != "client:").skip(1);
        Vec::from_iter(lines.map_while(|line| Some((revision, line.strip_prefix("  - ")?.to_owned()))))
    });
    assert_eq!(required.each_ref().map(Vec::len), [18, 32]);
    let optional = [
        ("2025-03-26", "auth/2025-03-26-oauth-endpoint-fallback".to_owned()),
        ("2025-03-26", "auth/2025-03-26-oauth-metadata-backcompat".to_owned()),
        ("2025-11-25", "json-schema-2020-12-preservation".to_owned()),
    ];
    for (revision, scenario) in required.iter().flatten().chain(&optional) {
        let mut suite = app.beside(&programs.join("conformance"));
        suite.args(["client", "--command", &client, "--scenario", scenario, "--spec-version", revision]);
        let finished = Running::start(suite).finish();
        failures
            .extend((finished.code != Some(0)).then(|| format!("{scenario}:\n{}{}", finished.stdout, finished.stderr)));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
