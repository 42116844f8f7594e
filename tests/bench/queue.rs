//! A page of the queue of approvals, while 10,000 wait.

use serde_json::json;
use terret_test_support::{Mock, Postgres, call};

const CONFIG: &str = "name = \"bench\"\nmode = \"fast\"\n[auth]\nroles = { manager = [\"mia\", \"leo\"] }";

pub fn with_many_waiting() {
    measure("SQLite", "bench.db");
    if let Some(postgres) = Postgres::start() {
        measure("PostgreSQL", &postgres.database());
    }
}

fn measure(name: &str, store: &str) {
    let model = Mock::with(|_| call("pay", json!({"to": "a", "amount": 1})));
    let app = crate::app(&["kit"], CONFIG).model(&model);
    let app = app.env("TERRET_STORE", store).env("TERRET_TOKENS", "leo:leo,mia:mia,sam:sam");
    app.policy("approvals/pay", "required_tools: [pay]\napprovers: [manager]\nexpires: 2d", "");
    let server = app.serve(&[]);
    crate::serve::load(&server.bearing("leo"), 10, 1000, "waiting");
    let readers = [
        ("the first page", "mia", 0, 50),
        ("a page near the end", "mia", 9900, 50),
        ("for a user with no role", "sam", 0, 0),
        ("for the manager who asked for all", "leo", 0, 0),
    ];
    for (what, user, after, listed) in readers {
        let client = server.bearing(user);
        let read = || {
            let page = client.get(&format!("/v1/approvals?after={after}")).is(200);
            assert_eq!(page["approvals"].as_array().unwrap().len(), listed);
        };
        println!("{name}, {what}: {}", crate::summary((0..50).map(|_| crate::timed(read)).collect()));
    }
}
