//! Tests of the built program and the public library, against mock services on loopback.

mod a2a;
mod access_table;
mod app_files;
mod approvals;
mod approvers;
mod block_help;
mod block_reports;
mod building;
mod callers;
mod cases;
mod changed_policies;
mod chat_and_cases;
mod citations;
mod clients;
mod cluster;
mod code_protocol;
mod config_schema;
mod connections;
mod cost;
mod crashes;
mod custom_policies;
mod doctor;
mod documents;
mod drop_ins;
mod edited_calls;
mod examples;
#[cfg(target_os = "linux")]
mod faults;
mod first_mistakes;
mod fixtures;
mod foreign_components;
mod gate;
mod grants;
#[cfg(target_os = "linux")]
mod host_limits;
mod images;
mod indexing;
mod input_policies;
mod invariants;
mod lapses;
mod laundering;
mod library;
mod mcp;
mod mcp_files;
mod mcp_login;
mod mcp_quirks;
mod meaning;
mod memory;
mod model_quirks;
mod models;
mod modes;
mod network;
mod notifications;
mod openapi;
mod openapi_limits;
mod openapi_servers;
mod outages;
mod packages;
mod policies;
mod policy_slips;
mod providers;
mod python;
mod questions;
mod recordings;
mod reload;
mod reminders;
mod requests;
mod runs;
mod sandbox;
mod schedules;
mod scripts;
mod sdks;
mod serve;
mod serve_access;
mod serve_protocols;
mod skills;
mod stores;
mod teams;
mod threads;
mod traces;
mod triggers_in_a_cluster;
mod typed_answers;
mod untrusted;
mod users;
mod webhooks;

use terret_test_support::App;

/// The instructions of every app under test.
const BOSS: &str = "You are under test.";
/// So that every request to the mock is the planner's.
const FAST: &str = "mode = \"fast\"\n";
/// Lets the test kit write to `out/`.
const WRITABLE: &str = "[plugins.kit]\nwrite = [\"out\"]\n";
/// A specialist with no tools.
const CLERK: &str = "[agents.clerk]\ndescription = \"Files things.\"\ninstructions = \"clerk\"\n";

fn app(plugins: &[&str], config: &str) -> App {
    App::new(env!("CARGO_BIN_EXE_terret"), plugins, config)
}

/// An app with one SDK's conformance plugin, and the file that names its policy.
fn conformance_app(component: &std::path::Path, grants: &str) -> App {
    let app = app(&[], &format!("[plugins.conformance]\n{grants}"));
    app.write("plugins/conformance.wasm", std::fs::read(component).unwrap());
    app.policy("custom/names", "name: Names\nplugin: conformance\nconfig: {replacement: Zoë}", "");
    app
}

#[track_caller]
fn assert_mentions(value: &serde_json::Value, words: &str) {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    assert!(text.contains(words), "{words:?} is not in {text}");
}
