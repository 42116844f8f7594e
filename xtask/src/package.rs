//! Packs the library, the SDKs and the clients, each as its language's registry takes it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::guests::{self, cargo_for_guests};
use crate::peers;
use crate::process::{cargo, run, target_folder};

const BUNDLE: &str = "host/assets/bundled";
const UNPUBLISHED: [&str; 4] = ["terret-fuzz", "terret-released", "terret-test-support", "xtask"];

/// `arguments` go to `cargo package`, which builds each crate from its package unless it is given `--no-verify`.
pub fn pack(arguments: &[String]) -> Result<()> {
    let packages = target_folder().join("package");
    fs::create_dir_all(&packages)?;
    pack_scripts(&packages)?;
    let sdk = ["package", "-pterret-sdk-macros", "-pterret-sdk", "--target", guests::TARGET];
    run(cargo_for_guests(sdk).args(arguments))?;
    for entry in target_folder().join("guests/package").read_dir()? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), packages.join(entry.file_name()))?;
        }
    }
    pack_library(arguments)?;
    println!("{}", packages.display());
    Ok(())
}

fn pack_scripts(packages: &Path) -> Result<()> {
    let python = peers::install()?.join("python/bin/python");
    for folder in ["./sdk/python", "./clients/python"] {
        let wheel = ["-m", "pip", "wheel", "--quiet", "--disable-pip-version-check", "--no-deps", folder];
        run(Command::new(&python).args(wheel).arg("--wheel-dir").arg(packages))?;
    }
    let folders = ["./sdk/js", "./clients/typescript"];
    run(Command::new("npm").args(["pack", "--silent"]).args(folders).arg("--pack-destination").arg(packages))
}

fn pack_library(arguments: &[String]) -> Result<()> {
    run(cargo(["run", "-pterret-assets", "--example", "bundle"]).env("TERRET_GUESTS", guests::build()?))?;
    // The bundle is not in git, which Cargo takes for a change that was not committed.
    let mut package = cargo(["package", "--workspace", "--allow-dirty"]);
    package.args(UNPUBLISHED.map(|name| format!("--exclude={name}"))).args(arguments);
    let packed = run(&mut package);
    fs::remove_dir_all(BUNDLE)?;
    packed
}
