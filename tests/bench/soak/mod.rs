//! 100,000 runs of every kind on one server, among misbehaving plugins, broken streams, a dying MCP server and clients
//! that leave.

mod mix;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use serde_json::json;
use terret_test_support::{Mock, Reply, Server};

const RUNS: usize = 100_000;
const ROUNDS: usize = 10;
const CLIENTS: usize = 40;

pub fn run() {
    let model = mix::model();
    let outside = Mock::with(|_| Reply::http(200, json!({"teapots": 3})));
    let far = crate::app(&["kit"], "");
    let app = mix::app(&far, &outside).model(&model);
    let server = app.serve(&[]);
    let next = AtomicUsize::new(0);
    let start = Instant::now();
    for round in 1..=ROUNDS {
        let client = || {
            for _ in 0..RUNS / ROUNDS / CLIENTS {
                let number = next.fetch_add(1, Ordering::Relaxed);
                if number % 2000 == 40 {
                    children(&server)
                        .iter()
                        .for_each(|child| drop(std::process::Command::new("kill").args(["-9", child]).status()));
                }
                mix::ask(&server, number);
            }
        };
        std::thread::scope(|scope| (0..CLIENTS).for_each(|_| drop(scope.spawn(client))));
        model.forget();
        outside.forget();
        let files = std::fs::read_dir(format!("/proc/{}/fd", server.process.id())).unwrap().count();
        let runs = round * RUNS / ROUNDS;
        let memory = server.megabytes("VmRSS");
        let children = children(&server).len();
        println!("{runs} runs, {:.0?}: {memory:.0} MB, {files} descriptors, {children} children", start.elapsed());
    }
    let failed = app.terret(&["runs", "--status", "failed", "--json"]).lines();
    assert!(failed.is_empty(), "{} runs failed, such as {}", failed.len(), failed[0]);
    let user = server.bearing("ann");
    println!(
        "listing threads in that store: {}",
        crate::summary((0..20).map(|_| crate::timed(|| drop(user.get("/v1/threads").is(200)))).collect())
    );
    app.configure("mode = \"fast\"");
    let run = || assert!(app.command(&["run", "999"]).output().unwrap().status.success());
    // So that `--continue` has a thread to go on with.
    run();
    let command = |arguments: &[&str]| {
        crate::median((0..5).map(|_| crate::timed(|| drop(app.command(arguments).output()))).collect())
    };
    for arguments in [&["runs", "--limit", "10"][..], &["run", "999", "--continue"], &["resume"]] {
        println!("{arguments:?} in that store: {:.0} ms", command(arguments));
    }
    println!("a run in that store: {}", crate::summary((0..20).map(|_| crate::timed(run)).collect()));
}

fn children(server: &Server) -> Vec<String> {
    let parent = format!("PPid:\t{}\n", server.process.id());
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let own = processes.filter(|process| {
        std::fs::read_to_string(process.path().join("status")).is_ok_and(|status| status.contains(&parent))
    });
    own.map(|process| process.file_name().display().to_string()).collect()
}
