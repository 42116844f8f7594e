//! The packages of one app: adding, restoring and removing them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::config_file::ConfigFile;
use crate::lock::Locked;
use crate::manifest::check_name;
use crate::{Component, Error, Grant, Lock, Origin, Result, build, disk, scaffold};

pub struct InstalledPlugins {
    app: PathBuf,
    lock: Lock,
}

/// What adding a package would do. Nothing has been written yet.
pub struct Proposal {
    pub name: String,
    /// What it asks for beyond what was consented to before.
    pub grants: BTreeSet<Grant>,
    /// The stages of its policy that are new.
    pub stages: Vec<String>,
    pub drops_policy: bool,
    /// Whether a table in `agent.toml` already grants things to a plugin of this name.
    pub inherits_table: bool,
    /// The origin of the package that it replaces, if that is another publisher's.
    pub displaces: Option<String>,
    previous: Option<Locked>,
    locked: Locked,
    component: Component,
}

impl Proposal {
    /// Only an update from the same place that asks for nothing more needs none.
    pub fn needs_consent(&self) -> bool {
        self.previous.is_none()
            || self.displaces.is_some()
            || self.drops_policy
            || !self.grants.is_empty()
            || !self.stages.is_empty()
    }

    pub fn is_update(&self) -> bool {
        self.previous.is_some()
    }
}

impl InstalledPlugins {
    pub fn open(app: &Path) -> Result<Self> {
        ConfigFile::read(app)?;
        Ok(Self { app: app.to_owned(), lock: Lock::read(app)? })
    }

    pub fn file_of(&self, name: &str) -> PathBuf {
        self.app.join("plugins").join(format!("{name}.wasm"))
    }

    /// `stages` are those of the component's policy.
    pub fn propose(
        &self,
        origin: &Origin,
        component: Component,
        stages: &[String],
        name: Option<String>,
    ) -> Result<Proposal> {
        let name = name
            .or(component.manifest.as_ref().map(|manifest| manifest.package.name.clone()))
            .unwrap_or_else(|| origin.stem());
        check_name(&name).map_err(|why| Error::Usage(format!("{why}\n  choose one with --name")))?;
        let previous = self.lock.plugins.get(&name).cloned();
        let file = self.file_of(&name);
        let is_other_file = file.exists() && std::fs::read(&file).ok().as_deref() != Some(component.bytes());
        if previous.is_none() && (is_other_file || self.source_of(&name).is_some()) {
            return Err(Error::Usage(format!(
                "this app has its own plugin called `{name}`\n  choose another name with --name"
            )));
        }
        let locked = Locked::of(&component, origin.in_lock(&self.app), stages);
        let is_same_publisher = |old: &str| Origin::parse(old, &self.app).is_ok_and(|old| old.is_beside(origin));
        let trusted = previous.as_ref().filter(|old| is_same_publisher(&old.source));
        let forerunner = previous.as_ref().map(|old| &old.source).or(self.lock.removed.get(&name));
        Ok(Proposal {
            grants: &locked.grants.each() - &trusted.map(|old| old.grants.each()).unwrap_or_default(),
            stages: stages
                .iter()
                .filter(|stage| trusted.is_none_or(|old| !old.stages.contains(stage)))
                .cloned()
                .collect(),
            inherits_table: trusted.is_none() && ConfigFile::read(&self.app)?.has_table(&name),
            displaces: forerunner.filter(|old| !is_same_publisher(old)).cloned(),
            drops_policy: stages.is_empty() && previous.as_ref().is_some_and(|old| !old.stages.is_empty()),
            name,
            previous,
            locked,
            component,
        })
    }

    /// Gives the policy file, if it wrote one.
    pub fn accept(&mut self, proposal: Proposal) -> Result<Option<PathBuf>> {
        let Proposal { name, grants, previous, locked, component, drops_policy, .. } = proposal;
        // Read again, since a person may have taken a while to consent.
        let mut config = ConfigFile::read(&self.app)?;
        let before = previous.as_ref().map(|old| old.grants.each()).unwrap_or_default();
        before.difference(&locked.grants.each()).for_each(|grant| config.revoke(&name, grant));
        for grant in &grants {
            config.grant(&name, grant)?;
            if let Grant::Listed { key: "read", item } = grant {
                let folder = self.app.join(item);
                std::fs::create_dir_all(&folder).map_err(|error| disk::fault(&folder, error))?;
            }
        }
        let is_new_policy = !locked.stages.is_empty() && previous.is_none_or(|old| old.stages.is_empty());
        // If this stops half way, the lock refuses the old component, which so never has the new grants.
        self.lock.plugins.insert(name.clone(), locked);
        self.lock.removed.remove(&name);
        self.lock.write(&self.app)?;
        config.write()?;
        disk::write(&self.file_of(&name), component.bytes())?;
        if drops_policy {
            scaffold::retire_policy_file(&self.app, &name)?;
        }
        let settings = component.manifest.map(|manifest| manifest.config).unwrap_or_default();
        if is_new_policy { scaffold::policy_file(&self.app, &name, &settings) } else { Ok(None) }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.lock.plugins.keys().map(String::as_str)
    }

    /// Makes a plugin's file what the lock says. False if it was so already.
    pub async fn restore(&self, name: &str) -> Result<bool> {
        let locked = self.lock.plugins.get(name).ok_or_else(|| self.unknown(name))?;
        let file = self.file_of(name);
        if terret_sandbox::read_component(&file).is_ok_and(|bytes| terret_sandbox::sha256(&bytes) == locked.digest) {
            return Ok(false);
        }
        let component = Origin::parse(&locked.source, &self.app)?.fetch(Some(&locked.digest)).await?;
        disk::write(&file, component.bytes()).map(|()| true)
    }

    pub fn remove(&mut self, name: &str) -> Result<()> {
        let mut config = ConfigFile::read(&self.app)?;
        if check_name(name).is_err()
            || !(self.lock.plugins.contains_key(name) || self.file_of(name).exists() || config.has_table(name))
        {
            return Err(self.unknown(name));
        }
        if let Some(source) = self.source_of(name).filter(|_| !self.lock.plugins.contains_key(name)) {
            let source = terret_core::text::shown_path(&source);
            return Err(Error::Usage(format!(
                "`{name}` is built from {source}, and would come back\n  move or delete that first"
            )));
        }
        disk::remove(&self.file_of(name))?;
        scaffold::retire_policy_file(&self.app, name)?;
        config.remove_table(name);
        config.write()?;
        let Some(locked) = self.lock.plugins.remove(name) else { return Ok(()) };
        self.lock.removed.insert(name.into(), locked.source);
        self.lock.write(&self.app)
    }

    fn source_of(&self, name: &str) -> Option<PathBuf> {
        build::sources(&self.app.join("plugins"))
            .into_iter()
            .find(|source| source.name == name)
            .map(|source| source.path)
    }

    fn unknown(&self, name: &str) -> Error {
        let guess = terret_core::text::did_you_mean(name, self.names());
        Error::Usage(format!("this app has no plugin called `{name}`{guess}"))
    }
}
