//! A plugin has nothing by default, and no grant undoes the sandbox.

use serde_json::json;
use terret_test_support::Mock;

use crate::app;

#[test]
#[cfg(unix)]
fn a_plugin_sees_only_the_folders_that_it_was_granted() {
    use std::os::unix::fs::symlink;

    let app = app(&["kit"], "[plugins.kit]\nread = [\"./data/\"]\nwrite = [\"out\"]");
    app.write("data/open.txt", "open");
    app.write("private.txt", "private");
    symlink("../private.txt", app.path("data/relative")).unwrap();
    symlink(app.path("private.txt"), app.path("data/absolute")).unwrap();
    symlink("..", app.path("data/up")).unwrap();

    assert_eq!(app.call("read_file", json!({"path": "data/open.txt"}))["data"], "open");
    let absolute = app.path("private.txt");
    for path in [
        "private.txt",
        "data/../private.txt",
        absolute.to_str().unwrap(),
        "data/relative",
        "data/absolute",
        "data/up/private.txt",
    ] {
        assert_eq!(app.call("read_file", json!({"path": path}))["ok"], false, "{path}");
    }
    let write = |path| app.call("append", json!({"path": path, "line": "x"}));
    assert_eq!(write("data/open.txt")["code"], "permission_denied");
    assert_eq!(write("out/../private.txt")["ok"], false);
    assert_eq!(write("out/new.txt")["ok"], true);
    assert_eq!(
        [app.read("data/open.txt"), app.read("private.txt"), app.read("out/new.txt")],
        ["open", "private", "x\n"]
    );
}

#[test]
fn a_plugin_sees_only_the_variables_that_it_was_granted() {
    let app =
        app(&["kit"], "[plugins.kit]\nenv = { UNITS = \"metric\" }\nconfig = { limit = 3 }").env("FROM_SHELL", "1");
    app.write(".env", "FROM_FILE=1");
    let seen = &app.call("surroundings", json!({}))["data"];
    assert_eq!((&seen["env"], &seen["config"]), (&json!({"UNITS": "metric"}), &json!({"limit": 3})));
    assert_eq!((&seen["thread"], &seen["run"]), (&json!("t"), &json!(app.latest_run())));
}

#[test]
fn a_plugin_reaches_no_server() {
    let server = Mock::script([]);
    let app = app(&["bare"], "");
    let to = json!({"to": server.host()});
    assert_eq!(app.call("fetch", to.clone())["code"], "permission_denied");
    assert_eq!(app.call("connect", to)["ok"], false);
    assert!(server.requests().is_empty());
}

#[test]
#[cfg(unix)]
fn a_grant_that_exposes_the_apps_own_files_is_refused() {
    let app = app(&["kit"], "").env("TERRET_STORE", "db/runs.db");
    app.write("secrets/env", "");
    std::os::unix::fs::symlink("secrets/env", app.path(".env")).unwrap();
    std::os::unix::fs::symlink("plugins", app.path("alias")).unwrap();
    let writes =
        [".", "..", "plugins", "plugins/new", "alias", "out/../plugins", ".terret", ".terret/custom", ".cuga", "db"];
    let reads = [".", "..", "/", ".terret", ".terret/state", "secrets", "db"];
    for (access, folder) in
        writes.map(|folder| ("write", folder)).into_iter().chain(reads.map(|folder| ("read", folder)))
    {
        app.configure(&format!("[plugins.kit]\n{access} = [\"{folder}\"]"));
        app.terret(&["call", "surroundings"])
            .exits(2)
            .complains(&[&format!("`kit` cannot {access} `{folder}`: that would expose")]);
    }
    assert!(!app.path("plugins/new").exists());
}

#[test]
fn a_folder_that_a_plugin_could_swap_for_a_link_is_refused() {
    let app = app(&["kit", "bare"], "[plugins.kit]\nwrite = [\"out\"]\n[plugins.bare]\nread = [\"out/reports\"]");
    app.write("out/reports/a.txt", "");
    app.terret(&["check"]).exits(2).complains(&["could swap it for a link", "grant out itself"]);
}

#[test]
fn an_apps_env_file_cannot_move_the_cache() {
    let app = app(&["bare"], "");
    let home = tempfile::tempdir().unwrap();
    app.write(".env", "TERRET_CACHE=mine\nXDG_CACHE_HOME=mine\nHOME=mine");
    let mut command = app.command(&["call", "greet"]);
    command.env_remove("TERRET_CACHE").env("HOME", home.path());
    terret_test_support::Running::start(command).finish().exits(0).complains(&["TERRET_CACHE has no effect"]);
    assert!(!app.path("mine").exists() && home.path().join(".cache/terret").exists());
}
