//! What must hold of every run, whatever its model says and whatever the person decides. Each seed is one model.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};
use terret_test_support::{Mock, Received, Reply, calls, say};

use crate::{WRITABLE, app};

const SEEDS: u64 = 40;

/// It follows from the request alone, so runs side by side do not disturb one another.
fn erratic(request: &Received) -> Reply {
    let mut hasher = DefaultHasher::new();
    request.text.hash(&mut hasher);
    let mut random = fastrand::Rng::with_seed(hasher.finish());
    let one = |random: &mut fastrand::Rng| match (random.u8(..9), format!("p{}", random.u64(..))) {
        (0, _) => ("add", json!({"a": "1", "b": 2})),
        (1, _) => ("add", json!("{broken")),
        (2, _) => ("no_such_tool", json!({})),
        (3, _) => ("increment", json!({"then_fail": random.bool()})),
        (4, to) => ("pay", json!({"to": to, "amount": 1})),
        (5, to) => (
            "run_python",
            json!({"code": format!("x = parallel([(increment, {{}}), (pay, {{'to': '{to}', 'amount': \
                1}})])\n1 / {}", random.u8(..2))}),
        ),
        (6, task) => (
            "delegate_to_helper",
            json!({"task": task, "variables": if random.bool() { vec!["x"] } else { Vec::new() }}),
        ),
        (7, _) => ("rows", json!({"seed": 1, "bytes": 20_000})),
        _ => ("update_plan", json!({"steps": ["[x] One", "Two"]})),
    };
    match random.u8(..10) {
        0 => say(""),
        1 => calls([one(&mut random)]).cut_off(),
        2 | 3 => say("done"),
        _ => calls((0..random.u8(1..4)).map(|_| one(&mut random)).collect::<Vec<_>>()),
    }
}

#[test]
fn every_call_has_one_result_and_only_what_was_approved_runs_and_only_once() {
    let model = Mock::with(erratic);
    let helper = "[agents.helper]\ndescription = \"Helps.\"\ninstructions = \"Help.\"\ntools = [\"*\"]";
    let app = app(&["kit"], &format!("tools = [\"*\"]\n[limits]\nsteps = 8\n{WRITABLE}{helper}")).model(&model);
    app.policy("approvals/pay", "required_tools: [pay]", "");
    let server = app.serve(&[]);
    let mut approved = BTreeSet::new();
    let mut paid = Vec::new();
    for seed in 0..SEEDS {
        let mut random = fastrand::Rng::with_seed(seed);
        let request = json!({
            "input": format!("seed {seed}"),
            "thread": (seed / 2).to_string(),
            "mode": random.choice(["fast", "balanced", "accurate"]),
        });
        let mut outcome = server.post("/v1/runs", request).is(200);
        let run = crate::serve::path_of(&outcome);
        while let Some(approval) = random.choice(outcome["approvals"].as_array().unwrap().clone()) {
            let id = approval["id"].as_str().unwrap();
            let choice = random.u8(..8);
            approved.extend((choice > 2).then(|| format!("{} 1", approval["arguments"]["to"].as_str().unwrap())));
            let path = if choice == 0 { format!("{run}/cancel") } else { format!("{run}/approvals/{id}") };
            outcome = server.post(&path, json!({"approve": choice > 2})).is(200);
        }
        let events = server.events(&run);
        let ids = |kind: &str| {
            events.iter().filter(|event| event["type"] == kind).map(|event| event["id"].to_string()).collect::<Vec<_>>()
        };
        let made = ids("tool_call");
        let answered = ids("tool_result");
        assert!(
            events.iter().zip(1..).all(|(event, seq)| event["seq"] == seq) && outcome["status"] != "waiting",
            "seed {seed}"
        );
        assert_eq!(
            (BTreeSet::from_iter(&made), made.len()),
            (BTreeSet::from_iter(&answered), answered.len()),
            "seed {seed}"
        );
        paid.extend(
            events
                .iter()
                .filter(|event| event["tool"] == "pay")
                .filter_map(|event| event["result"]["data"].as_str().map(str::to_owned)),
        );
    }
    let mut payments: Vec<_> = app.read("out/payments").lines().map(str::to_owned).collect();
    payments.sort();
    paid.sort();
    assert!(
        payments == paid && paid.len() > 3 && paid.iter().all(|payment| approved.contains(payment)),
        "{payments:?} {paid:?}"
    );
    // Providers refuse a history in which a call is not followed at once by its result.
    for request in model.requests() {
        let mut owed: Vec<&Value> = Vec::new();
        for message in request.messages() {
            assert_eq!((!owed.is_empty()).then(|| owed.remove(0)), message.get("tool_call_id"), "{}", request.text);
            owed.extend(message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["id"]));
        }
        assert!(owed.is_empty());
    }
}
