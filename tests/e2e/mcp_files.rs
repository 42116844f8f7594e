//! The `mcp.json` files of other clients.

use serde_json::{Value, json};
use terret_test_support::{App, peers};

use crate::app;

/// An app whose file has these servers, each with the old server's command unless it has its own.
fn with_file(mut file: Value) -> Option<App> {
    let command = json!([peers::python()?, peers::source("old_server.py")]);
    for server in file["mcpServers"].as_object_mut().unwrap().values_mut() {
        server.as_object_mut().unwrap().entry("command").or_insert(command.clone());
    }
    let app = app(&[], "mcp_file = \"mcp.json\"");
    app.write("mcp.json", file.to_string());
    Some(app)
}

#[test]
fn tools_and_servers_that_are_switched_off_stay_off() {
    let servers = json!({
        "a": {"includeTools": ["pid", "die(now)"], "excludeTools": ["die"]},
        "b": {
            "tools": ["*"],
            "disabledTools": ["pid", "environment", "cuga", "failing"],
            "excludeTools": ["die", "un*"],
        },
        "c": {"tools": []},
        "d": {},
        "e": {"tools": "p*", "excludeTools": "e_pid"},
        "f": {"isActive": false},
        "g": {"includeTools": ["pid"]},
    });
    let Some(app) = with_file(json!({"mcpServers": servers, "mcp": {"excluded": ["d"]}, "tools": {"g_*": false}}))
    else {
        return;
    };
    assert_eq!(app.tool_names(), ["a_pid", "b_hang"]);
}

#[test]
#[cfg(unix)]
fn placeholders_are_filled_in_and_the_remedy_for_an_input_works() {
    let server = json!({"command": "~/bin/python", "args": ["${userHome}${/}s.py"],
        "envFile": "${workspaceFolder}/s.env",
        "env": {"TOKEN": "${input:api-key}"}});
    let Some(app) = with_file(json!({"mcpServers": {"s": server}, "inputs": [{"id": "api-key"}]})) else { return };
    app.write("home/s.py", std::fs::read(peers::source("old_server.py")).unwrap());
    std::os::unix::fs::symlink(peers::python().unwrap().parent().unwrap(), app.path("home/bin")).unwrap();
    let home = app.path("home").display().to_string();
    let app = app.env("HOME", home);
    app.terret(&["check"]).exits(2).complains(&["the variable INPUT_API_KEY", "starts without s.env"]);
    app.write("s.env", "FROM_FILE=1");
    app.write(".env", "INPUT_API_KEY=abc");
    assert_eq!(app.call("s_failing", json!({}))["error"], "Refused abc");
    assert!(app.call("s_environment", json!({}))["data"].as_array().unwrap().contains(&json!("FROM_FILE")));
}

#[test]
fn a_timeout_is_read_in_its_clients_unit() {
    let Some(app) = with_file(json!({"mcpServers": {"a": {"timeout": 3}, "b": {"timeout": 3000}}})) else { return };
    for tool in ["a_hang", "b_hang"] {
        crate::assert_mentions(&app.call(tool, json!({}))["error"], "no result in 3s");
    }
}

#[test]
fn every_other_key_is_reported_with_a_remedy_that_works() {
    let server = json!({"autoApprove": ["pid"], "sandboxEnabled": true, "watchPaths": ["a"], "description": "Old.",
        "excludeTools": ["dye"], "env": {"TOKEN": "$MY_TOKEN"}});
    let Some(app) = with_file(json!({"mcpServers": {"s": server}})) else { return };
    let reports = [
        "`autoApprove`",
        "required_apps: [s]",
        "`sandboxEnabled`",
        "`watchPaths`",
        "[mcp.s]",
        "mean `die`",
        "set MY_TOKEN",
    ];
    assert!(!app.terret(&["check"]).exits(0).complains(&reports).stderr.contains("description"));
    let called = app.terret(&["call", "s_pid"]).exits(0).complains(&["`sandboxEnabled`"]);
    assert!(!called.stderr.contains("watchPaths"));
    app.policy("approvals/s", "required_apps: [s]", "");
    app.terret(&["call", "s_pid"]).exits(3);
}
