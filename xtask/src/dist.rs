//! Packs a release for this machine's platform: the binary, its completions and the licence.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::guests;
use crate::process::{cargo, run, target_folder};

const COMPLETIONS: [(&str, &str); 4] =
    [("bash", "terret.bash"), ("zsh", "_terret"), ("fish", "terret.fish"), ("powershell", "_terret.ps1")];

pub fn pack() -> Result<()> {
    run(cargo(["build", "--release", "--bin", "terret"]).env("TERRET_GUESTS", guests::build()?))?;
    let name = format!("terret-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let dist = target_folder().join("dist");
    let folder = dist.join(&name);
    let program = format!("terret{EXE_SUFFIX}");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(folder.join("completions"))?;
    fs::copy(target_folder().join("release").join(&program), folder.join(&program))?;
    for file in ["LICENSE", "README.md"] {
        fs::copy(file, folder.join(file))?;
    }
    for (shell, file) in COMPLETIONS {
        let output = Command::new(folder.join(&program)).args(["completions", shell]).output()?;
        ensure!(output.status.success(), "cannot make the completions for {shell}");
        fs::write(folder.join("completions").join(file), output.stdout)?;
    }
    let archive = format!("{name}.tar.gz");
    run(Command::new("tar").args(["-czf", &archive, &name]).current_dir(&dist))?;
    println!("{}", dist.join(archive).display());
    Ok(())
}
