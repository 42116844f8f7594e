//! Schedules, under a clock that the tests set.

use serde_json::{Value, json};
use terret_test_support::{App, Gate, Mock, Reply, call, say, wait_until};

use crate::approvers::{office, payer};
use crate::serve::path_of;
use crate::{FAST, app, assert_mentions};

/// Its runs show how far the server's clock has got, so that no test waits for nothing to happen.
const PULSE: &str = "[schedules.pulse]\nevery = \"1s\"\nprompt = \"Pulse\"\n";

/// The times that a schedule's runs were due, the oldest first.
pub fn firings(app: &App, name: &str) -> Vec<String> {
    let of_it = app.runs().into_iter().rev().filter(|run| run["trigger"]["name"] == name);
    of_it.map(|run| run["trigger"]["due"].as_str().unwrap_or_default().to_owned()).collect()
}

/// `time` is in UTC, with no offset.
fn wait_past(app: &App, time: &str) {
    wait_until(&format!("it is {time}"), || firings(app, "pulse").last().is_some_and(|due| due.as_str() >= time));
}

fn set_clock_and_wait(app: &App, time: &str, until: &str) {
    app.set_clock(&format!("{time}Z"));
    wait_past(app, until);
}

fn at_half_past_two(model: &Mock, time: &str) -> Option<App> {
    let nightly = "[schedules.nightly]\ncron = \"30 2 * * *\"\ntimezone = \"Europe/Oslo\"\nprompt = \"Sum up\"\n";
    app(&[], &format!("{FAST}{PULSE}{nightly}")).model(model).with_clock_at(time)
}

#[test]
fn a_time_that_the_clocks_skip_or_repeat_fires_once() {
    let model = Mock::script([]);
    let Some(app) = at_half_past_two(&model, "2027-03-28T00:50:00Z") else { return };
    let server = app.serve(&[]);
    wait_past(&app, "2027-03-28T00:50");
    set_clock_and_wait(&app, "2027-03-28T00:59:58", "2027-03-28T01:00:02");
    set_clock_and_wait(&app, "2027-03-28T01:29:58", "2027-03-28T01:30:02");
    assert_eq!(firings(&app, "nightly"), ["2027-03-28T03:00:00+02:00"]);

    set_clock_and_wait(&app, "2027-10-31T00:20:00", "2027-10-31T00:20:01");
    set_clock_and_wait(&app, "2027-10-31T00:29:58", "2027-10-31T00:30:02");
    set_clock_and_wait(&app, "2027-10-31T01:29:58", "2027-10-31T01:30:02");
    server.process.kill();
    let _server = app.serve(&[]);
    set_clock_and_wait(&app, "2027-10-31T01:40:00", "2027-10-31T01:40:01");
    // The months between were downtime, which leaves one firing.
    assert_eq!(firings(&app, "nightly")[1..], ["2027-10-30T02:30:00+02:00", "2027-10-31T02:30:00+02:00"]);
}

#[test]
fn only_the_latest_missed_firing_runs_and_none_that_was_not_due() {
    let model = Mock::script([]);
    let Some(app) = at_half_past_two(&model, "2027-01-10T01:31:00Z") else { return };
    let serve_at = |time: &str| {
        app.set_clock(&format!("{time}:00Z"));
        let server = app.serve(&[]);
        wait_past(&app, &format!("{time}:02"));
        server
    };
    drop(serve_at("2027-01-10T01:31"));
    drop(serve_at("2027-01-10T23:00"));
    assert_eq!(firings(&app, "nightly"), [""; 0]);

    drop(serve_at("2027-01-14T23:30"));
    assert_eq!(firings(&app, "nightly"), ["2027-01-14T02:30:00+01:00"]);
    assert!(firings(&app, "pulse").len() < 100, "days of pulses were made up for");
    let told = model.requests().into_iter().find(|request| request.request() == "Sum up").unwrap();
    assert!(told.mentions("Today is Friday, 2027-01-15"), "the date is that of the schedule's zone");

    // Neither losing its run, nor a new time of day, nor being put back in the app makes it due.
    app.terret(&["store", "erase", "trigger:nightly", "--yes"]).exits(0);
    drop(serve_at("2027-01-14T23:40"));
    app.write("agent.toml", app.read("agent.toml").replace("30 2", "15 0"));
    drop(serve_at("2027-01-14T23:50"));
    let without = app.read("agent.toml");
    app.configure(&format!("{FAST}{PULSE}"));
    let _server = serve_at("2027-01-20T12:00");
    app.write("agent.toml", without.replace("pulse]", "beat]") + PULSE);
    wait_until("it is reloaded", || firings(&app, "beat").len() > 1);
    assert_eq!(firings(&app, "nightly"), [""; 0]);
}

#[test]
fn a_clock_that_was_once_ahead_silences_nothing() {
    let model = Mock::script([]);
    let Some(app) = at_half_past_two(&model, "2028-01-01T12:00:00Z") else { return };
    let _server = app.serve(&[]);
    wait_past(&app, "2028");
    app.set_clock("2027-01-10T01:29:55Z");
    wait_until("it fires", || firings(&app, "nightly") == ["2027-01-10T02:30:00+01:00"]);
}

#[test]
fn a_missed_firing_waits_for_the_run_that_the_crash_cut_short() {
    let gate = Gate::default();
    let model = Mock::script([Reply::Hang, gate.hold(say("Finished."))]);
    let daily = "[schedules.daily]\ncron = \"0 8 * * *\"\nprompt = \"Sum up\"\nthread = \"desk\"\n";
    let app = app(&[], &format!("{FAST}{daily}")).model(&model);
    let Some(app) = app.with_clock_at("2027-01-10T07:00:00Z") else { return };
    let server = app.serve(&[]);
    let store = rusqlite::Connection::open(app.path(".terret/state/store.db")).unwrap();
    wait_until("it knows the schedule", || store.prepare("SELECT 1 FROM schedules").unwrap().exists([]).unwrap());
    app.set_clock("2027-01-10T09:00:00Z");
    wait_until("the model is asked", || model.count() == 1);
    server.process.kill();
    app.set_clock("2027-01-11T09:00:00Z");
    let _server = app.serve(&[]);
    wait_until("the run is taken up", || model.count() == 2);
    gate.open();
    wait_until("both have answered", || app.terret(&["runs", "--status", "answered"]).stdout.lines().count() == 2);
}

#[test]
pub fn a_schedule_skips_while_its_thread_is_busy_and_never_answers_its_question() {
    let gate = Gate::default();
    let model = Mock::script([gate.hold(call("ask_user", json!({"question": "Which?"})))]);
    let watch = "[schedules.watch]\nevery = \"1s\"\nprompt = \"Look\"\nthread = \"desk\"\nuser = \"mia\"\n";
    let app = app(&[], &format!("{FAST}ask_user = true\n{watch}")).model(&model);
    let server = app.serve(&[]);
    let skips = || server.process.stderr().matches("`watch` was skipped").count();
    wait_until("it skips a run that goes on", || skips() > 0);
    gate.open();
    wait_until("the run waits", || app.runs()[0]["status"] == "waiting");
    let before = skips();
    wait_until("it skips a run that waits", || skips() > before + 1);
    let runs = app.runs();
    assert_eq!((runs.len(), &runs[0]["user"], &runs[0]["status"]), (1, &json!("mia"), &json!("waiting")));
    server.post(&format!("{}/questions/q1", path_of(&runs[0])), json!({"answer": "Red"})).is(200);
    wait_until("it fires again", || model.count() > 2);
    assert!(model.last().mentions("Red"), "it goes on in the same thread");
}

#[test]
fn schedules_are_listed_with_their_next_times_and_one_can_be_fired_by_hand() {
    let model = Mock::script([say("Quiet day.")]);
    let digest = "[schedules.digest]\ncron = \"0 8 * * mon-fri\"\ntimezone = \"Europe/Oslo\"\nprompt = \"Sum up\"\n";
    let app = app(&[], &format!("{FAST}{digest}")).model(&model);
    let listed = app.terret(&["schedules", "--json", "--from", "2027-03-25T08:00:00+01:00"]).exits(0).last();
    let next =
        ["03-26T08:00:00+01", "03-29T08:00:00+02", "03-30T08:00:00+02", "03-31T08:00:00+02", "04-01T08:00:00+02"];
    assert_eq!(
        (&listed["name"], &listed["next"]),
        (&json!("digest"), &json!(next.map(|day| format!("2027-{day}:00"))))
    );
    assert!(app.terret(&["schedules"]).stdout.starts_with("digest  0 8 * * mon-fri in Europe/Oslo  Sum up\n  20"));

    assert_eq!(app.terret(&["schedules", "run", "digest"]).exits(0).stdout, "Quiet day.\n");
    let started = app.terret(&["schedules", "run", "digest", "--json"]).exits(0).lines().remove(0);
    assert_eq!([&started["trigger"]["kind"], &started["trigger"]["name"]], ["schedule", "digest"]);
    assert_mentions(&started["trigger"]["due"], "+0");
    assert_eq!(started["user"], "trigger:digest");
    assert_eq!(app.terret(&["runs"]).stdout.matches("[schedule:digest] Sum up").count(), 2);
    app.terret(&["schedules", "run", "digets"]).exits(2).complains(&["did you mean `digest`"]);
}

#[test]
fn a_bad_table_fails_check_with_an_example() {
    let schedule = |keys: &str| format!("[schedules.a]\nprompt = \"p\"\n{keys}");
    for (config, words) in [
        (schedule("cron = \"8 o'clock\""), "\"0 8 * * mon-fri\""),
        (schedule("cron = \"0 0 31 2 *\""), "no date fits it"),
        (schedule("every = \"5\""), "\"5m\""),
        (schedule(""), "one of `cron` and `every`"),
        (schedule("every = \"5m\"\ncron = \"* * * * *\""), "one of `cron` and `every`"),
        (schedule("every = \"5m\"\ntimezone = \"Oslo\""), "\"Europe/Oslo\""),
        (schedule("every = \"5m\"\nnotify = [\"taem\"]\n[notify.team]\nurl = \"http://127.0.0.1/\""), "mean `team`"),
        ("[webhooks.a]\nprompt = \"p\"".into(), "${WEBHOOK_SECRET}"),
        ("[webhooks.a]\nprompt = \"p\"\nsecret = \"${UNSET}\"".into(), "needs the variable UNSET"),
        ("[webhooks.a]\nprompt = \"p\"\nsecret = \"not base64!\"".into(), "openssl rand"),
        ("[webhooks.a]\nprompt = \"p\"\nsecret = \"\"\nscheme = \"bearer\"".into(), "is empty"),
        ("[webhooks.\"a/b\"]\nprompt = \"p\"\nsecret = \"abcd\"".into(), "letters, digits"),
        ("[notify.a]\nurl = \"hooks.example.com\"".into(), "https://"),
        ("[notify.a]\nurl = \"http://127.0.0.1/\"\non = [\"wating\"]".into(), "did you mean `waiting`"),
    ] {
        app(&[], &config).terret(&["check"]).exits(2).complains(&[words]);
    }
}

#[test]
pub fn an_admin_fires_a_schedule_and_decides_its_approval_unless_that_names_other_approvers() {
    let model = payer();
    let app = office("[schedules.rent]\ncron = \"0 0 29 2 *\"\nprompt = \"landlord\"\n").model(&model);
    let server = app.serve(&[]);
    let [root, mia, sam] = ["root", "mia", "sam"].map(|user| server.bearing(user));
    let waiting_run = || {
        let run = path_of(&root.post("/v1/schedules/rent/run", Value::Null).is(202));
        assert_eq!(root.events(&run).pop().unwrap()["status"], "waiting");
        run
    };
    let approval = format!("{}/approvals/a1", waiting_run());
    root.post(&approval, json!({"approve": true})).is(403);
    mia.post(&approval, json!({"approve": false})).is(200);

    app.policy("approvals/pay", "required_tools: [pay]", "Pay?");
    let run = waiting_run();
    let queues = [&root, &mia].map(|user| user.get("/v1/approvals").is(200)["approvals"].as_array().unwrap().len());
    assert_eq!(queues, [1, 0]);
    assert_mentions(&root.get("/v1/schedules").is(200)["schedules"][0]["last_run"]["run"], &run["/v1/runs/".len()..]);
    assert_eq!(sam.get("/v1/schedules").is(200)["schedules"], json!([]));
    sam.post(&format!("{run}/approvals/a1"), json!({"approve": true})).is(404);
    root.post(&format!("{run}/approvals/a1"), json!({"approve": true})).is(200);
    assert_eq!(root.events(&run).pop().unwrap()["status"], "answered");
    assert_eq!(app.read("out/payments"), "landlord 5\n");
    root.post(&format!("{}/cancel", waiting_run()), Value::Null).is(200);
}
