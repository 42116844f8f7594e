//! Checks for the tools with which `terret-assets` builds the plugins and the Python interpreter.

use std::env;
use std::path::Path;
use std::process::Command;

const TARGET: &str = "wasm32-wasip2";
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

fn main() {
    // A script that failed runs again anyway. One that passed need not, or all of Terret would be built again.
    println!("cargo::rerun-if-changed=build.rs");
    // A packaged `terret-assets` carries them ready built. Cargo adds this file to each crate that it packages.
    if env::var_os("TERRET_GUESTS").is_some() || Path::new("Cargo.toml.orig").exists() {
        return;
    }
    if !has_target() {
        println!("cargo::error=Terret's plugins are built for {TARGET}. Run: rustup target add {TARGET}");
    }
    if !has_python() {
        println!("cargo::error=Building Terret needs {PYTHON} 3.10 or later, with venv. Install it, and try again.");
    }
}

fn has_target() -> bool {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let libraries = Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]).output();
    libraries.is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim()).exists())
}

fn has_python() -> bool {
    let check = "import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 10))";
    Command::new(PYTHON).args(["-c", check]).output().is_ok_and(|output| output.status.success())
}
