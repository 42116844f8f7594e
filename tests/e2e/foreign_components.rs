//! Components that know nothing of Terret, as tools.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Registry, block, guest, peers, say};

use crate::{FAST, app, assert_mentions};

fn foreign(grants: &str) -> App {
    app(&["foreign"], &format!("{FAST}[plugins.foreign]\n{grants}"))
}

fn tool(app: &App, name: &str) -> Value {
    app.terret(&["tools", "--json"]).exits(0).lines().into_iter().find(|tool| tool["name"] == name).unwrap()
}

fn shape() -> Value {
    json!({
        "file_name": "a-b.svg", "scale": 0.1, "id": u64::MAX, "initial": "ø", "rule": "even_odd",
        "marks": ["is_hidden"],
        "sizes": [{"fit_page": null}, {"in_pixels": 7}], "corner": [-1, true], "thumbnail": "AP8=", "note": null,
        "check": {"err": "no"},
    })
}

#[test]
fn every_kind_of_value_goes_in_and_comes_back() {
    let app = foreign("");
    let echo = |shape: Value| app.call("echo_shape", json!({"the_shape": shape}));
    assert_eq!(echo(shape()), json!({"ok": true, "data": shape()}));

    let mut loose = shape();
    loose["sizes"][0] = json!("fit_page");
    loose.as_object_mut().unwrap().remove("note");
    assert_eq!(echo(loose)["data"], shape());

    let misfits = [
        ("rule", json!("odd")),
        ("corner", json!([128, true])),
        ("sizes", json!([{"in_pixels": 1_u64 << 32}])),
        ("thumbnail", json!("not base64!")),
        ("colour", json!("red")),
    ];
    for (field, value) in misfits {
        let mut misfit = shape();
        misfit[field] = value;
        assert_eq!(echo(misfit)["code"], "bad_input", "{field}");
    }
}

#[test]
fn a_result_is_the_envelope_and_an_option_may_be_left_out() {
    let app = foreign("");
    assert_eq!(app.call("divide", json!({"top": 7})), json!({"ok": true, "data": 7}));
    assert_eq!(app.call("divide", json!({"top": 7, "bottom": null}))["data"], 7);
    let failure = json!({"ok": false, "code": "tool_error", "error": "The bottom is zero."});
    assert_eq!(app.call("divide", json!({"top": 7, "bottom": 0})), failure);
    let divide = tool(&app, "divide");
    assert_eq!((&divide["input_schema"]["required"], &divide["source"]), (&json!(["top"]), &json!("foreign")));
    assert_eq!(divide["output_schema"], json!({"type": "integer"}));

    let model = Mock::script([block("print(divide(9, bottom=2) * 1111)"), say("Four.")]);
    app.model(&model).env("LLM_TOOL_CALLING", "code").ask("go").exits(0);
    assert!(model.last().mentions("def divide(top: int, bottom: int = None) -> int") && model.last().mentions("4444"));
}

#[test]
fn namesakes_are_told_apart_and_what_cannot_be_a_tool_is_named() {
    let app = foreign("");
    assert_eq!(app.call("version", json!({}))["data"], "of the world");
    assert_eq!(app.call("shapes_version", json!({}))["data"], "of the interface");
    for account in [app.terret(&["tools"]).exits(0).stderr, app.terret(&["check"]).exits(0).stdout] {
        assert!(account.contains("plugins.foreign: 11 tools, and 1 that"), "{account}");
        assert!(account.contains("canvas: it takes or gives a resource"), "{account}");
    }
}

#[test]
fn it_has_only_its_grants_and_is_held_to_the_limits() {
    let app = foreign("read = [\"data\"]\ntimeout = \"2s\"");
    app.write("data/note.txt", "Hello.");
    assert_eq!(app.call("read_file", json!({"path": "data/note.txt"}))["data"], "Hello.");
    assert_eq!(app.call("read_file", json!({"path": "data/../agent.toml"}))["code"], "tool_error");
    assert_eq!(app.call("spin", json!({}))["code"], "timeout");
    assert_eq!(
        app.call("crash", json!({})),
        json!({"ok": false, "code": "crashed", "error": "It crashed: on purpose"})
    );

    let app = foreign("");
    assert_eq!(app.call("zeros", json!({"count": 0}))["data"], "");
    assert_eq!(app.call("zeros", json!({"count": 2 << 20}))["ok"], true);
    assert_eq!(app.call("zeros", json!({"count": 3 << 20}))["code"], "too_large");
    assert_eq!(app.call("zeros", json!({"count": 1 << 30}))["code"], "out_of_memory");
    let model = Mock::script([block("print(count_bytes('A' * 4_000_000))")]);
    assert_eq!(app.model(&model).env("LLM_TOOL_CALLING", "code").ask("go").codes()[0], "too_large");
}

#[test]
fn wasi_config_has_its_settings_its_variables_and_no_secret() {
    let grants =
        "config = { days = 3, city = \"Oslo\" }\nenv = { UNITS = \"metric\" }\nsecrets = { KEY = [\"localhost\"] }";
    let app = foreign(grants).env("KEY", "the-real-key").env("OTHER", "not granted");
    let all = json!([["KEY", "terret-secret-KEY-placeholder"], ["UNITS", "metric"], ["city", "Oslo"], ["days", "3"]]);
    assert_eq!(app.call("settings", json!({}))["data"], all);
    assert_eq!(app.call("setting", json!({"key": "city"}))["data"], "Oslo");
    assert_eq!(app.call("setting", json!({"key": "OTHER"})), json!({"ok": true, "data": null}));
}

#[test]
fn the_comments_of_its_wit_are_its_descriptions() {
    let docs = json!({
        "worlds": {"foreign": {"funcs": {"divide": {"docs": "Divides."}}}},
        "interfaces": {"shapes": {
            "funcs": {"version": "Which shapes it knows."},
            "types": {"shape": {"items": {"file-name": "Without its folder."}}},
        }},
    });
    let section =
        wat::parse_str(format!("(component (@custom \"package-docs\" \"\\01\" {:?}))", docs.to_string())).unwrap();
    let app = app(&[], "");
    let after_header = &section[8..];
    app.write("plugins/foreign.wasm", [&std::fs::read(guest("foreign")).unwrap(), after_header].concat());
    let described = ["divide", "shapes_version", "version"].map(|name| tool(&app, name)["description"].take());
    assert_eq!(described, ["Divides.", "Which shapes it knows.", "version"]);
    assert_mentions(&tool(&app, "echo_shape")["input_schema"], "Without its folder.");
}

#[test]
fn one_is_added_from_a_registry() {
    let Some(registry) = Registry::start(false) else { return };
    let reference = format!("{}/others/foreign:1", registry.host);
    app(&["foreign"], "").terret(&["plugin", "publish", "plugins/foreign.wasm", &reference]).exits(0);
    let app = app(&[], "");
    let added = app.terret(&["plugin", "add", &reference, "--yes"]).exits(0);
    assert!(added.stdout.contains("divide(top, bottom?)"), "{}", added.stdout);
    assert_eq!(app.call("divide", json!({"top": 6, "bottom": 3}))["data"], 2);
}

/// Builds a source of `foreign-scripts` with its language's own tool, unless that has been done, and calls it.
fn counts_words(source: &str, build: impl FnOnce(&Path) -> Command) {
    let app = app(&[], "");
    let mut sources = DefaultHasher::new();
    for name in ["world.wit", source] {
        let content = std::fs::read(Path::new("../../tests/plugins/foreign-scripts").join(name)).unwrap();
        content.hash(&mut sources);
        app.write(&format!("source/{name}"), content);
    }
    let kept = app.cache().with_file_name(format!("foreign-{:x}.wasm", sources.finish()));
    if !kept.exists() {
        let output = build(&app.path("built.wasm")).current_dir(app.path("source")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        std::fs::copy(app.path("built.wasm"), &kept).unwrap();
    }
    app.write("plugins/words.wasm", std::fs::read(kept).unwrap());
    assert_eq!(app.terret(&["tools"]).exits(0).stdout, "count_words(text)  count words\n");
    let tally = json!({"word_count": 3, "longest": "blåbær"});
    assert_eq!(app.call("count_words", json!({"text": "to blåbær pai"}))["data"], tally);
    assert_eq!(app.call("count_words", json!({"text": ""}))["error"], "There are no words.");
}

fn installed(path: &str, needs: &str) -> Option<PathBuf> {
    peers::installed(path, needs).map(|path| std::path::absolute(path).unwrap())
}

#[test]
fn one_from_componentize_py_runs() {
    let Some(program) = installed("python/bin/componentize-py", "python3 with venv") else { return };
    counts_words("words.py", |out| {
        let mut command = Command::new(program);
        command.args(["-d", "world.wit", "-w", "words", "componentize", "words", "-o"]).arg(out);
        command
    });
}

#[test]
fn one_from_jco_runs() {
    let Some(program) = installed("js-toolchain/node_modules/.bin/jco", "Node 22 with npm") else { return };
    counts_words("words.js", |out| {
        let mut command = Command::new(program);
        command.args(["componentize", "words.js", "--wit", "world.wit", "--out"]).arg(out);
        command
    });
}
