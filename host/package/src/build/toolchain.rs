//! The pinned compilers for Python and JavaScript, installed into the cache at first use.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::compilers::{NPM, check_node, check_npm, find_python, output_of};
use super::{Builder, Language};
use crate::{Error, Result, disk, kit};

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
            output_of(Command::new(find_python()?).args(["-m", "venv"]).arg(folder))?;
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
        check_node().map_err(Error::Failed)?;
        let pins = sdk.join("toolchain.json");
        let folder = self.installed("jco", &pins, "node_modules", |folder| {
            check_npm()?;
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
