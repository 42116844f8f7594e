//! `terret doctor`.

use serde_json::{Value, json};
use terret_test_support::{App, Finished, Mock, Received, Reply, block, call, say};

use crate::{app, assert_mentions};

/// Calls the tool that it is offered, and answers with the result.
fn able(request: &Received) -> Reply {
    match request.results().last() {
        Some(result) => say(&format!("There are {} guests.", result["data"])),
        None => call("count_guests", json!({})),
    }
}

fn examine(app: &App) -> Finished {
    app.terret(&["doctor", "--json"])
}

fn about(finished: &Finished, subject: &str) -> Vec<Value> {
    finished.lines().into_iter().filter(|finding| finding["subject"] == subject).collect()
}

/// There is just one failure, it is about this subject, and it has a remedy with these words.
#[track_caller]
fn assert_fails(app: &App, subject: &str, remedy: &str) {
    let lines = examine(app).exits(1).lines();
    let failures = Vec::from_iter(lines.iter().filter(|finding| finding["verdict"] == "failed"));
    assert_eq!((failures.len(), &failures[0]["subject"]), (1, &json!(subject)), "{failures:?}");
    let message = failures[0]["message"].as_str().unwrap();
    assert!(message.split_once('\n').is_some_and(|(_, rest)| rest.contains(remedy)), "{message}");
}

#[test]
fn a_sound_app_passes_with_none_of_its_tools_offered_and_no_run_stored() {
    let model = Mock::with(able);
    let served = app(&["kit"], "");
    let program = env!("CARGO_BIN_EXE_terret");
    let server = format!("command = {program:?}\nargs = ['mcp', '--app', {:?}]", served.path(""));
    let variables = format!("env = {{ TERRET_CACHE = {:?}, OLLAMA_HOST = '127.0.0.1:0' }}", served.cache());
    let app = app(&["kit"], &format!("[mcp.far]\n{server}\n{variables}")).model(&model);
    let finished = examine(&app).exits(0);
    for subject in ["cache", "app", "server", "store", "model", "tool call"] {
        assert_eq!(about(&finished, subject)[0]["verdict"], "ok", "{subject}");
    }
    assert!(!model.last().tool_names().contains(&"add"));
    assert!(app.runs().is_empty());
    assert!(app.terret(&["doctor"]).exits(0).stdout.contains("ok      store      .terret/state/store.db opens"));
}

#[test]
fn the_trial_uses_the_apps_own_protocol() {
    let model = Mock::with(|_| block("final_answer(count_guests())"));
    let app = app(&[], "[model]\ntool_calling = 'auto'").model(&model);
    assert_mentions(&about(&examine(&app).exits(0), "tool call")[0]["message"], "in a block of Python");
}

#[test]
fn each_fault_of_a_model_has_its_remedy() {
    assert_fails(&app(&[], ""), "model", "ANTHROPIC_API_KEY");
    let refusing = Mock::with(|_| Reply::http(401, json!({"error": {"message": "Incorrect API key"}})));
    assert_fails(&app(&[], "").model(&refusing), "model", "check OPENAI_API_KEY");
    let guessing = Mock::with(|_| say("About 40."));
    assert_fails(&app(&[], "").model(&guessing), "tool call", "tool_calling = \"code\"");
    let deaf = Mock::script([call("count_guests", json!({})), say("About 40.")]);
    assert_fails(&app(&[], "").model(&deaf), "tool call", "a larger model");
    let astray = Mock::script([call("count_rooms", json!({})), say("About 40.")]);
    assert_mentions(&about(&examine(&app(&[], "").model(&astray)), "tool call")[0]["message"], "not the one");
    let endless = Mock::with(|_| call("count_guests", json!({})));
    assert_fails(&app(&[], "").model(&endless), "tool call", "a larger model");
    assert_eq!(endless.count(), 8, "two tries of four steps");
}

#[test]
fn a_model_that_slips_once_passes_and_the_report_says_so() {
    let has_slipped = std::sync::atomic::AtomicBool::new(false);
    let model = Mock::with(move |request| match has_slipped.swap(true, std::sync::atomic::Ordering::Relaxed) {
        false => say("I cannot."),
        true => able(request),
    });
    let finished = examine(&app(&[], "").model(&model)).exits(0);
    assert_mentions(&about(&finished, "tool call")[0]["message"], "at its second try");
}

#[test]
fn a_broken_fallback_or_specialists_model_is_found_while_the_first_works() {
    let model = Mock::with(|request| match request.body["model"].as_str() {
        Some("retired") => Reply::http(404, json!({"error": {"code": "model_not_found", "message": "No such model"}})),
        _ => able(request),
    });
    let specialist = "[agents.scout]\ndescription = 'Finds.'\ninstructions = 'Find.'\nmodel = 'retired'";
    for config in ["[model]\nfallback = 'retired'", specialist] {
        assert_fails(&app(&[], config).model(&model), "model", "if it is retired");
    }
}

#[test]
fn a_server_that_is_down_fails_and_the_rest_is_still_checked() {
    let model = Mock::with(able);
    let closed = Mock::with(|_| Reply::http(404, json!({})));
    let tables = [
        ("[mcp.files]\ncommand = 'no-such-program'".to_owned(), "its table in agent.toml"),
        (format!("[mcp.docs]\nurl = '{}/mcp'", closed.url), "its table in agent.toml"),
        (format!("[openapi.shop]\nspec = '{0}/spec'\nbase_url = '{0}'", closed.url), "its table in agent.toml"),
        (format!("[agents.far]\ndescription = 'Far.'\na2a = '{}'", closed.url), "[agents.far]"),
    ];
    for (table, remedy) in tables {
        let app = app(&[], &table).model(&model);
        assert_fails(&app, "server", remedy);
        assert_eq!(about(&examine(&app), "tool call")[0]["verdict"], "ok");
    }
}

#[test]
fn a_store_or_a_cache_that_cannot_be_used_fails_and_is_left_alone() {
    let model = Mock::with(able);
    let damaged = app(&[], "").model(&model);
    damaged.write(".terret/state/store.db", "This is no database, and it is long enough to show that.");
    assert_fails(&damaged, "store", "TERRET_STORE");
    assert!(damaged.read(".terret/state/store.db").starts_with("This is no database"));
    assert_fails(&app(&[], "").model(&model).env("TERRET_CACHE", "agent.toml/cache"), "cache", "TERRET_CACHE");
}

#[test]
fn a_missing_compiler_fails_only_an_app_that_waits_for_it() {
    let model = Mock::with(able);
    let app = app(&[], "").model(&model).env("PATH", "/nowhere");
    app.write(
        "plugins/hello.py",
        "from terret import tool\n@tool\ndef hello() -> str:\n    'Greets.'\n    return 'Hi'",
    );
    let verdicts = about(&examine(&app).exits(0), "toolchain").into_iter().map(|finding| finding["verdict"].clone());
    assert_eq!(Vec::from_iter(verdicts), ["note"; 3]);
    app.write("plugins/dice.js", "export function roll() { return 4; }");
    assert_fails(&app, "toolchain", "install");
}

#[test]
fn an_app_that_does_not_load_is_reported_with_its_line() {
    assert_fails(&app(&[], "mdoe = 'fast'"), "app", "the keys here are");
}

#[test]
fn an_app_with_memory_has_its_embedder_tried() {
    let model = Mock::with(able);
    let app = app(&[], "[memory]\n[embeddings]\nmodel = './missing'").model(&model);
    assert_eq!(about(&examine(&app).exits(1), "embedder")[0]["verdict"], "failed");
}
