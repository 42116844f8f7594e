//! The examples and the standard plugins. Their tests against stand-ins for the public APIs are in `tests/examples`.

use std::path::Path;

use serde_json::json;
use terret_test_support::{Mock, Running, call, guest, peers, say};

use crate::app;

#[test]
fn the_examples_and_the_standard_plugins_pass_their_tests() {
    let Some(python) = peers::installed("node-ready", "Node.js 22").and_then(|_| peers::python()) else { return };
    let app = app(&[], "").with_toolchains();
    let mut tests = app.beside(&python);
    tests.args(["-B", "-m", "unittest"]).current_dir(peers::source("../examples"));
    tests.env("TERRET_PROGRAM", env!("CARGO_BIN_EXE_terret")).env("TERRET_GUESTS", guest("kit").parent().unwrap());
    let finished = Running::start(tests).finish();
    assert!(finished.code == Some(0) && finished.stderr.ends_with("\nOK\n"), "{}", finished.stderr);
}

#[test]
fn every_example_is_copied_whole_from_the_binary_and_lacks_only_what_terret_build_makes() {
    let folder = Path::new(env!("CARGO_BIN_EXE_terret")).parent().unwrap();
    let app = app(&[], "").env("PATH", folder.to_str().unwrap());
    let examples = Path::new("../../examples").read_dir().unwrap().map(|entry| entry.unwrap().path());
    for example in examples.filter(|example| example.join("agent.toml").exists()) {
        let name = example.file_name().unwrap().to_str().unwrap();
        let made = app.terret(&["new", name, "--example", name]).exits(0);
        assert_eq!(app.read(&format!("{name}/README.md")), std::fs::read_to_string(example.join("README.md")).unwrap());
        app.terret(&["new", name, "--example", name]).exits(2).complains(&["there already"]);
        if !made.stderr.contains("terret build") {
            let listed = app.terret(&["tools", "--app", name]).exits(0);
            assert!(!listed.stdout.is_empty() && !listed.stderr.contains("warning"), "{name}: {listed:?}");
        }
    }
    app.terret(&["test", "--app", "refunds"]).exits(0);
    std::fs::remove_file(app.path("refunds/plugins/spending_cap.wasm")).unwrap();
    app.terret(&["plugin", "install", "--app", "refunds"]).exits(0);
    app.terret(&["check", "--app", "refunds"]).exits(0);
    app.terret(&["new", "x", "--example", "movie"]).exits(2).complains(&["movies"]);
}

#[test]
fn the_manuals_rust_tools_and_policy_work_as_they_are_shown() {
    let app = app(&["manual", "kit"], "");
    app.policy("custom/large", "plugin: manual", "");
    assert_eq!(
        app.call("forecast", json!({"city": "Oslo", "days": 1}))["data"],
        json!({"city": "Oslo", "highs": [4.5]})
    );
    assert_eq!(app.call("forecast", json!({"city": "Ys"}))["code"], "not_found");
    // With no grant, the host refuses before anything is sent.
    assert_eq!(app.call("forecast_at", json!({"latitude": 60, "longitude": 11}))["code"], "permission_denied");
    app.terret(&["call", "pay", r#"{"to": "a", "amount": 501}"#]).exits(3).complains(&["over 500"]);
}

#[test]
fn a_standard_plugin_is_added_by_its_name() {
    let app = app(&[], "");
    assert!(app.terret(&["plugin", "add", "terret:geo", "--yes"]).exits(0).stdout.contains("reach api.open-meteo.com"));
    assert!(app.terret(&["tools"]).stdout.contains("geocode(place"));
    app.terret(&["plugin", "add", "terret:maps"]).exits(2).complains(&["geo, knowledge"]);
}

#[test]
fn the_program_that_embeds_the_library_runs() {
    let model = Mock::script([call("reserve", json!({"item": "hinges", "count": "10"})), say("Two are left.")]);
    let program = Path::new(env!("CARGO_BIN_EXE_terret")).with_file_name("examples/embed");
    let finished = Running::start(app(&[], "").model(&model).beside(&program)).finish().exits(0);
    assert_eq!(finished.stdout, "Two are left.\n{\"bolts\": 500, \"hinges\": 2}\n");
}
