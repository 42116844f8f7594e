//! Runs the evaluations.

use std::env::consts::EXE_SUFFIX;
use std::process::Command;

use anyhow::Result;

use crate::guests::{self, PYTHON};
use crate::peers;
use crate::process::{cargo, run, target_folder};

pub fn measure(arguments: &[String]) -> Result<()> {
    let built = guests::build()?;
    let workspace = ["--workspace", "--exclude", "xtask"];
    let script = match arguments.first().map(String::as_str) {
        Some("tasks") => "tests/eval/tasks/run.py",
        Some("wire") => "tests/eval/wire.py",
        Some("answers") => "tests/eval/answers.py",
        Some("documents") => "tests/eval/documents.py",
        Some("descriptions") => "tests/eval/descriptions.py",
        Some("rest") => "tests/eval/rest.py",
        Some("injection") => "tests/eval/injection/run.py",
        Some("python") => "tests/eval/python.py",
        _ => {
            let mut command = cargo(["test", "--bench", "eval"]);
            return run(command.args(workspace).arg("--").args(arguments).env("TERRET_GUESTS", built));
        }
    };
    // Built as for the tests, so that the two share every dependency.
    run(cargo(["test", "--no-run", "--test", "e2e"]).args(workspace).env("TERRET_GUESTS", built))?;
    let python = match arguments[0].as_str() {
        "descriptions" | "rest" => peers::install()?.join("python/bin/python"),
        "injection" => {
            peers::install_python("tests/eval/injection/requirements.txt", &target_folder().join("agentdojo"))?
        }
        _ => PYTHON.into(),
    };
    run(Command::new(python)
        .args(["-B", script])
        .args(&arguments[1..])
        .env("TERRET_TARGET", target_folder())
        .env("TERRET_PROGRAM", target_folder().join(format!("debug/terret{EXE_SUFFIX}"))))
}
