//! Runs other programs from the root of the project.

use std::io::{BufRead, BufReader, IsTerminal};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// Read when the command runs, since one target folder may serve several checkouts.
pub fn root() -> Result<PathBuf> {
    let manifest = std::env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?;
    Ok(PathBuf::from(manifest).join(".."))
}

/// This program is `debug/xtask` in it, however Cargo was told where it is.
pub fn target_folder() -> PathBuf {
    let own = std::env::current_exe().ok();
    own.and_then(|path| Some(path.parent()?.parent()?.to_owned())).unwrap_or_else(|| "target".into())
}

pub fn cargo<const N: usize>(arguments: [&str; N]) -> Command {
    let mut cargo = Command::new("cargo");
    // `cargo run` sets these for this program. Some build scripts watch them, and would run again.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    cargo.arg("--locked").args(arguments);
    cargo
}

pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let status = command.status().with_context(|| format!("cannot run {program}"))?;
    ensure!(status.success(), "{program} failed ({status})");
    Ok(())
}

/// Runs a build, and shows how far it has come in place of the compiler's output, which is kept for a failure.
pub fn build_quietly(what: &str, cargo: &mut Command) -> Result<()> {
    /// Outside a terminal, a line is printed for this many crates.
    const BATCH: usize = 50;
    let mut build = cargo.args(["--color", "never"]).stderr(Stdio::piped()).spawn().context("cannot run cargo")?;
    let start = Instant::now();
    let is_terminal = std::io::stderr().is_terminal();
    let mut output = String::new();
    let mut crates = 0;
    for line in BufReader::new(build.stderr.take().context("cargo's output is missing")?).lines() {
        let line = line?;
        if line.trim_start().starts_with("Compiling ") {
            crates += 1;
            let progress = format!("Building {what}: crate {crates}, after {} s", start.elapsed().as_secs());
            if is_terminal {
                eprint!("\r{progress}");
            } else if crates % BATCH == 1 {
                eprintln!("{progress}");
            }
        } else if !line.trim_start().starts_with("Download") {
            output.push_str(&line);
            output.push('\n');
        }
    }
    if is_terminal && crates > 0 {
        eprintln!();
    }
    ensure!(build.wait()?.success(), "cannot build {what}:\n{output}");
    Ok(())
}
