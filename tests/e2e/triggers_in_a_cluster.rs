//! Schedules, webhooks, reminders and notifications on three hosts that are killed at random.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use terret_test_support::{Client, Mock, Postgres, Reply, call, say, wait_until};

use crate::schedules::firings;
use crate::{FAST, app};

const KILLS: usize = 20;
const SCHEDULES: [&str; 3] = ["a", "b", "c"];

/// Sends deliveries to any host until it is stopped, each until one accepts it and then once more. Gives their runs.
fn send_deliveries(hosts: &Mutex<Vec<Client>>, is_over: &AtomicBool) -> Vec<Value> {
    let deliver = |number: usize| loop {
        let host = hosts.lock().unwrap()[fastrand::usize(..3)].bearing("token");
        let sent = host.with("webhook-id", &number.to_string()).send("POST", "/v1/webhooks/in", &json!(number));
        if let Some(answer) = sent.filter(|answer| answer.status != 503) {
            return answer.is(202)["run"].take();
        }
    };
    let mut runs = Vec::new();
    while !is_over.load(Ordering::Relaxed) {
        let run = deliver(runs.len());
        assert_eq!(deliver(runs.len()), run);
        runs.push(run);
        std::thread::sleep(Duration::from_millis(100));
    }
    runs
}

#[test]
fn every_firing_and_every_accepted_delivery_has_one_run_and_every_ending_is_notified() {
    let Some(postgres) = Postgres::start() else { return };
    let model = Mock::with(|request| {
        let sets_reminder = request.request().starts_with("Delivered") && !request.follows_call();
        let reply = if sets_reminder { call("remind", json!({"at": "1s", "prompt": "Due"})) } else { say("Done.") };
        Reply::After(Duration::from_millis(150), reply.into())
    });
    let team = Mock::with(|_| Reply::After(Duration::from_millis(50), Reply::http(200, Value::Null).into()));
    let schedule = |name| format!("[schedules.{name}]\nevery = \"2s\"\nprompt = \"Tick\"\nnotify = [\"team\"]\n");
    let rest = format!(
        "name = \"one\"\n{FAST}reminders = true\n[notify.team]\nurl = \"{}\"\nreminders = true\n\
         [webhooks.in]\nscheme = \"bearer\"\nsecret = \"token\"\nprompt = \"Delivered\"\nnotify = [\"team\"]\n",
        team.url
    );
    let app = app(&[], &(rest.clone() + &SCHEDULES.map(schedule).concat()));
    let app = app.model(&model).env("TERRET_STORE", postgres.database());
    let mut hosts = Vec::from([(); 3].map(|()| app.serve(&[])));
    let clients = Mutex::new(Vec::from_iter(hosts.iter().map(|host| host.client.clone())));
    let is_over = AtomicBool::new(false);
    let delivered = std::thread::scope(|scope| {
        let sender = scope.spawn(|| send_deliveries(&clients, &is_over));
        for _ in 0..KILLS {
            std::thread::sleep(Duration::from_millis(fastrand::u64(100..1200)));
            hosts.swap_remove(fastrand::usize(..3)).process.kill();
            hosts.push(app.serve(&[]));
            *clients.lock().unwrap() = hosts.iter().map(|host| host.client.clone()).collect();
        }
        is_over.store(true, Ordering::Relaxed);
        sender.join().unwrap()
    });
    app.configure(&rest);
    let is_empty = |arguments: &[&str]| app.terret(arguments).exits(0).stdout.is_empty();
    let mut runs = Vec::new();
    wait_until("all have ended and are notified", || {
        runs = app.runs();
        let have_ended = runs.iter().all(|run| !["running", "interrupted"].contains(&run["status"].as_str().unwrap()));
        have_ended && is_empty(&["reminders"]) && is_empty(&["notifications"]) && app.runs() == runs
    });

    assert!(runs.iter().all(|run| run["status"] == "answered"));
    for name in SCHEDULES {
        let mut seconds =
            Vec::from_iter(firings(&app, name).iter().map(|due| due.parse::<jiff::Timestamp>().unwrap().as_second()));
        seconds.sort();
        assert!(seconds.len() > 2 && seconds.windows(2).all(|pair| pair[1] == pair[0] + 2), "{name}: {seconds:?}");
    }
    let of_kind = |kind: &'static str| runs.iter().filter(move |run| run["trigger"]["kind"] == kind);
    let id_of = |run: &Value| run["run"].to_string();
    assert_eq!(of_kind("webhook").count(), delivered.len());
    assert_eq!(BTreeSet::from_iter(of_kind("webhook").map(id_of)), delivered.iter().map(Value::to_string).collect());
    let by_thread = BTreeMap::from_iter(of_kind("reminder").map(|run| (run["thread"].to_string(), run)));
    assert_eq!((by_thread.len(), of_kind("reminder").count()), (delivered.len(), delivered.len()));
    let notified = BTreeSet::from_iter(team.requests().iter().map(|sent| id_of(&sent.body)));
    assert_eq!(notified, runs.iter().map(id_of).collect());
}
