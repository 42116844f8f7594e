//! The JSON Schema of `agent.toml`.

use std::path::Path;

use serde_json::Value;

use crate::app;

fn schema() -> Value {
    serde_json::from_str(&app(&[], "").terret(&["schema"]).exits(0).stdout).unwrap()
}

fn is_valid(schema: &Value, config: &str) -> bool {
    jsonschema::draft7::is_valid(schema, &toml::from_str(config).unwrap())
}

#[test]
fn a_new_app_names_a_schema_that_lies_beside_it_and_that_it_fits() {
    let app = app(&[], "");
    for arguments in [&["new", "plain"][..], &["new", "copied", "--example", "todo"]] {
        app.terret(arguments).exits(0);
        let config = app.read(&format!("{}/agent.toml", arguments[1]));
        let named = config.lines().next().unwrap().strip_prefix("#:schema ").unwrap();
        let written: Value = serde_json::from_str(&app.read(&format!("{}/{named}", arguments[1]))).unwrap();
        assert_eq!(written, schema());
        assert!(is_valid(&written, &config));
    }
}

#[test]
fn every_example_fits() {
    let schema = schema();
    let files = Path::new("../../examples").read_dir().unwrap().map(|entry| entry.unwrap().path().join("agent.toml"));
    let configs = Vec::from_iter(files.filter_map(|file| std::fs::read_to_string(file).ok()));
    assert!(configs.len() > 10);
    configs.iter().for_each(|config| assert!(is_valid(&schema, config), "{config}"));
}

#[test]
fn it_agrees_with_terret_on_keys_and_types() {
    let schema = schema();
    let cases = [
        ("mode = 'fast'", true),
        ("mode = 'quick'", false),
        ("mdoe = 'fast'", false),
        ("tools = 'add'", false),
        ("instructions_file = 'agent.toml'", false),
        ("limits.steps = 0", false),
        ("limits.script_timeout = '5s'", true),
        ("limits.script_timeout = 5", false),
        ("model.fallback = ['other', { provider = 'ollama' }]", true),
        ("model.reasoning = 'low'", true),
        ("model.price = { input = 1 }", false),
        ("memory = {}", true),
        ("memory = { size = 1 }", false),
        ("schedules.daily = { cron = '@daily' }", false),
        ("agents.scout = { description = 'Finds.', instructions = 'Find.', model = 'small' }", true),
        ("agents.scout = { description = 'Finds.', instructions = 'Find.', model = { nmae = 'small' } }", false),
        ("mcp.docs = { url = 'http://127.0.0.1:0', unsupported = 'internal' }", false),
    ];
    for (line, is_right) in cases {
        let app = app(&[], line);
        assert_eq!(is_valid(&schema, &app.read("agent.toml")), is_right, "{line}");
        assert_eq!(app.terret(&["tools"]).code == Some(0), is_right, "{line}");
    }
    assert!(!is_valid(&schema, "name = 'no instructions'"));
}

#[test]
fn every_key_is_described_and_none_may_be_null() {
    let schema = schema();
    let tables = schema["definitions"].as_object().unwrap().values().chain([&schema]);
    for (key, described) in tables.filter_map(|table| table["properties"].as_object()).flatten() {
        assert!(described["description"].is_string(), "{key}");
    }
    assert!(!schema.to_string().contains("null"));
}
