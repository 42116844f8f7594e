//! Finds the programs that building needs on this computer. An error says how to install what is missing.

use std::path::Path;
use std::process::{Command, Stdio};

use super::Language;

pub(super) const RUST_TARGET: &str = "wasm32-wasip2";
pub(super) const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

const PYTHON_CHECK: &str = "import ensurepip, sys; assert sys.version_info >= (3, 10)";
const NODE_CHECK: &str =
    "const [a, b] = process.versions.node.split('.'); process.exit(a > 22 || b >= {20: 19, 22: 12}[a] ? 0 : 1)";

/// Whether a plugin in this language could be built in that folder.
pub fn check_toolchain(language: Language, folder: &Path) -> Result<(), String> {
    match language {
        Language::Rust => check_rust(folder),
        Language::Python => find_python().map(drop),
        Language::JavaScript | Language::TypeScript => check_node().and_then(|()| check_npm()),
    }
}

/// The folder matters, since a `rust-toolchain.toml` there chooses the compiler.
pub(super) fn check_rust(folder: &Path) -> Result<(), String> {
    let mut rustc = Command::new("rustc");
    rustc.args(["--print", "target-libdir", "--target", RUST_TARGET]);
    if folder.is_dir() {
        rustc.current_dir(folder);
    }
    let libraries = output_of(&mut rustc)
        .map_err(|_| "Rust is not installed\n  run: curl --proto '=https' -sSf https://sh.rustup.rs | sh")?;
    if !Path::new(libraries.trim()).exists() {
        return Err(format!("Rust cannot build for WebAssembly yet\n  run: rustup target add {RUST_TARGET}"));
    }
    Ok(())
}

pub(super) fn find_python() -> Result<&'static str, String> {
    let found = ["python3", "python"].into_iter().find(|name| works(name, &["-c", PYTHON_CHECK]));
    found.ok_or_else(|| {
        missing("Python 3.10 or later, with venv,", "python3 python3-venv", "python", "Python.Python.3.13")
    })
}

pub(super) fn check_node() -> Result<(), String> {
    works("node", &["-e", NODE_CHECK]).then_some(()).ok_or_else(no_node)
}

pub(super) fn check_npm() -> Result<(), String> {
    works(NPM, &["--version"]).then_some(()).ok_or_else(no_node)
}

fn no_node() -> String {
    missing("Node.js 20.19, 22.12 or later, with npm,", "nodejs npm", "node", "OpenJS.NodeJS.LTS")
}

fn missing(what: &str, debian: &str, homebrew: &str, winget: &str) -> String {
    let command = match std::env::consts::OS {
        "macos" => format!("brew install {homebrew}"),
        "windows" => format!("winget install {winget}"),
        _ => format!("sudo apt install {debian}"),
    };
    format!("{what} is not installed\n  run: {command}")
}

fn works(program: &str, arguments: &[&str]) -> bool {
    output_of(Command::new(program).args(arguments)).is_ok()
}

/// What a program printed, or what it complained of.
pub(super) fn output_of(command: &mut Command) -> Result<String, String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.stdin(Stdio::null()).output().map_err(|error| format!("cannot run {program}: {error}"))?;
    match String::from_utf8_lossy(&output.stderr).trim() {
        _ if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        "" => Err(format!("{program} failed ({})", output.status)),
        complaint => Err(complaint.to_owned()),
    }
}
