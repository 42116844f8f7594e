//! Loads an app's plugins. One that fails is reported, and the rest still run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use terret_agent::Tool;
use terret_core::text::slip_of;
use terret_core::tool::ToolSource;
use terret_package::build::{Language, Source};
use terret_sandbox::{Plugin, Sandbox, SandboxedInterpreter};

use super::config::Config;
use super::definition::Definition;
use super::drop_in;
use super::files::{self, shown};
use super::findings::Findings;
use super::grants::FolderRules;
use super::layout::{Guarded, Layout};
use super::sources::{self, Choice};
use crate::{Error, Grants, Problem};

pub(crate) async fn load(
    sandbox: &Arc<Sandbox>,
    interpreter: &SandboxedInterpreter,
    app: &Definition,
    state_prefix: &str,
    guarded: &[Guarded],
    findings: &mut Findings,
) -> BTreeMap<String, Plugin> {
    let Definition { layout, config, environment, .. } = app;
    let found = find(layout, findings);
    let (drop_ins, to_build): (Vec<_>, _) = sources(layout).partition(|source| is_drop_in(source, layout, &found));
    let mut awaited = awaited(layout, to_build, &found, findings);
    awaited.extend(drop_ins.iter().map(|source| source.name.clone()));
    let writable = config.plugins.values().flat_map(|grants| grants.writable_folders(&layout.root)).collect();
    let rules = FolderRules { root: &layout.root, state_prefix, guarded, writable };
    let mut granted = BTreeMap::new();
    for (name, grants) in &config.plugins {
        match grants.for_sandbox(name, &rules, environment) {
            Ok(grants) => drop(granted.insert(name, grants)),
            Err(refusals) => {
                findings.fatal.extend(refusals.iter().map(|why| Problem::error(format!("plugin `{name}` {why}"))))
            }
        }
        findings.others.extend(grants.likely_files(&layout.root).map(|folder| {
            Problem::warning(format!(
                "plugin `{name}` may write `{folder}`, which has been made as a folder\n  \
                 if you meant a file, delete that folder, and grant one that holds the file, such as \"out\""
            ))
        }));
        findings.notes.extend(grants.unset_secrets(environment).map(|secret| {
            Problem::warning(format!(
                "plugin `{name}` is granted the secret {secret}, which is not set; put it in .env"
            ))
        }));
        if !found.contains_key(name) && !awaited.contains(name) {
            let guess = slip_of(name, found.keys().chain(&awaited).map(String::as_str));
            let remedy = guess.map_or("add it, or remove the table".into(), |guess| format!("did you mean `{guess}`?"));
            findings.others.push(Problem::error(format!(
                "agent.toml has [plugins.{name}], but there is no {name}.wasm or {name}.py; {remedy}"
            )));
        }
    }
    let mut plugins = BTreeMap::new();
    for (name, path) in found {
        let pinned = layout.lock.get(&name).map(String::as_str);
        match Plugin::load(sandbox, &name, &path, pinned, granted.remove(&name).unwrap_or_default()).await {
            Ok(plugin) => drop(plugins.insert(name, plugin)),
            Err(error) => findings.others.push(Problem::error(format!("{} was not loaded: {error}", shown(&path)))),
        }
    }
    for Source { name, path, .. } in drop_ins {
        let grants = granted.remove(&name).unwrap_or_default();
        let loaded = match drop_in::read(&path) {
            Ok(source) => Plugin::from_source(interpreter, &name, source, grants).await.map_err(Error::app),
            Err(error) => Err(error),
        };
        match loaded {
            Ok(plugin) if plugin.tools().is_empty() && plugin.stages().is_none() => {
                findings.others.push(Problem::warning(format!(
                    "{} defines no tool and no policy\n  \
                     put @tool (`from terret import tool`) on a function, or if plugins only import it, call it _{name}.py",
                    shown(&path)
                )))
            }
            Ok(plugin) => drop(plugins.insert(name, plugin)),
            Err(error) => findings.others.push(Problem::error(format!("{} was not loaded: {error}", shown(&path)))),
        }
    }
    plugins
}

fn sources(layout: &Layout) -> impl Iterator<Item = Source> {
    layout.plugin_folders.iter().flat_map(|folder| terret_package::build::sources(folder))
}

/// A Python file runs from its source, unless a component has its name or is pinned to have it.
fn is_drop_in(source: &Source, layout: &Layout, found: &BTreeMap<String, PathBuf>) -> bool {
    source.language == Language::Python && !found.contains_key(&source.name) && !layout.lock.contains_key(&source.name)
}

/// Warns of what a command would build or install, and gives the names of those plugins.
fn awaited(
    layout: &Layout,
    sources: Vec<Source>,
    found: &BTreeMap<String, PathBuf>,
    findings: &mut Findings,
) -> Vec<String> {
    let mut names = Vec::new();
    for source in sources.into_iter().filter(Source::is_newer_than_component) {
        let state = if found.contains_key(&source.name) { "is newer than its component" } else { "has not been built" };
        findings.others.push(Problem::warning(format!("{} {state}; run `terret build`", shown(&source.path))));
        names.push(source.name);
    }
    for name in layout.lock.keys().filter(|name| !found.contains_key(*name)) {
        findings.others.push(Problem::error(format!(
            "`{name}` is in terret.lock but not in plugins/; run `terret plugin install`"
        )));
        names.push(name.clone());
    }
    names
}

fn find(layout: &Layout, findings: &mut Findings) -> BTreeMap<String, PathBuf> {
    let mut found = BTreeMap::new();
    for folder in &layout.plugin_folders {
        let paths = files::list(folder, "wasm").unwrap_or_else(|error| {
            findings.fatal.push(Problem::error(format!("cannot read the plugin folder {}: {error}", shown(folder))));
            Vec::new()
        });
        for path in paths {
            if let Some(other) = found.insert(files::stem(&path), path.clone()).filter(|other| *other != path) {
                findings.fatal.push(Problem::error(format!(
                    "{} and {} have one name; rename one",
                    shown(&other),
                    shown(&path)
                )));
            }
        }
    }
    found
}

/// The plugins' tools, chosen and named as the app says.
pub(crate) fn tools(plugins: &BTreeMap<String, Plugin>, config: &Config, findings: &mut Findings) -> Vec<Tool> {
    let mut tools = Vec::new();
    let none = Grants::default();
    for (name, plugin) in plugins {
        let Grants { prefix, tools: chosen, .. } = config.plugins.get(name).unwrap_or(&none);
        let choice = Choice { table: "plugins", prefix, chosen, is_excluded: &|_| false };
        tools.extend(sources::tools(Arc::new(plugin.clone()), &choice, findings));
    }
    tools
}

/// Leaves out each drop-in plugin that has a tool whose name is taken, since saving a file must not stop an app.
pub(crate) fn skip_clashing_drop_ins(
    plugins: &mut BTreeMap<String, Plugin>,
    tools: &mut Vec<Tool>,
    mut taken: Vec<String>,
    findings: &mut Findings,
) {
    let drop_ins: Vec<_> =
        plugins.iter().filter(|(_, plugin)| plugin.is_drop_in()).map(|(name, _)| name.clone()).collect();
    let others = tools.iter().filter(|tool| !drop_ins.iter().any(|name| name == tool.source()));
    taken.extend(others.map(|tool| tool.name().to_owned()));
    for plugin in drop_ins {
        let own = tools.iter().filter(|tool| tool.source() == plugin).map(|tool| tool.name().to_owned());
        let own: Vec<_> = own.collect();
        let Some(clash) = own.iter().find(|name| taken.contains(name)) else {
            taken.extend(own);
            continue;
        };
        findings.others.push(Problem::error(format!(
            "{plugin}.py was not loaded: the app has a tool named `{clash}` already\n  \
             rename the function, or add to agent.toml:\n    [plugins.{plugin}]\n    prefix = \"{plugin}_\""
        )));
        tools.retain(|tool| tool.source() != plugin);
        findings.sources.retain(|source| source.table != "plugins" || source.name != plugin);
        plugins.remove(&plugin);
    }
}
