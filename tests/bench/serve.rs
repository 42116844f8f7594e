//! A server under load. Memory is read from `/proc`, so these need Linux.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;
use terret_test_support::{Client, Mock, Reply, call, say, wait_until};

const FAST: &str = "mode = \"fast\"\n";

/// Each of `clients` makes `each` requests, one after another, and each must end so.
pub fn load(server: &Client, clients: usize, each: usize, status: &str) -> Duration {
    load_with(server, "go", clients, each, status)
}

pub fn load_with(server: &Client, input: &str, clients: usize, each: usize, status: &str) -> Duration {
    let ask = || assert_eq!(server.post("/v1/runs", json!({"input": input})).is(200)["status"], status);
    crate::timed(|| {
        thread::scope(|scope| (0..clients).for_each(|_| drop(scope.spawn(|| (0..each).for_each(|_| ask())))))
    })
}

pub fn many_at_once() {
    let model = Mock::with(|request| {
        let reply = if request.follows_call() { say("5") } else { call("add", json!({"a": 2, "b": 3})) };
        Reply::After(Duration::from_secs(1), reply.into())
    });
    let app = crate::app(&["kit"], FAST).model(&model);
    app.terret(&["check"]).exits(0);
    let server = app.serve(&[]);
    let time = load(&server, 1000, 1, "answered");
    println!(
        "1,000 runs at once, of two one-second replies and a call: {time:.1?}, peak memory {:.0} MB",
        server.megabytes("VmHWM")
    );
}

pub fn many_waiting() {
    let model = Mock::with(|_| call("pay", json!({"to": "a", "amount": 1})));
    let app = crate::app(&["kit"], FAST).model(&model);
    app.policy("approvals/pay", "required_tools: [pay]", "");
    app.terret(&["check"]).exits(0);
    let server = app.serve(&[]);
    for (runs, more) in [(1_000, 1_000), (11_000, 10_000)] {
        load(&server, 10, more / 10, "waiting");
        println!("{runs} runs waiting for approval: {:.1} MB resident", server.megabytes("VmRSS"));
    }
}

pub fn health_under_load() {
    let model = Mock::with(|_| call("misbehave", json!({"how": "spin"})));
    let app = crate::app(&["rogue"], FAST).model(&model);
    let server = app.serve(&[]);
    (0..8).for_each(|number| drop(server.begin("go", &number.to_string())));
    wait_until("all are called", || model.requests().len() == 8);
    let start = Instant::now();
    let mut times = Vec::new();
    while start.elapsed() < Duration::from_secs(5) {
        times.push(crate::timed(|| drop(server.get("/healthz").is(200))));
    }
    assert_eq!(model.requests().len(), 8, "they must spin throughout");
    println!("/healthz while eight plugins spin: {}", crate::summary(times));
}
