//! Stores that released versions wrote. Every later version must open them, so they are never made again.

use std::path::Path;

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Postgres, say, script};

use crate::app;

fn fixture(format: u32, file: &str) -> Vec<u8> {
    std::fs::read(Path::new(&format!("../../tests/fixtures/store-{format}")).join(file)).unwrap()
}

/// The app that wrote the fixture, with its store.
fn app_of(format: u32, name: &str) -> App {
    let config = String::from_utf8(fixture(format, "config.toml")).unwrap();
    let app = app(&["kit"], &format!("{name}{config}"));
    app.policy("approvals/send", "required_tools: [delegate_to_clerk]", "Send it?");
    app.write(".terret/state/store.db", fixture(format, "store.db"));
    app
}

/// Events may gain fields, and so may their `usage`. All else must be the same.
fn has_all_of(event: &Value, stored: &Value) -> bool {
    let mut fields = stored.as_object().unwrap().iter();
    fields.all(|(key, value)| if key == "usage" { has_all_of(&event[key], value) } else { event[key] == *value })
}

fn assert_whole_and_goes_on(app: App, format: u32) {
    let model = Mock::script([say("Sent."), script("final_answer([len(rows_1), total, note(text='new')['data']])")]);
    let app = app.model(&model);
    let show = |run: Value| app.terret(&["show", run["run"].as_str().unwrap(), "--json"]).lines();
    let shown: Vec<_> = app.runs().into_iter().rev().flat_map(show).collect();
    let expected = String::from_utf8(fixture(format, "events.jsonl")).unwrap();
    assert_eq!(shown.len(), expected.lines().count());
    for (event, line) in shown.iter().zip(expected.lines()) {
        assert!(has_all_of(event, &serde_json::from_str(line).unwrap()), "{event}\n{line}");
    }
    let listed = |flags: &[&str]| app.terret(&[&["approvals", "--json"], flags].concat()).exits(0).lines();
    assert_eq!((listed(&[]).len(), &listed(&[])[0]["tool"]), (1, &json!("delegate_to_clerk")));
    let decided_before = listed(&["--decided"]).len();
    assert_eq!(app.terret(&["resume", "--approve"]).exits(0).last(), json!([20, 210, ["kept", "new"]]));
    assert!(model.requests()[0].mentions("The variable total holds: 210") && model.last().mentions("Add up the rows."));
    assert_eq!((listed(&[]).len(), listed(&["--decided"]).len()), (0, decided_before + 1));
}

#[test]
fn a_store_of_each_format_opens_whole_and_its_waiting_run_goes_on() {
    for format in [1, 2] {
        assert_whole_and_goes_on(app_of(format, ""), format);
    }
}

#[test]
fn so_does_a_postgresql_database_of_the_first_format() {
    let Some(postgres) = Postgres::start() else { return };
    let url = postgres.database();
    let app = app_of(1, "name = \"old\"\n");
    // A copy keeps each record's text, so only what the second format adds to the tables needs taking out.
    app.terret(&["store", "copy", ".terret/state/store.db", &url]).exits(0);
    postgres.sql(&url, "SET search_path = terret; DROP TABLE approvals, facts, firings, schedules, reminders, outbox");
    postgres.sql(&url, "DROP FUNCTION terret.add_reminder; ALTER TABLE terret.runs DROP is_unlisted");
    postgres.sql(&url, "ALTER TABLE terret.threads DROP title");
    postgres.sql(&url, "UPDATE terret.format SET version = 1");
    assert_whole_and_goes_on(app.env("TERRET_STORE", &url), 1);
    assert_eq!(postgres.sql(&url, "SELECT version FROM terret.format"), "2");
}

fn assert_keeps_what_the_second_format_adds(app: App) {
    let model = Mock::script([say("It is on its way back.")]);
    let app = app.model(&model);
    assert_eq!(app.terret(&["memory", "--user", "mia", "--json"]).last()["fact"], "Likes tea");
    assert_eq!(app.terret(&["reminders", "--user", "mia", "--json"]).last()["prompt"], "Renew the lease.");
    let asking = app.terret(&["runs", "--user", "leo", "--status", "waiting", "--json"]).last();
    let run = asking["run"].as_str().unwrap();
    let photo = app.terret(&["show", run, "--json"]).events("attachment").remove(0);
    let fetched = app.command(&["show", run, "--file", photo["ref"].as_str().unwrap()]).output().unwrap();
    assert_eq!(fetched.stdout, fixture(2, "photo.png"));
    assert_eq!(app.terret(&["resume", run, "--answer", "B200"]).exits(0).stdout, "It is on its way back.\n");
    assert_eq!(model.last().results(), [json!({"ok": true, "data": "B200", "variable": "ask_user_1"})]);
}

#[test]
fn the_second_format_keeps_a_fact_a_reminder_an_image_and_a_question() {
    assert_keeps_what_the_second_format_adds(app_of(2, ""));
}

#[test]
fn a_store_of_the_second_format_moves_to_postgresql_whole() {
    let Some(postgres) = Postgres::start() else { return };
    let moved = || {
        let url = postgres.database();
        let app = app_of(2, "name = \"old\"\n");
        app.terret(&["store", "copy", ".terret/state/store.db", &url]).exits(0);
        app.env("TERRET_STORE", url)
    };
    assert_whole_and_goes_on(moved(), 2);
    assert_keeps_what_the_second_format_adds(moved());
}

#[test]
fn a_damaged_old_run_keeps_no_other_out_of_the_approvals() {
    let app = app_of(1, "");
    let store = rusqlite::Connection::open(app.path(".terret/state/store.db")).unwrap();
    store.execute("INSERT INTO records SELECT (min(number) << 32) + 999, '{\"asked\":' FROM runs", []).unwrap();
    assert_eq!(app.terret(&["approvals", "--json"]).exits(0).lines().len(), 1);
}
