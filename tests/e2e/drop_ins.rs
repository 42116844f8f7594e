//! Python plugins that run from their source. No test here has a `PATH`, so none can have used an installed Python.

use serde_json::json;
use terret_test_support::{Mock, Reply, call};

use crate::{FAST, app, assert_mentions};

fn source(top: &str, name: &str, result: &str) -> String {
    format!("from terret import *\n{top}\n@tool\ndef {name}():\n    \"Says é.\"\n    return {result}\n")
}

#[test]
fn a_saved_file_is_a_tool_and_an_edit_to_it_or_its_imports_shows_at_once() {
    let app = app(&[], "");
    app.write("plugins/_words.py", "from _more import data\nWORD = 'one'\n");
    app.write("plugins/_more/__init__.py", "import importlib.resources as r\ndata = r.files('_more') / 'x.txt'\n");
    app.write("plugins/_more/x.txt", "data");
    app.write("plugins/test_say.py", "import pytest\n");
    app.write("plugins/say.py", source("import _words", "say", "[_words.WORD, _words.data.read_text()]"));
    assert_eq!(app.call("say", json!({}))["data"], json!(["one", "data"]));
    app.write("plugins/_words.py", "from _more import data\nWORD = 'two'\n");
    assert_eq!(app.call("say", json!({}))["data"][0], "two");
    app.write("plugins/say.py", source("", "shout", "3"));
    assert_eq!(app.call("shout", json!({}))["data"], 3);
    assert_eq!(app.terret(&["tools"]).exits(0).stderr, "");
}

#[test]
fn a_source_is_the_same_however_it_was_saved() {
    let text = source("", "say", "'''é\n'''");
    let utf16 = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for saved in [format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(), utf16] {
        let app = app(&[], "");
        app.write("plugins/calendar.py", saved);
        assert_eq!(app.call("say", json!({}))["data"], "é\n");
    }
}

#[test]
fn its_top_level_runs_before_its_grants_and_its_tools_within_them() {
    let server = Mock::with(|_| Reply::http(200, json!("served")));
    let grants = format!("[plugins.probe]\nread = [\"data\"]\nenv = {{ A = \"b\" }}\nhttp = [{:?}]", server.host());
    let app = app(&[], &grants);
    app.write("data/note", "granted");
    let top = "import os\ndef look(): return [os.path.exists('data/note'), dict(os.environ)]\nBEFORE = look()";
    let result = format!("[BEFORE, look(), http.get({:?}).json(), state.get('n', 0), state.set('n', 1)]", server.url);
    app.write("plugins/probe.py", source(top, "probe", &result));
    app.write("plugins/other.py", source("", "other", &format!("http.get({:?}).status", server.url)));
    assert_eq!(app.call("probe", json!({}))["data"], json!([[false, {}], [true, {"A": "b"}], "served", 0, null]));
    assert_eq!(app.call("probe", json!({}))["data"][3], 1);
    assert_eq!(app.call("other", json!({}))["code"], "permission_denied");
}

#[test]
fn one_that_fails_to_load_or_clashes_is_reported_and_the_rest_run() {
    let app = app(&["kit"], "plugins.endless.timeout = \"2s\"");
    let faults = [
        ("broken", "def (".to_owned(), "broken.py:1"),
        ("raising", source("1 / 0", "a", "1"), "raising.py:2: ZeroDivisionError"),
        ("needy", source("import yaml", "b", "1"), "terret build"),
        ("sockets", source("import requests", "c", "1"), "from terret import http"),
        ("early", source("state.get('k')", "d", "1"), "move this into a tool"),
        ("endless", source("while True: pass", "e", "1"), "time limit"),
        ("twin", source("", "add", "1"), "a tool named `add` already"),
        ("builtin", source("", "run_python", "1"), "a tool named `run_python` already"),
        ("helper", "X = 1".to_owned(), "_helper.py"),
    ];
    for (name, text, _) in &faults {
        app.write(&format!("plugins/{name}.py"), text);
    }
    app.write("plugins/fine.py", source("", "fine", "True"));
    let called = app.terret(&["call", "fine"]).exits(0).complains(&faults.map(|(_, _, complaint)| complaint));
    assert_eq!(called.last()["data"], true);
    assert_eq!(app.call("add", json!({"a": 1, "b": 2}))["data"], 3);
}

#[test]
fn a_call_that_misbehaves_gives_an_envelope() {
    let app = app(&[], "[plugins.spin]\ntimeout = \"2s\"\n[plugins.hog]\nmemory = \"64MiB\"");
    let faults = [
        ("spin", "max(iter(int, 1))", "timeout"),
        ("hog", "len('x' * 10**8)", "out_of_memory"),
        ("leave", "__import__('os')._exit(3)", "crashed"),
        ("pry", "__import__('wit_world.imports.progress', fromlist='x').reach(None)", "crashed"),
    ];
    for (name, result, _) in faults {
        app.write(&format!("plugins/{name}.py"), source("", name, result));
    }
    for (name, _, code) in faults {
        assert_eq!(app.call(name, json!({}))["code"], code, "{name}");
    }
}

#[test]
fn a_component_of_the_same_name_comes_first() {
    let app = app(&["kit"], "");
    app.write("plugins/kit.py", source("", "from_source", "1"));
    assert_eq!(app.call("from_source", json!({}))["code"], "unknown_tool");
}

#[test]
fn an_approval_does_not_outlast_a_change_to_an_import() {
    let model = Mock::script([call("send", json!({}))]);
    let app = app(&[], FAST).model(&model);
    app.write("plugins/_to.py", "TO = 'ana'");
    app.write("plugins/mail.py", source("from _to import TO", "send", "TO"));
    app.policy("approvals/send", "required_tools: [send]", "Send?");
    app.ask("go").exits(3);
    app.write("plugins/_to.py", "TO = 'someone else'");
    app.terret(&["resume", "--approve"]).exits(3);
    app.write("plugins/_unrelated.py", "");
    app.terret(&["resume", "--approve"]).exits(0);
    assert_mentions(&model.last().results()[0], "someone else");
}

#[test]
fn a_policy_runs_from_its_source_too() {
    let app = app(&["kit"], "");
    app.write(
        "plugins/never.py",
        "from terret import *\n@policy('tool-call')\ndef never(call): return Deny('Not now.')",
    );
    app.policy("custom/never", "name: Never\nplugin: never", "");
    assert_mentions(&app.call("add", json!({"a": 1, "b": 1})), "Not now.");
}
