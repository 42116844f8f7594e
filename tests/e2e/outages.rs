//! A server outlives what goes wrong, or changes, around it.

use serde_json::json;
use terret_test_support::{App, Gate, Mock, Reply, Server, call, say, wait_until};

use crate::serve::path_of;
use crate::{FAST, WRITABLE, app, assert_mentions};

/// A model that asks for one payment once the gate opens.
fn held_payment() -> (App, Mock, Gate) {
    let gate = Gate::default();
    let model = Mock::script([gate.hold(call("pay", json!({"to": "a", "amount": 1}))), say("Paid.")]);
    (app(&["kit"], &format!("{FAST}{WRITABLE}")).model(&model), model, gate)
}

/// The run goes on by itself, or stops in such a way that it can be resumed.
fn assert_recovers(app: &App, server: &Server, run: &str) {
    wait_until("it is well again", || server.get("/healthz").status == 200);
    wait_until("the run is no longer running", || server.get(run).is(200)["status"] != "running");
    if server.get(run).is(200)["status"] != "answered" {
        server.post(&format!("{run}/resume"), json!({}));
        wait_until("the run is answered", || server.get(run).is(200)["status"] == "answered");
    }
    assert_eq!(app.read("out/payments"), "a 1\n");
}

#[test]
fn a_run_outlives_a_locked_store_and_health_tells_of_it() {
    let (app, model, gate) = held_payment();
    let server = app.serve(&[]);
    let run = server.begin("go", "t");
    wait_until("the model is asked", || model.count() == 1);
    let other = rusqlite::Connection::open(app.path(".terret/state/store.db")).unwrap();
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    gate.open();
    wait_until("it is unwell", || server.get("/healthz").status == 503);
    drop(other);
    assert_recovers(&app, &server, &run);
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_outlives_a_full_disk_and_health_tells_of_it() {
    let Some(prlimit) = terret_test_support::peers::on_path("prlimit") else { return };
    let (app, model, gate) = held_payment();
    // A limit on the size of files stands for the disk. Its signal is ignored, so that writes just fail.
    let mut shell = app.beside("/bin/sh".as_ref());
    shell.args(["-c", "trap '' XFSZ; exec \"$0\" serve --listen 127.0.0.1:0", env!("CARGO_BIN_EXE_terret")]);
    let server = Server::start(shell);
    let limit_files = |size: &str| {
        let mut limit = std::process::Command::new(&prlimit);
        assert!(
            limit
                .arg(format!("--pid={}", server.process.id()))
                .arg(format!("--fsize={size}:"))
                .status()
                .unwrap()
                .success()
        );
    };
    let run = server.begin("go", "t");
    wait_until("the model is asked", || model.count() == 1);
    limit_files("1");
    gate.open();
    wait_until("it is unwell", || server.get("/healthz").status == 503);
    limit_files("unlimited");
    assert_recovers(&app, &server, &run);
}

#[test]
fn the_very_next_run_has_a_plugin_that_was_rebuilt() {
    let model = Mock::script([]);
    let app = app(&[], FAST).model(&model);
    app.install_as("kit", "own");
    let server = app.serve(&[]);
    for (plugin, tool) in [("rogue", "misbehave"), ("kit", "add"), ("rogue", "misbehave")] {
        app.install_as(plugin, "own");
        server.post("/v1/runs", json!({"input": "go"})).is(200);
        assert!(model.last().tool_names().contains(&tool), "{plugin}");
    }
}

#[test]
#[cfg(unix)]
fn an_mcp_server_that_was_down_at_the_start_is_tried_again() {
    let shared = app(&["kit"], "");
    let model = Mock::script([]);
    let is_up = shared.path("is-up");
    let start = format!("test -e {is_up:?} && exec {:?} mcp --app {:?}", env!("CARGO_BIN_EXE_terret"), shared.path(""));
    let env = format!("{{ TERRET_CACHE = {:?}, LLM_PROVIDER = \"openai\" }}", shared.cache());
    let config = format!("{FAST}[mcp.shared]\ncommand = \"/bin/sh\"\nargs = [\"-c\", {start:?}]\nenv = {env}");
    let app = app(&[], &config).model(&model);
    let server = app.serve(&[]);
    let has_its_tools = || {
        server.post("/v1/runs", json!({"input": "go"})).is(200);
        std::thread::sleep(std::time::Duration::from_millis(100));
        model.last().tool_names().contains(&"shared_add")
    };
    assert!(!has_its_tools());
    shared.write("is-up", "");
    wait_until("its tools are there", has_its_tools);
}

#[test]
fn the_metrics_count_a_run_once_however_often_it_goes_on() {
    let refusal = Reply::http(400, json!({"error": {"message": "Not now."}}));
    let model = Mock::script([call("pay", json!({"to": "a", "amount": 1})), refusal, say("Paid.")]);
    let app = app(&["kit"], &format!("{FAST}{WRITABLE}")).model(&model);
    app.policy("approvals/pay", "required_tools: [pay]", "");
    let server = app.serve(&[]);
    let run = path_of(&server.post("/v1/runs", json!({"input": "go"})).is(200));
    assert_eq!(server.post(&format!("{run}/approvals/a1"), json!({"approve": true})).is(200)["status"], "failed");
    let outcome = server.post(&format!("{run}/resume"), json!({})).is(200);
    assert_eq!(outcome["status"], "answered");

    let metrics = server.get("/metrics").is(200);
    assert_mentions(&metrics, "terret_runs_started_total 1\n");
    assert_mentions(&metrics, "terret_tool_calls_total{tool=\"pay\",outcome=\"ok\"} 1\n");
    assert_mentions(&metrics, &format!("\"input\"}} {}\n", outcome["usage"]["input_tokens"]));
}
