//! Publishing, adding and restoring packages.

use std::fs;
use std::io::{Read, Write};

use serde_json::{Value, json};
use terret_test_support::{App, Finished, Registry, Running, guest, peers};

use crate::app;

const COMMENTED: &str = "# Why this app exists.\r\ninstructions = \"Help.\"   # keep it short\r\n\r\n# The end.\r\n";

/// Publishes the test kit, and gives its digest.
fn publish(author: &App, reference: &str, version: &str, grants: &str) -> String {
    let package = format!("name = \"tools\"\nversion = \"{version}\"\ndescription = \"Handy.\"\nlicense = \"MIT\"");
    author.write("plugins/kit.toml", format!("version = 1\n[package]\n{package}\n[grants]\n{grants}"));
    author.terret(&["plugin", "publish", "plugins/kit.wasm", reference]).exits(0).stdout.lines().last().unwrap().into()
}

fn add(app: &App, reference: &str) -> Finished {
    app.terret(&["plugin", "add", reference, "--yes"])
}

fn files(app: &App) -> (String, String, Vec<u8>, usize) {
    let count = app.path("plugins").read_dir().map_or(0, Iterator::count);
    (
        app.read("agent.toml"),
        app.read("terret.lock"),
        fs::read(app.path("plugins/tools.wasm")).unwrap_or_default(),
        count,
    )
}

#[test]
fn a_package_is_published_added_with_consent_run_and_removed() {
    let Some(registry) = Registry::start(false) else { return };
    let author = app(&["kit"], "");
    let user = app(&[], "");
    let repository = format!("{}/team/tools", registry.host);
    let grants = "http = [\"api.example.com\"]\nread = [\"data\"]\nsecrets = { KEY = [\"api.example.com\"] }";
    let digest = publish(&author, &repository, "1.0.0", grants);
    user.write("agent.toml", COMMENTED);
    let before = files(&user);
    let reference = format!("{repository}:1.0.0");

    let shown = user.terret(&["plugin", "add", &reference]).exits(2).complains(&["--yes"]).stdout;
    for words in ["tools 1.0.0", "add(a, b)", "reach api.example.com", "read the folder \"data\"", "secret \"KEY\""] {
        assert!(shown.contains(words), "{words} is not in {shown}");
    }
    assert_eq!(files(&user), before);
    add(&user, &reference).exits(0);
    let table = format!("\n[plugins.tools]\n{grants}\n").replace('\n', "\r\n");
    assert_eq!(user.read("agent.toml"), format!("{COMMENTED}{table}"));
    assert!(user.read("terret.lock").contains(&digest));
    assert_eq!(user.call("add", json!({"a": 2, "b": 3}))["data"], 5);
    let inspected = user.terret(&["plugin", "inspect", "tools", "--json"]).last();
    assert_eq!((&inspected["package"]["license"], &inspected["digest"]), (&json!("MIT"), &json!(digest)));

    user.terret(&["plugin", "remove", "tools"]).exits(0);
    assert_eq!(user.read("agent.toml").trim(), COMMENTED.trim());
    assert!(!user.path("plugins/tools.wasm").exists() && !user.read("terret.lock").contains(&digest));
    let namesake = user.terret(&["plugin", "add", guest("rogue").to_str().unwrap(), "--name", "tools"]);
    assert!(namesake.exits(2).stdout.contains("gets its state"));
}

#[test]
fn an_update_needs_consent_only_if_it_asks_for_more_or_comes_from_elsewhere() {
    let Some(registry) = Registry::start(false) else { return };
    let author = app(&["kit"], "");
    let user = app(&[], "");
    let reference = format!("{}/tools:latest", registry.host);
    let unasked = |reference: &str| user.terret(&["plugin", "add", reference]);
    publish(&author, &reference, "1.0.0", "http = [\"a.example\", \"b.example\"]");
    add(&user, &reference).exits(0);
    publish(&author, &reference, "1.1.0", "http = [\"a.example\"]");
    unasked(&reference).exits(0);
    assert!(user.read("agent.toml").ends_with("http = [\"a.example\"]\n"));

    let before = files(&user);
    let elsewhere = format!("{}/impostor:latest", registry.host);
    publish(&author, &elsewhere, "1.2.0", "http = [\"a.example\"]");
    assert!(unasked(&elsewhere).exits(2).stdout.contains("It replaces"));
    publish(&author, &reference, "2.0.0", "http = [\"a.example\"]\nwrite = [\"out\"]");
    assert!(unasked(&reference).exits(2).stdout.ends_with("now also asks to:\n  write the folder \"out\"\n"));
    assert_eq!(files(&user), before);

    // The tag has moved on, and the lock has not.
    fs::remove_dir_all(user.path("plugins")).unwrap();
    user.terret(&["tools"]).complains(&["terret plugin install"]);
    user.terret(&["plugin", "install"]).exits(0);
    assert_eq!(files(&user), before);
}

#[test]
fn a_registry_with_a_password_takes_dockers_stored_credentials() {
    let Some(registry) = Registry::start(true) else { return };
    let app = app(&["kit"], "").env("DOCKER_CONFIG", "docker");
    let reference = format!("{}/tools:1", registry.host);
    let log_in =
        |login| app.write("docker/config.json", json!({"auths": {&registry.host: {"auth": login}}}).to_string());
    let remedy = format!("docker login {}", registry.host);
    app.terret(&["plugin", "publish", "plugins/kit.wasm", &reference]).exits(1).complains(&["wants a login", &remedy]);
    log_in("YTpi");
    add(&app, &reference).exits(1).complains(&["refused your stored credentials", &remedy]);
    log_in(Registry::LOGIN);
    publish(&app, &reference, "1.0.0", "");
    fs::remove_file(app.path("plugins/kit.wasm")).unwrap();
    add(&app, &format!("{reference}0")).exits(1).complains(&["check the name and the tag"]);
    add(&app, &reference).exits(0);
    fs::remove_dir_all(app.path("plugins")).unwrap();
    app.terret(&["plugin", "install"]).exits(0);
    assert_eq!(app.call("add", json!({"a": 2, "b": 3}))["data"], 5);
}

#[test]
fn skopeo_pulls_what_was_pushed_as_a_wasm_artifact() {
    let Some((registry, skopeo)) = Registry::start(false).zip(peers::on_path("skopeo")) else { return };
    let app = app(&["kit"], "");
    let reference = format!("{}/tools:1", registry.host);
    let digest = publish(&app, &reference, "1.0.0", "");
    let mut copy = app.beside(&skopeo);
    copy.args(["--insecure-policy", "copy", "--src-tls-verify=false", &format!("docker://{reference}"), "dir:pulled"]);
    Running::start(copy).finish().exits(0);
    let pulled = |digest: &str| format!("pulled/{}", digest.trim_start_matches("sha256:"));
    let manifest: Value = serde_json::from_str(&app.read("pulled/manifest.json")).unwrap();
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json");
    assert_eq!(manifest["layers"][0]["mediaType"], "application/wasm");
    let config: Value =
        serde_json::from_str(&app.read(&pulled(manifest["config"]["digest"].as_str().unwrap()))).unwrap();
    assert_eq!(
        (&config["os"], &config["component"]["exports"]),
        (&json!("wasip2"), &json!(["terret:plugin/tools@1.0.0"]))
    );
    assert_eq!(app.terret(&["plugin", "inspect", &pulled(&digest), "--json"]).last()["package"]["name"], "tools");
}

#[test]
fn a_blob_or_a_file_that_differs_from_the_lock_is_refused() {
    let Some(registry) = Registry::start(false) else { return };
    let author = app(&["kit"], "");
    let user = app(&[], "");
    let reference = format!("{}/tools:1", registry.host);
    let blob = registry.blob(&publish(&author, &reference, "1.0.0", ""));
    add(&user, &reference).exits(0);
    let mut altered = fs::read(&blob).unwrap();
    let place = altered.windows(6).rposition(|text| text == b"Handy.").unwrap();
    altered[place] = b'D';

    user.write("plugins/tools.wasm", &altered);
    let refused = user.terret(&["call", "add", r#"{"a":1,"b":2}"#]).complains(&["differs from terret.lock"]);
    assert_eq!(refused.last()["code"], "unknown_tool");
    user.terret(&["plugin", "install"]).exits(0);
    assert_eq!(user.call("add", json!({"a": 2, "b": 3}))["data"], 5);

    fs::write(blob, &altered).unwrap();
    fs::remove_file(user.path("plugins/tools.wasm")).unwrap();
    let before = files(&user);
    user.terret(&["plugin", "install"]).exits(1).complains(&["altered"]);
    add(&user, &reference).exits(1);
    assert_eq!(files(&user), before);
}

#[test]
fn a_component_with_no_manifest_is_added_from_a_file_or_a_url_and_only_whole() {
    let app = app(&[], "");
    let component = fs::read(guest("kit")).unwrap();
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/tools.wasm", server.local_addr().unwrap());
    let served = component.clone();
    std::thread::spawn(move || {
        let whole = served.len();
        let half = served.len() / 2;
        for ((promised, sent), client) in
            [(whole, half), (half, half), (whole, whole)].into_iter().zip(server.incoming())
        {
            let mut client = client.unwrap();
            assert!(client.read(&mut [0; 4096]).unwrap() > 0);
            write!(client, "HTTP/1.1 200 OK\r\ncontent-length: {promised}\r\n\r\n").unwrap();
            client.write_all(&served[..sent]).unwrap();
        }
    });
    let before = files(&app);
    add(&app, &url).exits(1).complains(&["cut short"]);
    add(&app, &url).exits(1).complains(&["truncated"]);
    assert_eq!(files(&app), before);
    add(&app, &url).exits(0);
    assert_eq!(files(&app).2, component);

    app.write("vendor/tools.wasm", &component);
    add(&app, "vendor/tools.wasm").exits(0);
    assert!(app.read("terret.lock").contains("source = \"./vendor/tools.wasm\""));
    fs::remove_file(app.path("plugins/tools.wasm")).unwrap();
    app.write("vendor/tools.wasm", fs::read(guest("rogue")).unwrap());
    app.terret(&["plugin", "install"]).exits(1).complains(&["differs from terret.lock"]);
}

#[test]
fn a_policy_is_put_to_work_when_it_is_added_and_the_app_starts_again_without_it() {
    let app = app(&["kit"], "");
    assert!(add(&app, guest("redact").to_str().unwrap()).exits(0).stdout.contains("as a policy"));
    assert_ne!(app.call("echo", json!({"value": "a@example.com"}))["data"], "a@example.com");
    app.terret(&["plugin", "remove", "redact"]).exits(0);
    assert_eq!(app.call("echo", json!({"value": "a@example.com"}))["data"], "a@example.com");
}

#[test]
fn a_package_cannot_name_itself_out_of_plugins_or_ask_for_what_no_app_should_give() {
    let app = app(&["kit"], "");
    for (name, grants, complaint) in [
        ("../evil", "", "cannot name a plugin"),
        ("fine", "write = [\"../..\"]", "plain folder"),
        ("fine", "write = [\"plugins\"]", "plain folder"),
        ("fine", "read = [\"/etc\"]", "plain folder"),
        ("fine", "secrets = { KEY = [\"*\"] }", "must be named"),
        ("fine", "sockets = true", "unknown field `sockets`"),
    ] {
        let manifest = format!("version = 1\n[package]\nname = {name:?}\nversion = \"1\"\n[grants]\n{grants}");
        let section = [&[0, 16 + manifest.len() as u8, 15], &b"terret:manifest"[..], manifest.as_bytes()].concat();
        app.write("bad.wasm", [fs::read(guest("kit")).unwrap(), section].concat());
        add(&app, "bad.wasm").exits(1).complains(&[complaint]);
    }
    app.terret(&["plugin", "add", guest("rogue").to_str().unwrap(), "--name", "kit", "--yes"])
        .exits(2)
        .complains(&["its own plugin"]);
    add(&app, "weather").exits(2).complains(&["not a file, a URL or a registry reference"]);
    assert!(!app.path("terret.lock").exists());
}
