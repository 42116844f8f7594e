//! A crate, which Cargo builds and keeps up to date.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::compilers::{RUST_TARGET, check_rust, output_of};
use super::{Builder, Source};
use crate::{Error, Result};

impl Builder<'_> {
    /// Gives the file that Cargo wrote.
    pub(super) fn compile_crate(&self, source: &Source) -> Result<PathBuf> {
        check_rust(&source.path).map_err(Error::Failed)?;
        let mut cargo = Command::new("cargo");
        cargo.args(["build", "--release", "--target", RUST_TARGET, "--message-format", "json-render-diagnostics"]);
        let messages = output_of(cargo.current_dir(&source.path).stderr(Stdio::inherit()));
        let messages = messages.map_err(|_| {
            Error::Failed(
                "Cargo failed, as it says above\n  crates that need sockets or threads, such as reqwest, \
                cannot work in Wasm; use terret_sdk::http"
                    .into(),
            )
        })?;
        let artifacts = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let files = artifacts.flat_map(|mut artifact| {
            serde_json::from_value::<Vec<PathBuf>>(artifact["filenames"].take()).unwrap_or_default()
        });
        // Its own artifact comes after those of its dependencies.
        files.rev().find(|file| file.extension().is_some_and(|extension| extension == "wasm")).ok_or_else(|| {
            Error::Failed(
                "the crate makes no component\n  add to its Cargo.toml:\n    [lib]\n    crate-type = [\"cdylib\"]"
                    .into(),
            )
        })
    }
}
