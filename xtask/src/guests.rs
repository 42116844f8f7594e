//! Builds the WebAssembly side of the project.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::{build_quietly, cargo, run, target_folder};

pub const MANIFEST: &str = "plugins/Cargo.toml";
pub const TARGET: &str = "wasm32-wasip2";
pub const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
pub const TESTED_NATIVELY: [&str; 7] =
    ["-pterret-sdk", "-pdocument", "-pread_office", "-pread_pdf", "-pread_text", "-predact", "-pspending_cap"];

/// Gives the folder that holds every built component.
pub fn build() -> Result<PathBuf> {
    let libraries = Command::new("rustc").args(["--print", "target-libdir", "--target", TARGET]).output()?.stdout;
    if !Path::new(String::from_utf8_lossy(&libraries).trim()).exists() {
        run(Command::new("rustup").args(["target", "add", TARGET]))
            .with_context(|| format!("install Rust's target {TARGET}"))?;
    }
    build_quietly("the plugins", &mut cargo_for_guests(["build", "--workspace", "--release", "--target", TARGET]))?;
    let built = target_folder().join("guests").join(TARGET).join("release");
    run(Command::new(PYTHON).arg("plugins/interpreter/componentize.py").arg(&built))
        .context("cannot build the Python interpreter, which needs Python 3.10 or later with venv")?;
    Ok(built)
}

pub fn cargo_for_guests<const N: usize>(arguments: [&str; N]) -> Command {
    let mut cargo = cargo(arguments);
    cargo.args(["--manifest-path", MANIFEST]).arg("--target-dir").arg(target_folder().join("guests"));
    cargo
}
