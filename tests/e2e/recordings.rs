//! Recordings hold what came from outside, keep no secret, and know when they are stale.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Reply, call, say, script};

use crate::{FAST, app};

const CASE: &str = "version = 1\nrequest = \"Go\"\nrecording = \"go.json\"\n";
const PLUGIN: &str = r#"
import os
from terret import http, tool

@tool(read_only=True)
def price(item: str) -> dict:
    """Gives a price."""
    return http.get(f"URL/price?item={item}&key={os.environ['PRICES']}").json()
"#;
const SOURCES: &str = r#"
[plugins.prices]
http = ["127.0.0.1"]
secrets = { PRICES = ["127.0.0.1"] }
[openapi.filed]
spec = "api.json"
base_url = "${API_URL}"
headers = { X-Who = "${WHO}" }
[openapi.fetched]
spec = "${API_URL}/api.json"
base_url = "${API_URL}"
[mcp.kit]
url = "${OTHER_URL}/mcp"
headers = { Authorization = "Bearer ${OTHER}" }
tools = ["echo"]
[agents.other]
a2a = "${OTHER_URL}"
token = "${OTHER}"
"#;

fn description() -> Value {
    json!({"openapi": "3.1.0", "paths": {"/stock": {"get": {"operationId": "stock", "responses": {"200": {}}}}}})
}

#[test]
fn a_replay_needs_no_server_and_no_key_and_its_file_has_none() {
    let service = Mock::with(|request| match request.uri.path() {
        "/api.json" => Reply::http(200, description()),
        "/price" => {
            Reply::http(200, json!({"euros": 4, "asked": request.uri.to_string(), "access_token": "secret-new"}))
        }
        _ => Reply::http(200, json!({"left": 7, "who": request.header("x-who")})),
    });
    let others_model = Mock::script([say("Far away.")]);
    let other = app(&["kit"], &format!("description = \"Helps.\"\n{FAST}")).model(&others_model);
    let other = other.env("TERRET_TOKENS", "a:secret-of-other");
    let server = other.serve(&[]);
    let code = "final_answer([price('tea')['data']['euros'], filed_stock()['data']['left'], fetched_stock()['data']['left'], \
        kit_echo(value='x')['ok'], delegate_to_other('Hello')['data']])";
    let model = Mock::script([call("kit_echo", json!({"value": "It is secret-of-other."})), script(code)]);
    let files = |app: App| {
        app.write("plugins/prices.py", PLUGIN.replace("URL", &service.url));
        app.write("api.json", description().to_string());
        app.write("tests/go.toml", format!("{CASE}expect.answer = [4, 7, 7, true, \"Far away.\"]"));
        app
    };
    let recorder = files(app(&[], &format!("{FAST}{SOURCES}"))).model(&model);
    let variables = format!(
        "API_URL={}\nOTHER_URL={}\nPRICES=secret/of+prices\nWHO=secret-of-api\nOTHER=secret-of-other",
        service.url, server.url
    );
    recorder.write(".env", variables);
    recorder.terret(&["test", "--record"]).exits(0);
    let recording = recorder.read("tests/go.json");
    for secret in ["of+prices", "of%2Bprices", "secret-of", "secret-new"] {
        assert!(!recording.contains(secret), "{secret} is in {recording}");
    }

    drop(server);
    let requests = service.count();
    let elsewhere = files(app(&[], &format!("{FAST}{SOURCES}")));
    elsewhere.write("tests/go.json", &recording);
    assert!(!elsewhere.terret(&["test"]).exits(0).stderr.contains("warning"));
    recorder.terret(&["test"]).exits(0);
    assert_eq!(elsewhere.terret(&["run", "Go", "--replay", "tests/go.json"]).exits(0).last()[4], "Far away.");

    elsewhere.write("plugins/prices.py", elsewhere.read("plugins/prices.py").replace("item=", "thing="));
    let report = elsewhere.terret(&["test"]).exits(1).stdout;
    assert!(report.contains("has no reply from plugins.prices to") && report.contains("thing=tea"), "{report}");
    elsewhere.write("agent.toml", elsewhere.read("agent.toml").replace("[\"echo\"]", "[\"echo\", \"add\"]"));
    assert!(elsewhere.terret(&["test"]).exits(1).stdout.contains("added: the tool kit_add"));
    assert_eq!(service.count(), requests);
}

#[test]
fn a_stale_recording_says_what_has_changed_and_an_older_one_replays_as_it_did() {
    let model = Mock::script([say("Done.")]);
    let app = app(&["kit"], "").model(&model);
    app.policy("approvals/pay", "required_tools: [pay]", "Pay?");
    app.write("tests/go.toml", CASE);
    app.terret(&["test", "--record"]).exits(0);
    for file in ["agent.toml", ".terret/approvals/pay.md"] {
        app.write(file, format!("\u{feff}{}\n", app.read(file)).replace('\n', "\r\n"));
    }
    let mut from_elsewhere = app.command(&["test", "--app", ".."]);
    from_elsewhere.current_dir(app.path("tests"));
    terret_test_support::Running::start(from_elsewhere).finish().exits(0);

    std::fs::remove_file(app.path(".terret/approvals/pay.md")).unwrap();
    app.write("agent.toml", "instructions = \"Be rude.\"\n[plugins.kit]\ntools = [\"[b-z]*\", \"append\"]");
    let report = app.terret(&["test"]).exits(1).stdout;
    for words in [
        "is stale",
        "changed: the instructions",
        "removed: the policy .terret/approvals/pay.md",
        "removed: the tool add",
        "--record",
    ] {
        assert!(report.contains(words), "{words} is not in {report}");
    }
    app.terret(&["run", "Go", "--replay", "tests/go.json"]).exits(2).complains(&["is stale"]);
    app.terret(&["test", "--record", "--keep-replies"]).exits(0);
    app.terret(&["test"]).exits(0);

    app.write("tests/go.json", json!({"version": 1, "replies": [{"text": "Done."}]}).to_string());
    app.configure("");
    app.terret(&["test"]).exits(0);
    assert_eq!(model.count(), 1);
}

#[test]
fn a_case_does_not_record_over_what_another_has_just_recorded() {
    let model = Mock::script([say("First."), say("Second.")]);
    let app = app(&[], "mode = \"fast\"").model(&model);
    for name in ["a", "b"] {
        app.write(&format!("tests/{name}.toml"), "version = 1\nrequest = \"Go\"\nrecording = \"shared.json\"");
    }
    app.terret(&["test", "--record"]).exits(0).complains(&["b replays tests/shared.json"]);
    assert!(app.read("tests/shared.json").contains("First."));
}
