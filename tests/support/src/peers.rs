//! Other people's programs, which `cargo xtask test` installs from `tests/peers`.

use std::path::{Path, PathBuf};

/// A path in the folder that they are installed in, or `None` after saying that the test is skipped.
pub fn installed(path: &str, needs: &str) -> Option<PathBuf> {
    let path = Path::new(&std::env::var_os("TERRET_PEERS").unwrap_or_default()).join(path);
    if path.exists() { Some(path) } else { crate::skip(needs) }
}

/// A path among the packages that npm has installed.
pub fn from_npm(path: &str) -> Option<PathBuf> {
    installed(path, "Node 22 with npm")
}

pub fn python() -> Option<PathBuf> {
    installed("python/ready", "python3 with venv").map(|mark| mark.with_file_name("bin/python"))
}

/// A file of `tests/peers`.
pub fn source(name: &str) -> PathBuf {
    Path::new("../../tests/peers").join(name).canonicalize().unwrap()
}

/// A program of the system's, or `None` after saying that the test is skipped.
pub fn on_path(program: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders).map(|folder| folder.join(program)).find(|path| path.is_file());
    found.or_else(|| crate::skip(program))
}

/// The program, and the folder whose `node_modules` has the packages.
pub fn node() -> Option<(PathBuf, PathBuf)> {
    let peers = from_npm("node-ready")?.parent()?.to_owned();
    Some((on_path("node")?, peers))
}
