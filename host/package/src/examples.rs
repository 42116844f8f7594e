//! The apps that the binary carries, for people to start from.

use std::collections::BTreeSet;
use std::path::Path;

use terret_core::text::shown_path;

use crate::lock::Locked;
use crate::origin::{standard, standard_names};
use crate::{Error, Lock, Origin, Result, disk, kit, scaffold};

const CRATE_ENDING: &str = "\n[profile.release]\nopt-level = \"s\"\nstrip = true\n\n[workspace]\n";

pub fn names() -> BTreeSet<&'static str> {
    let apps = terret_assets::folder("examples").filter_map(|(path, _)| path.strip_suffix("/agent.toml"));
    apps.filter(|name| !name.contains('/')).collect()
}

/// From its README: what it needs beside a model, and the command that starts it.
pub fn needs_and_start(name: &str) -> Option<(String, &'static str)> {
    let (_, readme) = terret_assets::folder(&format!("examples/{name}")).find(|(path, _)| *path == "README.md")?;
    let readme = std::str::from_utf8(readme).ok()?;
    let needs = readme.split_once("**Needs:** ")?.1.split("\n\n").next()?.replace('\n', " ");
    Some((needs, readme.split_once("```sh\n")?.1.lines().next()?))
}

/// With its standard plugins and its Rust ones ready built. Nothing is written if a file of its is there.
pub fn copy(name: &str, folder: &Path, schema: &str) -> Result<()> {
    let source = format!("examples/{name}");
    let files: Vec<_> = terret_assets::folder(&source).map(|(path, content)| (folder.join(path), content)).collect();
    if let Some(taken) =
        files.iter().map(|(path, _)| path.clone()).chain([Lock::file(folder)]).find(|path| path.exists())
    {
        return Err(Error::Usage(format!("{} is there already; choose another folder", shown_path(&taken))));
    }
    for (path, content) in &files {
        if path.ends_with("Cargo.toml") {
            let manifest = kit::without_workspace(content).replace("../../../../sdk/rust", "../../.terret/sdk/rust");
            disk::write(path, manifest + CRATE_ENDING)?;
        } else if path.ends_with("agent.toml") {
            scaffold::write_config(path.parent().unwrap_or(folder), &String::from_utf8_lossy(content), schema)?;
        } else {
            disk::write(path, content)?;
        }
    }
    // After their sources, so that none looks out of date.
    for (path, content) in files.iter().filter(|(path, _)| path.ends_with("agent.toml")) {
        stock(path.parent().unwrap_or(folder), &toml::from_slice(content).map_err(|error| disk::fault(path, error))?)?;
    }
    scaffold::housekeeping(folder)
}

fn stock(app: &Path, config: &toml::Table) -> Result<()> {
    let mut lock = Lock::read(app)?;
    for (name, grants) in config.get("plugins").and_then(toml::Value::as_table).into_iter().flatten() {
        let file = app.join("plugins").join(format!("{name}.wasm"));
        if standard_names().any(|known| known == name) {
            let component = standard(name)?;
            lock.plugins.insert(name.clone(), Locked::of(&component, Origin::Standard(name.clone()).to_string(), &[]));
            disk::write(&file, component.bytes())?;
        } else if let Some(component) = terret_assets::component(name) {
            kit::unpack("rust", &app.join(".terret"))?;
            disk::write(&file, component)?;
        }
        // An empty folder is not embedded.
        for folder in
            grants.get("read").and_then(toml::Value::as_array).into_iter().flatten().filter_map(toml::Value::as_str)
        {
            std::fs::create_dir_all(app.join(folder)).map_err(|error| disk::fault(app, error))?;
        }
    }
    if lock.plugins.is_empty() { Ok(()) } else { lock.write(app) }
}
