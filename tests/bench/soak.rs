//! 100,000 runs on one server, among misbehaving plugins, broken streams, a dying MCP server and clients that leave.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use serde_json::json;
use terret_test_support::{Mock, Reply, Server, call, say, script};

const RUNS: usize = 100_000;
const ROUNDS: usize = 10;
const CLIENTS: usize = 40;

pub fn run() {
    let attempts = AtomicUsize::new(0);
    let model = Mock::with(move |request| match request.request().parse::<usize>().unwrap() % 1000 {
        _ if attempts.fetch_add(1, Ordering::Relaxed).is_multiple_of(500) => Reply::Broken("Half an ans".into()),
        _ if request.follows_call() => say("done"),
        number @ 0..30 => {
            call("misbehave", json!({"how": (["panic", "exit", "spin", "sleep", "recurse", "allocate"][number % 6])}))
        }
        30..50 => call("far_add", json!({"a": 1, "b": 2})),
        50..100 => script("print(increment())"),
        _ => call("add", json!({"a": 1, "b": 2})),
    });
    let far = crate::app(&["kit"], "");
    let mcp = format!(
        "command = {:?}\nargs = [\"mcp\", \"--app\", {:?}]\nenv = {{ TERRET_CACHE = {:?} }}",
        env!("CARGO_BIN_EXE_terret"),
        far.path(""),
        far.cache()
    );
    let config = format!("mode = \"fast\"\n[plugins.rogue]\ntimeout = \"10ms\"\nmemory = \"16MiB\"\n[mcp.far]\n{mcp}");
    let app = crate::app(&["kit", "rogue"], &config).model(&model);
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
                match json!({"input": number.to_string()}) {
                    request if number % 50 == 7 => drop(server.stream("/v1/runs", request)),
                    request => assert_eq!(server.post("/v1/runs", request).is(200)["status"], "answered"),
                }
            }
        };
        std::thread::scope(|scope| (0..CLIENTS).for_each(|_| drop(scope.spawn(client))));
        model.forget();
        let files = std::fs::read_dir(format!("/proc/{}/fd", server.process.id())).unwrap().count();
        let runs = round * RUNS / ROUNDS;
        let memory = server.megabytes("VmRSS");
        let children = children(&server).len();
        println!("{runs} runs, {:.0?}: {memory:.0} MB, {files} descriptors, {children} children", start.elapsed());
    }
    println!(
        "listing threads in that store: {}",
        crate::summary((0..20).map(|_| crate::timed(|| drop(server.get("/v1/threads").is(200)))).collect())
    );
    app.configure("mode = \"fast\"");
    let run = || assert!(app.command(&["run", "999"]).output().unwrap().status.success());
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
