//! `plugin inspect`, `publish`, `add`, `install` and `remove`.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use terret::{Error, ErrorKind};
use terret_core::text::shown_path;
use terret_core::tool::ToolSource;
use terret_package::{Component, Grant, InstalledPlugins, Origin, Proposal};
use terret_sandbox::{Grants, Plugin, Sandbox};

use super::approve::says_yes;
use super::inspect::signature;
use super::loading::{builder, load};
use crate::arguments::Format;
use crate::console::{self, BOLD, DIM, NOTICE, styled};
use crate::exit::Exit;
use crate::timeline::brief;

pub fn from_package(error: terret_package::Error) -> Error {
    let kind = if matches!(error, terret_package::Error::Usage(_)) { ErrorKind::Usage } else { ErrorKind::Package };
    Error::new(kind, error)
}

pub async fn inspect(app: &Path, reference: &str, format: Format) -> Result<Exit, Error> {
    let own = app.join("plugins").join(format!("{reference}.wasm"));
    let origin = if own.is_file() { Origin::File(own) } else { origin(reference)? };
    let component = origin.fetch(None).await.map_err(from_package)?;
    let plugin = describe(&component, &origin).await?;
    let manifest = component.manifest.as_ref();
    if format.json {
        let package = manifest.map(|manifest| &manifest.package);
        console::json_line(&json!({
            "package": package,
            "digest": component.digest(),
            "tools": plugin.tools(),
            "stages": plugin.stages(),
            "grants": manifest.map(|manifest| &manifest.grants),
        }));
    } else {
        show(&component, &plugin);
        show_asked(
            "It asks to",
            &manifest.map(|manifest| manifest.grants.each()).unwrap_or_default(),
            plugin.stages().unwrap_or_default(),
        );
    }
    Ok(Exit::Done)
}

pub async fn publish(file: &Path, reference: &str) -> Result<Exit, Error> {
    let component = Component::read_own(file).map_err(from_package)?;
    describe(&component, &Origin::File(file.into())).await?;
    if component.manifest.is_none() {
        let beside = shown_path(&terret_package::Manifest::file_beside(file));
        console::warning(&format!("it has no manifest, so it will ask for no grants; to give it one, write {beside}"));
    }
    let published = terret_package::publish(&component, reference).await.map_err(from_package)?;
    console::line(&format!("published {published}\n{}", component.digest()));
    Ok(Exit::Done)
}

pub async fn add(app: &Path, reference: &str, name: Option<String>, has_consent: bool) -> Result<Exit, Error> {
    let mut installed = InstalledPlugins::open(app).map_err(from_package)?;
    let origin = origin(reference)?;
    let component = origin.fetch(None).await.map_err(from_package)?;
    let plugin = describe(&component, &origin).await?;
    show(&component, &plugin);
    let proposal =
        installed.propose(&origin, component, plugin.stages().unwrap_or_default(), name).map_err(from_package)?;
    show_proposal(&proposal);
    if proposal.needs_consent() && !has_consent && !consents(&proposal.name)? {
        console::progress("nothing was changed");
        return Ok(Exit::Failed);
    }
    let done = format!("{} {}", if proposal.is_update() { "updated" } else { "added" }, proposal.name);
    if let Some(file) = installed.accept(proposal).map_err(from_package)? {
        console::line(&format!("made {}, which puts its policy to work", shown_path(&file)));
    }
    console::line(&done);
    warn_of_problems(app).await;
    Ok(Exit::Done)
}

pub async fn install(app: &Path) -> Result<Exit, Error> {
    let installed = InstalledPlugins::open(app).map_err(from_package)?;
    let mut exit = Exit::Done;
    for name in installed.names() {
        let was_there = installed.file_of(name).exists();
        match installed.restore(name).await {
            Ok(true) if was_there => console::line(&format!("restored {name}, whose file differed from terret.lock")),
            Ok(true) => console::line(&format!("installed {name}")),
            Ok(false) => console::line(&format!("{name} is up to date")),
            Err(error) => {
                console::error(&error.to_string());
                exit = Exit::Failed;
            }
        }
    }
    if installed.names().next().is_none() {
        console::progress("terret.lock lists no packages; add one with `terret plugin add`");
    }
    Ok(exit)
}

pub async fn remove(app: &Path, name: &str) -> Result<Exit, Error> {
    InstalledPlugins::open(app).and_then(|mut installed| installed.remove(name)).map_err(from_package)?;
    console::line(&format!("removed {name}"));
    warn_of_problems(app).await;
    Ok(Exit::Done)
}

fn origin(reference: &str) -> Result<Origin, Error> {
    Origin::parse(reference, Path::new("")).map_err(from_package)
}

/// Asks a component what it exports, in the sandbox and with no grants.
async fn describe(component: &Component, origin: &Origin) -> Result<Plugin, Error> {
    let describe = async {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, component.bytes())?;
        let announce = Arc::new(|_: &str| console::progress(&styled(DIM, "compiling it, once…")));
        let sandbox = Sandbox::new(terret_sandbox::cache_folder(), announce)?;
        Plugin::load(&sandbox, "plugin", file.path(), None, Grants::default()).await
    };
    describe.await.map_err(|error| Error::new(ErrorKind::Package, format!("{origin} is not a usable plugin: {error}")))
}

/// All that a package says of itself is cut to a line, so that none of it can pass for Terret's own words.
fn show(component: &Component, plugin: &Plugin) {
    match component.manifest.as_ref().map(|manifest| &manifest.package) {
        Some(package) => {
            let title = styled(BOLD, &brief(&format!("{} {}", package.name, package.version)));
            console::styled_line(&format!("{title} {}", styled(DIM, &brief(&package.license))));
            console::line(&format!("  {}", brief(&package.description)));
        }
        None => console::line("A component with no manifest"),
    }
    console::styled_line(&styled(DIM, &format!("  {}", component.digest())));
    if !plugin.tools().is_empty() {
        console::line("Its tools:");
    }
    for tool in plugin.tools() {
        let summary = tool.description.lines().next().unwrap_or_default();
        console::line(&format!("  {}", brief(&format!("{}  {summary}", signature(tool)))));
    }
}

fn show_asked<'a>(heading: &str, grants: impl IntoIterator<Item = &'a Grant>, stages: &[String]) {
    let stages = stages.iter().map(|stage| format!("see, refuse and change every {}, as a policy", brief(stage)));
    let asked: Vec<_> = grants.into_iter().map(Grant::to_string).chain(stages).collect();
    console::line(&format!("{heading}{}", if asked.is_empty() { " do nothing more than compute." } else { ":" }));
    asked.iter().for_each(|line| console::styled_line(&styled(NOTICE, &format!("  {line}"))));
}

fn show_proposal(proposal: &Proposal) {
    let Proposal { name, grants, stages, displaces, inherits_table, .. } = proposal;
    match (proposal.is_update() && displaces.is_none(), proposal.needs_consent()) {
        (true, false) => console::line("It asks for nothing new."),
        (true, true) => show_asked("It now also asks to", grants, stages),
        (false, _) => show_asked("It asks to", grants, stages),
    }
    if let Some(old) = displaces {
        console::styled_line(&styled(NOTICE, &format!("It replaces the `{name}` from {old}, and gets its state.")));
    }
    if proposal.drops_policy {
        console::styled_line(&styled(NOTICE, "It is no longer a policy, so what it checked will go unchecked."));
    }
    if *inherits_table {
        console::styled_line(&styled(NOTICE, &format!("It also gets what [plugins.{name}] in agent.toml grants.")));
    }
}

fn consents(name: &str) -> Result<bool, Error> {
    if !std::io::stdin().is_terminal() {
        return Err(Error::new(
            ErrorKind::Usage,
            "nothing was changed, since nobody is there to consent\n  to consent, add --yes",
        ));
    }
    Ok(says_yes(&format!("Add {name}?")))
}

/// Such as a tool whose name is taken, which is better heard of now than at the next run.
async fn warn_of_problems(app: &Path) {
    let loaded = async { load(builder(app)?.temporary_store()).await };
    if let Err(error) = loaded.await {
        console::warning(&format!("the app does not start as it is:\n{error}"));
    }
}
