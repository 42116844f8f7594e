//! Drives the state machine through many random runs, with no store, model or sandbox.
//!
//! Everything follows from a seed, which a failure names. `SIMULATION_SEED` runs that one alone, and prints its events.

mod app;
mod audit;
mod chance;
mod host;

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use host::Host;

const RUNS: u64 = 10_000;

/// Without these, the simulation could pass by never getting anywhere.
const MUST_HAPPEN: [&str; 18] = [
    "a call ran",
    "a call ran under a changed policy",
    "a script's call ran",
    "a specialist's call ran",
    "an approved call ran",
    "a replaced call ran",
    "a repeatable call ran again",
    "a large value was loaded",
    "a question was answered",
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

fn simulate(agents: &app::Agents, seed: u64) -> BTreeSet<String> {
    let simulated = catch_unwind(AssertUnwindSafe(|| Host::new(agents, seed, false).simulate()));
    simulated.unwrap_or_else(|_| panic!("to see this run, set SIMULATION_SEED={seed}"))
}

#[test]
fn random_runs_keep_every_promise_of_the_gate_and_the_journal() {
    let agents = app::agents();
    if let Ok(seed) = std::env::var("SIMULATION_SEED") {
        Host::new(&agents, seed.parse().unwrap(), true).simulate();
        return;
    }
    let mut tally = BTreeMap::<String, usize>::new();
    let threads = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        let share = |first: usize| (first as u64..RUNS).step_by(threads).flat_map(|seed| simulate(&agents, seed));
        let workers: Vec<_> = (0..threads).map(|first| scope.spawn(move || Vec::from_iter(share(first)))).collect();
        for happening in workers.into_iter().flat_map(|worker| worker.join().unwrap()) {
            *tally.entry(happening).or_default() += 1;
        }
    });
    println!("{tally:#?}");
    for happening in MUST_HAPPEN {
        assert!(tally.get(happening).is_some_and(|&times| times >= 20), "too seldom: {happening}");
    }
}
