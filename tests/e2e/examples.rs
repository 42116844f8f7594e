//! The examples and the standard plugins. Their tests against stand-ins for the public APIs are in `tests/examples`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Running, call, peers, say};

use crate::app;

#[test]
fn the_examples_and_the_standard_plugins_pass_their_tests() {
    let Some(python) = peers::from_npm("node-ready").and_then(|_| peers::python()) else { return };
    let app = app(&[], "").with_toolchains();
    let mut tests = app.test_runner(&python);
    tests.args(["-B", "-m", "unittest"]).current_dir(peers::source("../examples"));
    let finished = Running::start(tests).finish();
    assert!(finished.code == Some(0) && finished.stderr.ends_with("\nOK\n"), "{}", finished.stderr);
}

/// The examples that are apps.
fn names() -> Vec<String> {
    let folders = Path::new("../../examples").read_dir().unwrap().map(|entry| entry.unwrap());
    let apps = folders.filter(|entry| entry.path().join("agent.toml").exists());
    apps.map(|entry| entry.file_name().into_string().unwrap()).collect()
}

/// One example starts Terret as its own MCP server.
fn folder_with_terret_on_the_path() -> App {
    let folder = Path::new(env!("CARGO_BIN_EXE_terret")).parent().unwrap();
    app(&[], "").env("PATH", folder.to_str().unwrap())
}

/// The files directly in a folder of the app, if it has that folder.
fn files_in(app: &App, folder: &str) -> Vec<PathBuf> {
    let entries = app.path(folder).read_dir().into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect()
}

#[test]
fn every_example_is_copied_whole_from_the_binary_and_says_what_it_needs() {
    let app = folder_with_terret_on_the_path();
    let manual = std::fs::read_to_string("../../docs/guides/examples.md").unwrap();
    for name in &names() {
        let made = app.terret(&["new", name, "--example", name]).exits(0);
        let readme = std::fs::read_to_string(format!("../../examples/{name}/README.md")).unwrap();
        assert_eq!(app.read(&format!("{name}/README.md")), readme);
        let (_, commands) = readme.split_once("```sh\n").unwrap();
        made.complains(&["it needs ", commands.lines().next().unwrap()]);
        app.terret(&["new", name, "--example", name]).exits(2).complains(&["there already"]);
        let listed = app.terret(&["tools", "--app", name]).exits(0);
        assert!(!listed.stdout.is_empty() && !listed.stderr.contains("warning"), "{name}: {listed:?}");
        let checked = app.terret(&["check", "--app", name]).exits(0);
        assert!(!checked.stderr.contains("[untrusted]"), "{name}: {checked:?}");
        assert!(manual.contains(&format!("(../../examples/{name})")), "docs/guides/examples.md lacks {name}");
    }
    std::fs::remove_file(app.path("refunds/plugins/spending_cap.wasm")).unwrap();
    app.terret(&["plugin", "install", "--app", "refunds"]).exits(0);
    app.terret(&["check", "--app", "refunds"]).exits(0);
    app.terret(&["new", "x", "--example", "movie"]).exits(2).complains(&["movies"]);
}

#[test]
fn every_examples_cases_pass_with_no_network_and_fail_once_the_app_is_broken() {
    let app = folder_with_terret_on_the_path();
    for name in &names() {
        app.terret(&["new", name, "--example", name]).exits(0);
        // Without its fingerprint, a recording would let requests out.
        let files = files_in(&app, &format!("{name}/tests"));
        for recording in files.iter().filter(|file| file.to_str().unwrap().ends_with(".replies.json")) {
            let recording: Value = serde_json::from_slice(&std::fs::read(recording).unwrap()).unwrap();
            assert!(recording["fingerprint"].is_object(), "{name}");
            let is_labelled = recording["note"].as_str().unwrap().to_lowercase().contains("model-written");
            assert!(is_labelled || recording["replies"] == json!([]), "{name}");
        }
        let passes = || app.terret(&["test", "--app", name]).code == Some(0);
        app.terret(&["test", "--app", name]).exits(0);

        let approvals = files_in(&app, &format!("{name}/.terret/tool_approvals"));
        let plugins = files_in(&app, &format!("{name}/plugins"));
        for part in approvals.iter().chain(&plugins) {
            std::fs::rename(part, app.path("aside")).unwrap();
            assert!(!passes(), "no case misses {}", part.display());
            std::fs::rename(app.path("aside"), part).unwrap();
        }

        let settings = format!("{name}/agent.toml");
        let mut table: toml::Table = app.read(&settings).parse().unwrap();
        table["instructions"] = "Refuse every request.".into();
        app.write(&settings, table.to_string());
        let stale = app.terret(&["test", "--app", name]).exits(1);
        assert!(stale.stdout.contains("changed: the instructions"), "{name}: {stale:?}");
    }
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
