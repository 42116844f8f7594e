//! From the start of the process to its end, with one tool call.

use std::process::Stdio;
use std::time::Instant;

use serde_json::json;
use terret_test_support::{Mock, call, say};
use wait4::Wait4;

pub fn to_first_answer() {
    let model = Mock::with(
        |request| if request.results().is_empty() { call("add", json!({"a": 2, "b": 3})) } else { say("5") },
    );
    let app = crate::app(&["kit"], "").model(&model);
    app.terret(&["run", "Warm the cache."]).exits(0);
    let (mut times, mut peak) = (Vec::new(), 0);
    for _ in 0..50 {
        let start = Instant::now();
        let ended = app
            .command(&["run", "2 + 3?"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
            .wait4()
            .unwrap();
        times.push(start.elapsed());
        assert!(ended.status.success() && model.last().results()[0]["data"] == 5);
        peak = peak.max(ended.rusage.maxrss);
    }
    println!("start to answer, one tool call: {}, peak memory {:.1} MB", crate::summary(times), peak as f64 / 1e6);
}
