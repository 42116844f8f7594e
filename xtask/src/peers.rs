//! Installs the programs that the tests run against, where this machine has Python and Node.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::process::{run, target_folder};

/// The folder among them that holds what the JavaScript SDK builds with.
pub const JS_TOOLCHAIN: &str = "js-toolchain";

/// Gives their folder. A test that finds its program missing says so.
pub fn install() -> Result<PathBuf> {
    let folder = target_folder().join("peers");
    if works("python3", &["-c", "import ensurepip, sys; assert sys.version_info >= (3, 10)"]) {
        install_python("tests/peers/requirements.txt", &folder.join("python"))?;
    }
    if works("node", &["-e", "process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)"])
        && works("npm", &["--version"])
    {
        for (list, folder) in
            [("tests/peers/package.json", &folder), ("sdk/js/toolchain.json", &folder.join(JS_TOOLCHAIN))]
        {
            once(list, &folder.join("node-ready"), |list| {
                fs::create_dir_all(folder).and_then(|()| fs::copy(list, folder.join("package.json")))?;
                run(Command::new("npm").args(["install", "--silent", "--no-audit", "--no-fund"]).current_dir(folder))
            })?;
        }
    }
    Ok(folder)
}

/// Makes a virtual environment with the packages in a list, and gives its Python.
pub fn install_python(list: &str, folder: &Path) -> Result<PathBuf> {
    once(list, &folder.join("ready"), |list| {
        run(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
        run(Command::new(folder.join("bin/pip"))
            .args(["install", "--quiet", "--disable-pip-version-check", "-r"])
            .arg(list))
    })?;
    Ok(folder.join("bin/python"))
}

fn works(program: &str, arguments: &[&str]) -> bool {
    Command::new(program).args(arguments).output().is_ok_and(|output| output.status.success())
}

/// `mark` keeps a copy of the list that was last installed.
fn once(list: &str, mark: &Path, install: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let list = Path::new(list);
    if fs::read(mark).ok() != Some(fs::read(list)?) {
        install(list)?;
        fs::copy(list, mark)?;
    }
    Ok(())
}
