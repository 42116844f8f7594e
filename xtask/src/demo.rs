//! Runs a fresh copy of an example, with a real model if one is configured.

use std::process::Command;

use anyhow::{Result, bail, ensure};

use crate::guests;
use crate::process::{build_quietly, cargo, target_folder};

const WAITING: i32 = 3;
const REPLIES: &str = "tests/month-end.replies.json";
const HOW: &str = "set OPENAI_API_KEY or ANTHROPIC_API_KEY, or see docs/reference/models.md";

pub fn show(request: &[String]) -> Result<()> {
    // These flags select the same features as the tests do, so the two share one build of the dependencies.
    build_quietly(
        "Terret",
        cargo(["build", "--workspace", "--exclude", "xtask", "--bin", "terret", "--examples"])
            .env("TERRET_GUESTS", guests::build()?),
    )?;
    let app = target_folder().join("demo");
    let _ = std::fs::remove_dir_all(&app);
    std::fs::create_dir_all(&app)?;
    let terret = |arguments: &[&str]| {
        let mut terret = Command::new(target_folder().join("debug/terret"));
        terret.args(arguments).current_dir(&app);
        terret
    };
    ensure!(terret(&["new", ".", "--example", "refunds"]).output()?.status.success(), "cannot copy the example");
    let has_model = !String::from_utf8_lossy(&terret(&["check"]).output()?.stderr).contains("no model is configured");
    let request = match (request, has_model) {
        ([], _) => "Close the books for November 2026".to_owned(),
        (words, true) => words.join(" "),
        (_, false) => bail!("a request of your own needs a model: {HOW}"),
    };
    let replay: &[&str] = if has_model { &[] } else { &["--replay", REPLIES] };
    if !has_model {
        eprintln!("No model is configured, so this replays model-written replies. To connect one, {HOW}.");
    }
    eprintln!("> {request}");
    let mut status = terret(&["run", &request]).args(replay).status()?;
    while status.code() == Some(WAITING) {
        eprintln!("Nobody is at a terminal, and those calls only write to files, so the demo approves them.");
        status = terret(&["resume", "--approve"]).args(replay).status()?;
    }
    ensure!(status.success(), "the run did not end with an answer ({status})");
    eprintln!("The app, with what it wrote, is in {}", app.display());
    Ok(())
}
