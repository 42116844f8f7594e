//! The first files of an app, and of a plugin. Nothing that is there is overwritten.

use std::path::{Path, PathBuf};

use terret_core::text::shown_path;

use crate::build::{self, Language};
use crate::config_file::ConfigFile;
use crate::manifest::check_name;
use crate::{Error, Manifest, Result, disk, kit};

const JS_PACKAGE: &str = "{\n  \"private\": true,\n  \"type\": \"module\",\n  \"dependencies\": { \"terret\": \
    \"file:../.terret/sdk/js\" }\n}\n";

/// Editors with a TOML language server read this from the top of `agent.toml`.
const SCHEMA_LINE: &str = "#:schema ./agent.schema.json\n";

/// `schema` is the JSON Schema of `agent.toml`.
pub fn app(folder: &Path, schema: &str) -> Result<()> {
    if folder.join("agent.toml").exists() {
        return Err(Error::Usage(format!("{} holds an app already; choose another folder", shown_path(folder))));
    }
    let absolute = std::path::absolute(folder).unwrap_or_default();
    let name = toml::Value::from(absolute.file_name().unwrap_or("agent".as_ref()).to_string_lossy().into_owned());
    let config = include_str!("templates/agent.toml").replace("\"app_name\"", &name.to_string());
    write_config(folder, &config, schema)?;
    housekeeping(folder)
}

/// Writes an app's `agent.toml`, and beside it the schema that it names.
pub(crate) fn write_config(folder: &Path, config: &str, schema: &str) -> Result<()> {
    disk::write(&folder.join("agent.toml"), format!("{SCHEMA_LINE}{config}"))?;
    create(&folder.join("agent.schema.json"), schema).map(drop)
}

pub(crate) fn housekeeping(folder: &Path) -> Result<()> {
    create(&folder.join(".env.example"), include_str!("templates/env"))?;
    create(&folder.join(".gitignore"), include_str!("templates/gitignore"))?;
    std::fs::create_dir_all(folder.join("plugins")).map_err(|error| disk::fault(folder, error))
}

/// Gives the file to edit.
pub fn plugin(app: &Path, name: &str, language: Language, is_policy: bool) -> Result<PathBuf> {
    ConfigFile::read(app)?;
    check_name(name).map_err(Error::Usage)?;
    let plugins = app.join("plugins");
    let component = plugins.join(format!("{name}.wasm"));
    let folder = plugins.join(name);
    if component.exists() || folder.exists() || build::sources(&plugins).iter().any(|source| source.name == name) {
        return Err(Error::Usage(format!("this app has a plugin called `{name}` already; choose another name")));
    }
    if language == Language::Python && build::is_python_test(name) {
        return Err(Error::Usage(format!("{name}.py would be taken for a test, and not built; choose another name")));
    }
    kit::unpack(language.sdk(), &app.join(".terret"))?;
    let template = |file: &str| {
        let text = terret_assets::text(&format!("sdk/{}/templates/{file}", language.sdk()));
        text.unwrap_or_default().replace("plugin_name", &name.replace('-', "_").to_lowercase())
    };
    let mut source = component.with_extension(language.extension());
    match language {
        Language::Rust => {
            create(&folder.join("Cargo.toml"), &template("manifest.toml"))?;
            source = folder.join("src/lib.rs");
        }
        Language::JavaScript | Language::TypeScript => drop(create(&plugins.join("package.json"), JS_PACKAGE)?),
        Language::Python => {}
    }
    create(&source, &template(&format!("{}.{}", if is_policy { "policy" } else { "tool" }, language.extension())))?;
    create(&Manifest::file_beside(&component), &include_str!("templates/manifest.toml").replace("plugin_name", name))?;
    if is_policy {
        policy_file(app, name, &toml::Table::new())?;
    }
    Ok(source)
}

fn policy_path(app: &Path, plugin: &str) -> PathBuf {
    app.join(".terret/custom").join(format!("{plugin}.md"))
}

/// Writes the file that puts a policy component to work, unless it is there.
pub(crate) fn policy_file(app: &Path, plugin: &str, config: &toml::Table) -> Result<Option<PathBuf>> {
    // JSON is YAML, and on one line it cannot end the front matter.
    let config = serde_json::to_string(config).unwrap_or_default();
    let path = policy_path(app, plugin);
    Ok(create(&path, &format!("---\nname: {plugin:?}\nplugin: {plugin:?}\nconfig: {config}\n---\n"))?.then_some(path))
}

/// The file holds its user's settings, so it is set aside and not deleted.
pub(crate) fn retire_policy_file(app: &Path, plugin: &str) -> Result<()> {
    let path = policy_path(app, plugin);
    let names_plugin =
        |line: &str| line.strip_prefix("plugin:").is_some_and(|name| name.trim().trim_matches(['"', '\'']) == plugin);
    if disk::read_text(&path)?.is_some_and(|text| text.lines().any(names_plugin)) {
        std::fs::rename(&path, app.join(format!(".terret/{plugin}.md.removed")))
            .map_err(|error| disk::fault(&path, error))?;
    }
    Ok(())
}

fn create(path: &Path, content: &str) -> Result<bool> {
    if path.exists() { Ok(false) } else { disk::write(path, content).map(|()| true) }
}
