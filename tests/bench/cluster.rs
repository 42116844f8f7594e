//! What a step costs PostgreSQL, and how soon a lost host's runs move.

use std::time::Instant;

use serde_json::json;
use terret_test_support::{Mock, Postgres, Reply, call, say, wait_until};

const STEPS: usize = 10;

pub fn writes_and_failover() {
    let Some(postgres) = Postgres::start() else { return };
    let model = Mock::with(|request| match (request.request(), request.results().len()) {
        ("hang", _) => Reply::Hang,
        (_, done) if done + 1 == STEPS => say("done"),
        (_, done) => call("append", json!({"path": "out/log", "line": format!("{done:0>200}")})),
    });
    let url = postgres.database();
    let app = crate::app(&["kit"], "name = \"bench\"\nmode = \"fast\"\n[plugins.kit]\nwrite = [\"out\"]")
        .model(&model)
        .env("TERRET_STORE", &url);
    let steady = app.serve(&[]);
    let totals = || {
        let statement = "SELECT txid_current(), pg_current_wal_lsn() - '0/0', pg_database_size(current_database())";
        Vec::from_iter(postgres.sql(&url, statement).split('|').map(|total| total.parse::<f64>().unwrap()))
    };
    let before = totals();
    let time = crate::serve::load(&steady, 50, 10, "answered");
    let after = totals();
    let steps = (500 * STEPS) as f64;
    let [commits, log, stored] = [0, 1, 2].map(|place| (after[place] - before[place]) / steps);
    println!("a step on PostgreSQL: {commits:.1} commits, {log:.0} bytes of log, {stored:.0} bytes stored");
    println!("steps a second, 50 runs at once: {:.0}", steps / time.as_secs_f64());

    for signal in ["KILL", "STOP"] {
        let lost = app.serve(&[]);
        let asked = model.requests().len();
        (0..100).for_each(|number| drop(lost.begin("hang", &format!("{signal}{number}"))));
        wait_until("all are in progress", || model.count() == asked + 100);
        let start = Instant::now();
        lost.process.signal(signal);
        wait_until("all have moved", || model.count() == asked + 200);
        println!("100 runs move after SIG{signal}: {:.1?}", start.elapsed());
    }
}
