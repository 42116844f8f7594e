//! Several hosts on one PostgreSQL, while they and it fail.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use terret_test_support::{Gate, Mock, Postgres, Reply, call, say, wait_until};

use crate::{FAST, WRITABLE, app};

const RUNS: usize = 500;
const CALLS: usize = 4;

#[test]
fn five_hundred_runs_finish_though_one_host_is_killed_one_is_paused_and_the_database_crashes() {
    let Some(postgres) = Postgres::start() else { return };
    let gates = [Gate::default(), Gate::default()];
    let reached = Arc::new(Mutex::new(HashSet::new()));
    let held = gates.clone();
    let seen = reached.clone();
    let model = Mock::with(move |request| {
        let run = request.request();
        let done = request.results().len();
        seen.lock().unwrap().insert((run.to_owned(), done));
        let next = call("append", json!({"path": "out/log", "line": format!("{run}.{done}")}));
        match done {
            1 => held[0].hold(next),
            3 => held[1].hold(next),
            CALLS => say(run),
            _ => next,
        }
    });
    let count = |calls: usize| reached.lock().unwrap().iter().filter(|(_, done)| *done == calls).count();
    let app = app(&["kit"], &format!("name = \"one\"\n{FAST}{WRITABLE}"))
        .model(&model)
        .env("TERRET_STORE", postgres.database());
    let hosts =
        std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(|| app.serve(&[]))).map(|host| host.join().unwrap()));
    let runs: Vec<_> =
        (0..RUNS).map(|number| hosts[number % 3].begin(&number.to_string(), &number.to_string())).collect();
    let [killed, paused, steady] = hosts;
    // Each is another host's run, followed from before the faults.
    let streams = [0, 1].map(|number| steady.stream(&format!("{}/events", runs[number]), Value::Null));

    wait_until("all have made a call", || count(1) == RUNS);
    gates[0].open();
    wait_until("they are in full flow", || count(2) > 20);
    killed.process.kill();
    paused.process.signal("STOP");
    wait_until("the third host has them all", || count(3) == RUNS);
    paused.process.signal("CONT");
    gates[1].open();
    wait_until("they are in full flow again", || count(CALLS) > 20);
    postgres.crash();
    postgres.resume();
    wait_until("both hosts are back", || steady.get("/healthz").status == 200 && paused.get("/healthz").status == 200);
    wait_until("all have ended", || count(CALLS) == RUNS);

    let mut finished = BTreeSet::new();
    let mut uncertain = BTreeSet::new();
    let mut followed = streams.map(Vec::from_iter).into_iter();
    for (number, run) in runs.iter().enumerate() {
        let events: Vec<_> =
            [&steady, &paused][number % 2].events(run).into_iter().filter(|event| event["seq"].is_u64()).collect();
        assert!(events.iter().zip(1..).all(|(event, seq)| event["seq"] == seq), "{events:?}");
        assert_eq!(events.last().unwrap()["answer"], number.to_string());
        // A stream may end when the store fails, but never with a gap.
        let early = followed.next().unwrap_or_default().into_iter().filter(|event| event["seq"].is_u64());
        assert!(events.starts_with(&early.collect::<Vec<_>>()));
        let results: Vec<_> = events.iter().filter(|event| event["type"] == "tool_result").collect();
        assert_eq!(results.len(), CALLS);
        for (done, result) in results.iter().enumerate() {
            assert!(result["result"]["ok"] == true || result["result"]["code"] == "interrupted", "{result}");
            if result["result"]["ok"] == true { &mut finished } else { &mut uncertain }
                .insert(format!("{number}.{done}"));
        }
    }
    let log = app.read("out/log");
    let lines: BTreeSet<_> = log.lines().map(str::to_owned).collect();
    assert_eq!(lines.len(), log.lines().count(), "a call ran twice");
    assert_eq!(&lines - &uncertain, finished);
}

#[test]
fn while_the_database_is_down_requests_get_503_and_runs_wait_for_it() {
    let Some(postgres) = Postgres::start() else { return };
    let gate = Gate::default();
    let model = Mock::script([gate.hold(say("Kept.")), Reply::Hang]);
    let app = app(&[], &format!("name = \"one\"\n{FAST}")).model(&model).env("TERRET_STORE", postgres.database());
    let server = app.serve(&[]);
    let other = app.serve(&[]);
    let run = server.begin("go", "t");
    wait_until("the model is asked", || model.requests().len() == 1);
    postgres.crash();
    gate.open();
    server.post("/v1/runs", json!({"input": "lost", "wait": false})).is(503);
    server.get(&run).is(503);
    wait_until("it knows", || server.get("/healthz").status == 503);
    postgres.resume();
    wait_until("both are back", || [&server, &other].iter().all(|host| host.get("/healthz").status == 200));
    wait_until("the answer is stored", || other.get(&run).text.contains("Kept."));
    assert_eq!((app.runs().len(), model.requests().len()), (1, 1));

    let run = server.begin("go", "t");
    assert_eq!(other.post(&format!("{run}/cancel"), Value::Null).is(200)["status"], "cancelled");
}
