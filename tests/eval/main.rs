//! Measures quality on public data sets, which are no part of the project. `docs/benchmarks.md` has the method.

mod calls;
mod meaning;

use std::path::PathBuf;

#[tokio::main]
async fn main() {
    match std::env::args().nth(1).as_deref() {
        None | Some("calls") => calls::evaluate().await,
        Some("intents") => meaning::intents().await,
        Some("tools") => meaning::tool_search().await,
        Some(other) => panic!("there is no evaluation `{other}`; there are `calls`, `intents` and `tools`"),
    }
}

/// A file of `TERRET_EVAL_DATA`, which is `../shared/data` from the root of the project by default.
fn data(name: &str) -> String {
    let folder = PathBuf::from("../..").join(std::env::var("TERRET_EVAL_DATA").unwrap_or("../shared/data".into()));
    std::fs::read_to_string(folder.join(name))
        .unwrap_or_else(|error| panic!("cannot read {name} ({error}); set TERRET_EVAL_DATA to its folder"))
}

fn share(count: usize, of: usize) -> String {
    format!("{count} of {of} ({:.2}%)", 100.0 * count as f64 / of as f64)
}
