//! Runs other programs from the root of the project.

use std::path::PathBuf;
use std::process::Command;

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
