//! Tests of the built program and the public library, against mock services on loopback.

mod app_files;
mod approvals;
mod chat_and_cases;
mod crashes;
mod custom_policies;
mod gate;
mod grants;
mod library;
mod mcp;
mod meaning;
mod models;
mod modes;
mod policies;
mod providers;
mod runs;
mod sandbox;
mod scripts;

use terret_test_support::App;

/// So that every request to the mock is the planner's.
const FAST: &str = "mode = \"fast\"\n";
/// Lets the test kit write to `out/`.
const WRITABLE: &str = "[plugins.kit]\nwrite = [\"out\"]\n";

fn app(plugins: &[&str], config: &str) -> App {
    App::new(env!("CARGO_BIN_EXE_terret"), plugins, config)
}

#[track_caller]
fn assert_mentions(value: &serde_json::Value, words: &str) {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    assert!(text.contains(words), "{words:?} is not in {text}");
}
