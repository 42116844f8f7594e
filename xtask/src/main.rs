//! The project's own commands. Each does its own set-up, given rustup and Python.

mod demo;
mod dist;
mod eval;
mod guests;
mod package;
mod peers;
mod process;
mod scripts;
mod skipped;

use anyhow::{Result, bail, ensure};

use process::{cargo, run};
use skipped::Skipped;

const USAGE: &str = "usage: cargo xtask COMMAND
  demo [REQUEST]   run the refunds example
  test [ARGS…]     run the tests; ARGS go to `cargo test`
  plugins          build every component, and print their folder
  lint             run the formatters' checks, the linters and the type checkers
  dist             pack a release for this platform
  package [ARGS…]  pack the library, the SDKs and the clients; ARGS go to `cargo package`
  bench [NAME]     measure a release build
  eval [NAME]      measure quality on public data, which TERRET_EVAL_DATA holds
  eval tasks       measure whole tasks with a real model; --help has its options
  eval wire        try one task with tools through the server that the environment names
  eval documents   measure the search of documents on SciFact
  eval answers     have a real model answer from documents and from memory
  eval descriptions PATH…   count the usable operations of OpenAPI files
  eval rest        have a real model do tasks with a REST API
  eval injection   measure the guard against untrusted content on AgentDojo
  eval python      run HumanEval's solutions as scripts";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    std::env::set_current_dir(process::root()?)?;
    match arguments.split_first().map(|(command, rest)| (command.as_str(), rest)) {
        Some(("demo", request)) => demo::show(request),
        Some(("test", rest)) => test(rest),
        Some(("plugins", [])) => guests::build().map(|folder| println!("{}", folder.display())),
        Some(("dist", [])) => dist::pack(),
        Some(("package", rest)) => package::pack(rest),
        Some(("lint", [])) => lint(),
        Some(("bench", rest)) => bench(rest),
        Some(("eval", rest)) => eval::measure(rest),
        _ => bail!(USAGE),
    }
}

fn test(arguments: &[String]) -> Result<()> {
    let built = guests::build()?;
    let peers = peers::install()?;
    let skipped = Skipped::start()?;
    if arguments.is_empty() {
        scripts::test(&peers, &skipped)?;
        run(guests::cargo_for_guests(["test"]).args(guests::TESTED_NATIVELY))?;
    }
    let result = run(cargo(["test", "--workspace", "--exclude", "xtask"])
        .args(arguments)
        .env("TERRET_GUESTS", built)
        .env("TERRET_PEERS", peers)
        .env("TERRET_SKIPPED", &skipped.list));
    eprintln!("{}", skipped.summary()?);
    result
}

fn bench(arguments: &[String]) -> Result<()> {
    let mut bench = cargo(["bench", "--bench", "bench", "--"]);
    bench.args(arguments).env("TERRET_GUESTS", guests::build()?);
    // A name chooses every benchmark that has it in its own, and only `page` drives a browser.
    if arguments.first().is_none_or(|name| "page".contains(name.as_str())) {
        bench.env("TERRET_PEERS", peers::install()?);
    }
    run(&mut bench)
}

fn lint() -> Result<()> {
    const STRICT: [&str; 3] = ["--", "-D", "warnings"];
    let built = guests::build()?;
    for manifest in ["Cargo.toml", guests::MANIFEST] {
        run(std::process::Command::new("cargo").args(["fmt", "--all", "--check", "--manifest-path", manifest]))?;
    }
    check_copies_of_the_interface()?;
    scripts::lint(&peers::install()?)?;
    run(cargo(["clippy", "--workspace", "--all-targets"]).args(STRICT).env("TERRET_GUESTS", &built))?;
    check_library_alone(&built)?;
    run(guests::cargo_for_guests(["clippy", "--workspace", "--target", guests::TARGET]).args(STRICT))?;
    run(guests::cargo_for_guests(["clippy", "--all-targets"]).args(guests::TESTED_NATIVELY).args(STRICT))
}

/// A packaged crate cannot reach `wit/`, so those that need the plugin interface have a copy.
fn check_copies_of_the_interface() -> Result<()> {
    for copy in ["host/sandbox/wit/plugin.wit", "sdk/rust/wit/plugin.wit"] {
        ensure!(std::fs::read(copy)? == std::fs::read("wit/plugin.wit")?, "{copy} differs from wit/plugin.wit");
    }
    Ok(())
}

/// A program written against the first release builds, and pulls in nothing that only the command needs.
fn check_library_alone(guests: &std::path::Path) -> Result<()> {
    let tree = cargo(["tree", "-pterret-released", "--edges", "normal", "--prefix", "none"]).output()?;
    ensure!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
    let tree = String::from_utf8_lossy(&tree.stdout);
    for unwanted in ["axum ", "clap ", "terret-server ", "tokio-postgres "] {
        ensure!(!tree.lines().any(|line| line.starts_with(unwanted)), "the library alone depends on {unwanted}");
    }
    run(cargo(["clippy", "-pterret-released", "--", "-D", "warnings"]).env("TERRET_GUESTS", guests))
}
