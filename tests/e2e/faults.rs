//! A machine that fails, and input at the hard limits.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;

use serde_json::json;
use terret_test_support::{App, Finished, Mock, Running, call, say};

use crate::{FAST, WRITABLE, app};

const TERRET: &str = env!("CARGO_BIN_EXE_terret");

/// In the script, the program is `"$0"`.
fn in_shell(app: &App, script: &str) -> Finished {
    let mut shell = app.beside(Path::new("/bin/sh"));
    shell.args(["-c", script, TERRET]);
    Running::start(shell).finish()
}

#[test]
fn a_full_disk_stops_a_run_which_resumes_once_there_is_room() {
    let model = Mock::with(|request| match request.results().len() {
        0 => call("append", json!({"path": "out/log", "line": "once"})),
        1 => call("rows", json!({"seed": 1, "bytes": 4_000_000})),
        _ => say("Whole."),
    });
    let app = app(&["kit"], &format!("{FAST}{WRITABLE}")).model(&model);
    app.terret(&["check"]).exits(0);
    // No file may grow past a megabyte or two.
    let stopped = in_shell(&app, r#"trap '' XFSZ; ulimit -f 2000; "$0" run go --json"#)
        .exits(1)
        .complains(&["has room", "resume"]);
    let shown: Vec<_> = stopped.lines().into_iter().filter(|event| event["seq"].is_u64()).collect();
    assert_eq!(app.terret(&["show", &app.latest_run(), "--json"]).lines(), shown);
    assert_eq!((app.terret(&["resume"]).exits(0).stdout, app.read("out/log")), ("Whole.\n".into(), "once\n".into()));
}

#[test]
fn a_read_only_app_says_where_else_to_keep_its_store() {
    let model = Mock::script([]);
    let elsewhere = tempfile::tempdir().unwrap();
    let app = app(&[], FAST).model(&model);
    let program = elsewhere.path().join("terret");
    // Root can write anywhere, so another user runs it, from a place that they can reach.
    fs::hard_link(TERRET, &program).or_else(|_| fs::copy(TERRET, &program).map(drop)).unwrap();
    let permit = |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    permit(elsewhere.path(), 0o777);
    permit(&app.path(""), 0o555);
    let run = |store: &Path| {
        let mut command = app.beside(&program);
        command.args(["run", "go"]).env("TERRET_STORE", store).env("TERRET_CACHE", elsewhere.path());
        if elsewhere.path().metadata().unwrap().uid() == 0 {
            command.uid(65534);
        }
        Running::start(command).finish()
    };
    run(Path::new("")).exits(1).complains(&["store.db", "TERRET_STORE"]);
    run(&elsewhere.path().join("store.db")).exits(0);
    permit(&app.path(""), 0o755);
}

#[test]
fn a_damaged_store_is_named_with_a_remedy_and_left_as_it_is() {
    let app = app(&["kit"], "");
    app.call("rows", json!({"seed": 1, "bytes": 100_000}));
    let file = app.path(".terret/state/store.db");
    rusqlite::Connection::open(&file).unwrap().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let whole = fs::read(&file).unwrap();
    for damaged in
        [vec![7; 5000], whole[..whole.len() / 3].to_vec(), [&whole[..4096], &vec![7; whole.len() - 4096]].concat()]
    {
        fs::write(&file, &damaged).unwrap();
        for command in [&["runs"][..], &["call", "surroundings"]] {
            app.terret(command).exits(1).complains(&["store.db", "backup"]);
        }
        assert!(fs::read(&file).unwrap() == damaged);
    }
}

#[test]
fn policies_that_cannot_be_opened_stop_the_app_before_any_tool_runs() {
    for place in [".cuga", ".terret/approvals", ".terret/approvals/pay.md"] {
        let app = app(&["kit"], WRITABLE);
        fs::create_dir_all(app.path(place).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(app.path("unmounted"), app.path(place)).unwrap();
        app.terret(&["call", "pay", r#"{"to": "a", "amount": 1}"#]).exits(2).complains(&[place]);
        assert_eq!(app.read("out/payments"), "");
    }
}

#[test]
fn a_run_is_stored_whatever_becomes_of_standard_output() {
    let model = Mock::script([]);
    let app = app(&[], FAST).model(&model);
    in_shell(&app, r#""$0" run go --json >/dev/full"#).exits(1).complains(&["cannot write to standard output"]);
    in_shell(&app, r#""$0" run go --json >&- 2>&-"#).exits(0);
    assert_eq!(in_shell(&app, r#""$0" run go --json | :"#).exits(0).stderr, "");
    assert_eq!(Vec::from_iter(app.runs().iter().map(|run| run["status"].clone())), ["answered"; 3]);
}

#[test]
fn each_hard_limit_refuses_within_half_a_gigabyte() {
    let app = app(&["kit", "rogue"], "");
    app.terret(&["check"]).exits(0);
    let capped = |command: &str| in_shell(&app, &format!(r#"ulimit -d 524288; "$0" {command}"#));
    capped("run - </dev/zero").exits(2).complains(&["1 MiB"]);
    assert_eq!(capped(r#"call misbehave '{"how":"huge"}'"#).last()["code"], "too_large");
    app.write("deep", format!(r#"{{"value":{}"#, "[".repeat(500_000)));
    assert_eq!(capped("call echo - <deep").last()["code"], "bad_input");
    for (file, limit) in [
        ("plugins/big.wasm", "256 MiB"),
        ("skills/big/SKILL.md", "1 MiB"),
        (".terret/playbooks/big.md", "1 MiB"),
        (".env", "1 MiB"),
        ("agent.toml", "1 MiB"),
    ] {
        app.write(file, "");
        // It is sparse, and takes no room.
        File::create(app.path(file)).unwrap().set_len(10 << 30).unwrap();
        capped("check").exits(2).complains(&[file, limit]);
        fs::remove_file(app.path(file)).unwrap();
    }
}

#[test]
fn completions_are_printed_for_a_shell() {
    let app = app(&[], "");
    let mut bash = app.beside(Path::new("/bin/bash"));
    bash.args(["-c", r#"eval "$("$0" completions bash)"; COMP_WORDS=(terret ser) COMP_CWORD=1; _terret terret ser terret; echo $COMPREPLY"#, TERRET]);
    assert_eq!(Running::start(bash).finish().stdout, "serve\n");
}
