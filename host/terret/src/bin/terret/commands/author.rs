//! `new`, `plugin new` and `build`: from nothing to a component.

use std::path::Path;

use terret::command::config_schema;
use terret::{Error, ErrorKind};
use terret_core::text::shown_path;
use terret_package::build::{self, Builder};
use terret_package::{examples, scaffold};

use super::packages::from_package;
use crate::arguments::Language;
use crate::console::{self, DIM, inert, styled};
use crate::exit::Exit;

pub fn new_app(folder: &Path) -> Result<Exit, Error> {
    scaffold::app(folder, &config_schema()).map_err(from_package)?;
    console::line(&format!("made {}", folder.join("agent.toml").display()));
    let next = "terret doctor\n  terret plugin new hello --lang python\n  terret run \"Greet the world\"";
    console::progress(&format!("next, in that folder:\n  {next}"));
    Ok(Exit::Done)
}

pub fn copy_example(name: &str, folder: &Path) -> Result<Exit, Error> {
    examples::copy(name, folder, &config_schema()).map_err(from_package)?;
    console::line(&format!("made {}", folder.join("agent.toml").display()));
    if let Some((needs, start)) = examples::needs_and_start(name) {
        console::progress(&format!(
            "it needs {needs}\nits README.md says more. To start it, in that folder:\n  {start}"
        ));
    }
    Ok(Exit::Done)
}

pub fn new_plugin(app: &Path, name: &str, language: Language, is_policy: bool) -> Result<Exit, Error> {
    let language = match language {
        Language::Rust => build::Language::Rust,
        Language::Python => build::Language::Python,
        Language::Js => build::Language::JavaScript,
        Language::Ts => build::Language::TypeScript,
    };
    let source = scaffold::plugin(app, name, language, is_policy).map_err(from_package)?;
    console::line(&format!("made {}", shown_path(&source)));
    console::progress(match language {
        build::Language::Python => "edit it; it runs as it is, and needs `terret build` only for dependencies",
        _ => "edit it, then run: terret build",
    });
    Ok(Exit::Done)
}

/// One that fails does not stop the rest.
pub fn build(app: &Path, names: &[String]) -> Result<Exit, Error> {
    let announce = |line: &str| console::progress(&styled(DIM, line));
    let builder = Builder::new(app, &announce).map_err(from_package)?;
    let mut sources = builder.sources();
    if let Some(unknown) = names.iter().find(|name| sources.iter().all(|source| source.name != **name)) {
        let known: Vec<_> = sources.iter().map(|source| source.name.as_str()).collect();
        let message = format!("plugins/ has no source for `{unknown}`; it has: {}", known.join(", "));
        return Err(Error::new(ErrorKind::Usage, message));
    }
    sources.retain(|source| names.is_empty() || names.contains(&source.name));
    if sources.is_empty() {
        console::progress("there is nothing to build; begin a plugin with `terret plugin new NAME --lang python`");
    }
    let mut exit = Exit::Done;
    for source in sources {
        let component = shown_path(&source.component());
        match builder.build(&source) {
            Ok(true) => console::line(&format!("built {component}")),
            Ok(false) => console::line(&format!("{component} is up to date")),
            Err(error) => {
                console::error(&format!("{} was not built: {error}", inert(&shown_path(&source.path))));
                exit = Exit::Failed;
            }
        }
    }
    Ok(exit)
}
