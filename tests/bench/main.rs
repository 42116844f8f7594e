//! Measures the release build against an instant mock model. `docs/benchmarks.md` has the method.

mod attachments;
mod cluster;
mod documents;
mod features;
mod in_library;
mod instant_model;
mod page;
mod plugins;
mod policies;
mod queue;
mod rivals;
mod scale;
mod serve;
mod soak;
mod start;
mod team;
mod triggers;

use std::time::Duration;

use terret_test_support::App;

/// As in the command. It also leaves less of the cores to the mock and the clients.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    if let [_, flag, runs, at_once] = &Vec::from_iter(std::env::args())[..]
        && flag == in_library::FLAG
    {
        return in_library::measure(runs.parse().unwrap(), at_once.parse().unwrap());
    }
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let benchmarks: [(&str, fn()); _] = [
        ("alone", rivals::alone),
        ("policies", policies::matching),
        ("plugins", plugins::calls),
        ("peers", rivals::compare),
        ("scale-tools", scale::tools),
        ("scale-policies", scale::policies),
        ("scale-result", scale::result),
        ("scale-features", features::at_ten_times),
        ("attach-largest", attachments::largest),
        ("attach-refused", attachments::refused),
        ("documents-search", documents::search),
        ("documents-index", documents::index_beside_fastembed),
        ("soak", soak::run),
        ("postgres", cluster::writes_and_failover),
        ("team", team::side_by_side),
        ("serve-busy", serve::many_at_once),
        ("serve-waiting", serve::many_waiting),
        ("queue", queue::with_many_waiting),
        ("serve-health", serve::health_under_load),
        ("triggers", triggers::idle_and_late),
        ("page", page::long_runs_and_results),
        ("start-openapi", start::with_a_large_api),
        ("start-plugins", start::with_fifty_plugins),
    ];
    benchmarks.iter().filter(|(name, _)| name.contains(&wanted)).for_each(|(_, measure)| measure());
}

fn app(plugins: &[&str], config: &str) -> App {
    App::new(env!("CARGO_BIN_EXE_terret"), plugins, config)
}

/// Such as "1.20 ms (median of 50; slowest 2.10 ms)".
fn summary(times: Vec<Duration>) -> String {
    let count = times.len();
    let slowest = times.iter().max().unwrap().as_secs_f64() * 1000.0;
    format!("{:.2} ms (median of {count}; slowest {slowest:.2} ms)", median(times))
}

/// In milliseconds.
fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = std::time::Instant::now();
    work();
    start.elapsed()
}

/// In MB, by GNU time. A child's own figure would count this program's memory, which it has until it execs.
fn peak_memory(command: &std::process::Command) -> f64 {
    let mut time = std::process::Command::new("/usr/bin/time");
    time.args(["--format", "%M"]).arg(command.get_program()).args(command.get_args()).env_clear();
    time.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .current_dir(command.get_current_dir().unwrap());
    let output = time.output().expect("measuring memory needs GNU time");
    assert!(output.status.success());
    String::from_utf8_lossy(&output.stderr).lines().last().unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
}
