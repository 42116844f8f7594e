//! Loads an app's policies. Unlike a plugin, one that cannot be loaded stops the app.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use terret_agent::Tool;
use terret_core::embed::Embedder;
use terret_core::policy::{Check, Policy, Rule, Stage, Timing};
use terret_policy::{AbsentSource, KnownTool, Matcher, PolicyFile, Report, Surroundings};
use terret_sandbox::{Plugin, PluginPolicy};

use super::files::{self, shown};

pub(crate) fn read(folders: &[PathBuf], report: &mut Report) -> Vec<PolicyFile> {
    let read_text = |path: &Path| files::read_text(path).map_err(|error| error.to_string());
    folders
        .iter()
        .flat_map(|folder| terret_policy::read_folder(Path::new(&shown(folder)), &read_text, report))
        .collect()
}

pub(crate) fn known(tool: &Tool) -> KnownTool {
    KnownTool { name: tool.name().to_owned(), source: tool.source().into(), own_name: tool.own_name().into() }
}

/// A policy component would never be asked if no file named it.
pub(crate) fn report_idle<'a>(
    files: impl Iterator<Item = &'a PolicyFile>,
    plugins: &BTreeMap<String, Plugin>,
    report: &mut Report,
) {
    let named: Vec<_> = files.filter_map(PolicyFile::plugin).collect();
    // A file that could not be read may be the one that names it.
    if !report.errors.is_empty() {
        return;
    }
    let idle = plugins.iter().filter(|(name, plugin)| {
        plugin.stages().is_some_and(|stages| !stages.is_empty()) && !named.contains(&name.as_str())
    });
    report.errors.extend(idle.map(|(name, _)| {
        format!(
            "the plugin `{name}` is a policy that no file names, so it would never be asked\n  \
             add .terret/custom/{name}.md:\n    ---\n    name: {name}\n    plugin: {name}\n    ---"
        )
    }));
}

/// `others` are the tools of other apps that these policies bind too.
/// Also adds the guides that always apply to their tools' descriptions.
pub(crate) fn bind(
    files: Vec<PolicyFile>,
    plugins: &BTreeMap<String, Plugin>,
    tools: &mut [Tool],
    others: &[KnownTool],
    absent_sources: &[AbsentSource],
    embedder: Arc<dyn Embedder>,
    report: &mut Report,
) -> (Vec<Policy>, Matcher) {
    let make_check = |name: &str, policy: &str, config| {
        let plugin = plugins
            .get(name)
            .ok_or(format!("needs plugins/{name}.wasm or {name}.py, which is missing or did not load"))?;
        let stages = plugin
            .stages()
            .filter(|stages| !stages.is_empty())
            .ok_or(format!("names the plugin `{name}`, which exports no policy"))?;
        let stages = stages.iter().map(|stage| {
            let known = Stage::ALL.into_iter().find(|known| known.as_str() == stage);
            known.ok_or(format!("needs the stage `{stage}`, which this Terret does not have; upgrade Terret"))
        });
        let check: Arc<dyn Check> = Arc::new(PluginPolicy::new(plugin.clone(), policy, config));
        Ok((check, stages.collect::<Result<_, _>>()?))
    };
    let known = tools.iter().map(known).chain(others.iter().cloned());
    let surroundings =
        Surroundings { tools: &known.collect::<Vec<_>>(), absent_sources, make_check: &make_check, embedder };
    let (policies, matcher) = terret_policy::bind(files, &surroundings, report);
    for policy in policies.iter().filter(|policy| policy.timing == Timing::Always) {
        if let Rule::Guide { text, tools: guided, prepend } = &policy.rule {
            tools.iter_mut().filter(|tool| guided.contains(tool.name())).for_each(|tool| tool.guide(text, *prepend));
        }
    }
    (policies, matcher)
}
