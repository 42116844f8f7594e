//! From the sources in `plugins/` to components beside them.

mod compilers;
mod rust;
mod script;
mod sources;
mod toolchain;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use compilers::check_toolchain;
pub(crate) use sources::is_python_test;
pub use sources::{Language, Source, sources};
use terret_core::text::shown_path;

use crate::config_file::ConfigFile;
use crate::{Component, Error, Lock, Manifest, Result, disk, kit};

/// Builds the plugins of one app.
pub struct Builder<'a> {
    app: PathBuf,
    cache: PathBuf,
    /// Told of slow work, in a line.
    announce: &'a dyn Fn(&str),
}

impl<'a> Builder<'a> {
    pub fn new(app: &Path, announce: &'a dyn Fn(&str)) -> Result<Self> {
        ConfigFile::read(app)?;
        let cache = terret_sandbox::cache_folder().and_then(|cache| std::path::absolute(cache).ok());
        let cache = cache.ok_or(Error::Failed("there is no cache folder; set TERRET_CACHE".into()))?;
        Ok(Self { app: std::path::absolute(app).map_err(|error| disk::fault(app, error))?, cache, announce })
    }

    pub fn sources(&self) -> Vec<Source> {
        sources(&self.app.join("plugins"))
    }

    /// False if the component was up to date. A failure leaves the old one in place.
    pub fn build(&self, source: &Source) -> Result<bool> {
        let output = source.component();
        if let Some(twin) = self.sources().iter().find(|other| other.name == source.name && other.path != source.path) {
            return Err(Error::Failed(format!(
                "{} would become {} too; rename one",
                shown_path(&twin.path),
                shown_path(&output)
            )));
        }
        if Lock::read(&self.app)?.plugins.contains_key(&source.name) {
            return Err(Error::Failed(format!(
                "it would replace a package\n  rename it, or run: terret plugin remove {}",
                source.name
            )));
        }
        Manifest::read_beside(&output)?;
        // Cargo, editors and unit tests find the SDK here.
        kit::unpack(source.language.sdk(), &self.app.join(".terret"))?;
        let has_changed = match source.language {
            Language::Rust => place(&self.compile_crate(source)?, &output)?,
            _ => self.build_script(source)?,
        };
        if !has_changed && source.is_newer_than_component() {
            // It was saved with no change that matters, which is no reason for every run to warn.
            let touched =
                File::options().append(true).open(&output).and_then(|file| file.set_modified(SystemTime::now()));
            touched.map_err(|error| disk::fault(&output, error))?;
        }
        Ok(has_changed)
    }
}

fn place(built: &Path, output: &Path) -> Result<bool> {
    disk::update(output, Component::read(built)?.with_manifest_beside(output)?.bytes())
}
