//! Tests, lints and type-checks the project's Python and JavaScript.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::peers::JS_TOOLCHAIN;
use crate::process::{run, target_folder};
use crate::skipped::Skipped;

pub fn test(peers: &Path, skipped: &Skipped) -> Result<()> {
    if peers.join("python/ready").exists() {
        run(Command::new(peers.join("python/bin/python")).args([
            "-B",
            "-m",
            "unittest",
            "discover",
            "-s",
            "sdk/python/tests",
            "-t",
            "sdk/python",
        ]))?;
    } else {
        skipped.add("the Python SDK's tests", "python3 with venv")?;
    }
    if peers.join("node-ready").exists() {
        run(Command::new("node")
            .args(["--test", "--test-reporter=dot", "sdk/js/tests/*.test.js"])
            .env("TERRET_TOOLCHAIN", peers.join(JS_TOOLCHAIN)))?;
    } else {
        skipped.add("the JavaScript SDK's tests", "Node 22 with npm")?;
    }
    Ok(())
}

pub fn lint(peers: &Path) -> Result<()> {
    for check in [&["check"][..], &["format", "--check"]] {
        run(Command::new(peers.join("python/bin/ruff")).args(check).arg("--no-cache"))?;
    }
    run(Command::new(peers.join("python/bin/python")).args(["-B", "tests/lint/cycles.py"]))?;
    run(Command::new(peers.join("python/bin/mypy")).arg("--cache-dir").arg(target_folder().join("mypy")))?;
    run(Command::new(peers.join("node_modules/.bin/biome")).args(["ci", "--error-on-warnings", "."]))?;
    let modules = peers.join(JS_TOOLCHAIN).join("node_modules");
    let roots = [peers.join("node_modules/@types"), modules.clone(), peers.join("node_modules")];
    let types = roots.map(|root| root.display().to_string()).join(",");
    run(Command::new("node").arg(modules.join("typescript-compiler-api/bin/tsc")).args(["--typeRoots", &types]))
}
