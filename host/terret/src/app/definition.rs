//! All that is written down of an app, and of the apps that it has as specialists. Nothing is loaded yet.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use terret_core::limits::DELEGATION_DEPTH;

use super::config::Config;
use super::environment::Environment;
use super::files::{self, shown};
use super::layout::Layout;
use super::snapshot::usual_files;
use crate::Error;

pub(crate) struct Definition {
    pub(crate) layout: Layout,
    pub(crate) config: Config,
    pub(crate) environment: Environment,
    /// It has no folder of its own.
    pub(crate) is_in_code: bool,
    /// By the specialists' names. It is filled by `read_team`.
    pub(crate) apps: BTreeMap<String, Definition>,
}

impl Definition {
    pub(crate) fn in_code() -> Self {
        Self {
            layout: Layout::in_code(),
            config: Config::default(),
            environment: Environment::default(),
            is_in_code: true,
            apps: BTreeMap::new(),
        }
    }

    pub(crate) fn read(folder: &Path) -> Result<Self, Error> {
        let layout = Layout::of_app(folder)?;
        match (Config::load(&layout), Environment::load(&layout.env_file())) {
            (Ok(config), Ok(environment)) => {
                Ok(Self { layout, config, environment, is_in_code: false, apps: BTreeMap::new() })
            }
            (config, environment) => {
                let errors = config.err().into_iter().chain(environment.err());
                Err(Error::bad_app(errors.flat_map(|error| error.problems().to_vec()).collect()))
            }
        }
    }

    /// `above` are the folders of the apps that delegate to this one.
    pub(crate) fn read_team(&mut self, above: &[PathBuf]) -> Result<(), Error> {
        let file = self.layout.config_file();
        let trail = [above, std::slice::from_ref(&self.layout.root)].concat();
        for (name, specialist) in &mut self.config.agents {
            let fault = |why: &str| Err(files::fault(&file, format!("[agents.{name}] {why}")));
            if let Some(why) = specialist.fault(name) {
                return fault(why);
            }
            if let Some(file) = specialist.instructions_file.as_ref() {
                specialist.instructions = Some(files::read_text(&self.layout.root.join(file))?);
            }
            let Some(folder) = &specialist.app else { continue };
            let mut app = Self::read(&self.layout.root.join(folder))?;
            // An agent that is described in code has no folder of its own to come back to.
            if trail.contains(&app.layout.root) && !self.is_in_code {
                let cycle: Vec<_> = trail.iter().chain([&app.layout.root]).map(|folder| shown(folder)).collect();
                return fault(&format!("makes a cycle: {}\n  remove one of these specialists", cycle.join(" → ")));
            }
            if trail.len() > DELEGATION_DEPTH as usize {
                return fault(&format!("is too deep: specialists go only {DELEGATION_DEPTH} deep"));
            }
            if specialist.description.trim().is_empty() && app.config.description.trim().is_empty() {
                return fault("needs a `description`, since its app has none");
            }
            app.read_team(&trail)?;
            self.apps.insert(name.clone(), app);
        }
        Ok(())
    }

    /// Itself, and every app under it.
    pub(crate) fn tree(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.apps.values().flat_map(Self::tree)).collect()
    }

    /// The files beyond its own usual ones that it is read from.
    pub(crate) fn named_files(mut self) -> Vec<PathBuf> {
        // Loading reports a fault. What could be read is still worth watching.
        let _ = self.read_team(&[]);
        let mut named = Vec::new();
        for Self { layout, config, .. } in self.tree() {
            named.extend(config.named_files(&layout.root));
            for folder in config.agents.values().filter_map(|specialist| specialist.app.as_ref()) {
                named.extend(usual_files(&layout.root.join(folder)));
            }
        }
        named
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_in_code_may_delegate_to_the_app_in_the_current_folder() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("agent.toml"), "instructions = 'Help.'\ndescription = 'Helps.'").unwrap();
        let mut agent = Definition::in_code();
        agent.layout.root = folder.path().canonicalize().unwrap();
        agent.config.agents.insert("helper".into(), crate::Specialist::app("."));
        agent.read_team(&[]).unwrap();
        assert!(agent.apps.contains_key("helper"));
    }
}
