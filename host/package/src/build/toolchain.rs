//! The pinned compilers for Python and JavaScript, installed into the cache at first use.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Builder, Language};
use crate::{Error, Result, disk, kit};

const PYTHON_CHECK: &str = "import ensurepip, sys; assert sys.version_info >= (3, 10)";
const NODE_CHECK: &str =
    "const [a, b] = process.versions.node.split('.'); process.exit(a > 22 || b >= {20: 19, 22: 12}[a] ? 0 : 1)";
const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };
const VENV_PYTHON: &str = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };

impl Builder<'_> {
    /// The command that builds a source into a file, given those two.
    pub(super) fn driver(&self, language: Language) -> Result<Command> {
        let sdk = kit::unpack(language.sdk(), &self.cache.join("kits").join(kit::digest(language.sdk())))?;
        if language == Language::Python { self.python_driver(&sdk) } else { self.js_driver(&sdk) }
    }

    fn python_driver(&self, sdk: &Path) -> Result<Command> {
        let pins = sdk.join("toolchain.txt");
        // A venv breaks when the Python that made it is upgraded away.
        let folder = self.installed("componentize-py", &pins, VENV_PYTHON, |folder| {
            let python = ["python3", "python"].into_iter().find(|name| works(name, &["-c", PYTHON_CHECK]));
            let python = python.ok_or_else(|| {
                missing("Python 3.10 or later, with venv,", "python3 python3-venv", "python", "Python.Python.3.13")
            })?;
            output_of(Command::new(python).args(["-m", "venv"]).arg(folder))?;
            output_of(
                Command::new(folder.join(VENV_PYTHON))
                    .args(["-m", "pip", "install", "--disable-pip-version-check", "-r"])
                    .arg(&pins),
            )
        })?;
        let mut driver = Command::new(folder.join(VENV_PYTHON));
        driver.arg(sdk.join("build.py")).env("PYTHONUTF8", "1");
        Ok(driver)
    }

    fn js_driver(&self, sdk: &Path) -> Result<Command> {
        let no_node = || missing("Node.js 20.19, 22.12 or later, with npm,", "nodejs npm", "node", "OpenJS.NodeJS.LTS");
        if !works("node", &["-e", NODE_CHECK]) {
            return Err(Error::Failed(no_node()));
        }
        let pins = sdk.join("toolchain.json");
        let folder = self.installed("jco", &pins, "node_modules", |folder| {
            works(NPM, &["--version"]).then_some(()).ok_or_else(no_node)?;
            fs::copy(&pins, folder.join("package.json")).map_err(|error| error.to_string())?;
            output_of(
                Command::new(NPM)
                    .args(["install", "--no-audit", "--no-fund", "--loglevel", "error"])
                    .current_dir(folder),
            )
        })?;
        let mut driver = Command::new("node");
        driver.arg(sdk.join("build/main.js")).env("TERRET_TOOLCHAIN", folder);
        Ok(driver)
    }

    /// The folder for these exact pins. One that an interruption left half made is made again.
    fn installed(
        &self,
        name: &str,
        pins: &Path,
        proof: &str,
        install: impl FnOnce(&Path) -> Result<String, String>,
    ) -> Result<PathBuf> {
        let toolchains = self.cache.join("toolchains");
        let pins = fs::read(pins).map_err(|error| disk::fault(pins, error))?;
        let folder = toolchains.join(format!("{name}-{}", &blake3::hash(&pins).to_hex()[..12]));
        let ready = folder.join("ready");
        let fault = |error| disk::fault(&folder, error);
        // Another build may be installing it.
        let turn = fs::create_dir_all(&toolchains)
            .and_then(|()| File::create(folder.with_extension("lock")))
            .map_err(fault)?;
        turn.lock().map_err(fault)?;
        if !(ready.exists() && folder.join(proof).exists()) {
            (self.announce)(&format!("installing {name} into {}, once…", folder.display()));
            let _ = fs::remove_dir_all(&folder);
            fs::create_dir_all(&folder).map_err(fault)?;
            install(&folder).map_err(|why| Error::Failed(format!("{name} could not be installed: {why}")))?;
            disk::write(&ready, pins)?;
        }
        Ok(folder)
    }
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
