//! Drives the state machine through many random runs, with no store, model or sandbox.
//!
//! Everything follows from a seed, which a failure names. `SIMULATION_SEED` runs that one alone, and prints its events.

mod app;
mod audit;
mod chance;
mod host;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use host::Host;

const RUNS: u64 = 10_000;

/// Without these, the simulation could pass by never getting anywhere.
const MUST_HAPPEN: [&str; 16] = [
    "a call ran",
    "a script's call ran",
    "a specialist's call ran",
    "an approved call ran",
    "a replaced call ran",
    "a repeatable call ran again",
    "a large value was loaded",
    "a crash",
    "a cancellation",
    "a result: denied",
    "a result: interrupted",
    "a result: withheld",
    "an ending: answered",
    "an ending: blocked",
    "an ending: cancelled",
    "an ending: failed",
];

#[test]
fn random_runs_keep_every_promise_of_the_gate_and_the_journal() {
    let agents = app::agents();
    if let Ok(seed) = std::env::var("SIMULATION_SEED") {
        Host::new(&agents, seed.parse().unwrap(), true).simulate();
        return;
    }
    let mut tally = BTreeMap::<String, usize>::new();
    for seed in 0..RUNS {
        let simulated = catch_unwind(AssertUnwindSafe(|| Host::new(&agents, seed, false).simulate()));
        for happening in simulated.unwrap_or_else(|_| panic!("to see this run, set SIMULATION_SEED={seed}")) {
            *tally.entry(happening).or_default() += 1;
        }
    }
    println!("{tally:#?}");
    for happening in MUST_HAPPEN {
        assert!(tally.get(happening).is_some_and(|&times| times >= 20), "too seldom: {happening}");
    }
}
