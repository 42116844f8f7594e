//! `wasi:config`, from which components that were built for other hosts read their settings.

use std::collections::BTreeMap;

use terret_core::json::to_text;
use wasmtime::component::{ComponentType, Linker, Lower};

use crate::Grants;

/// The drafts have the same functions, but no draft's version stands for another's.
const NAMES: [&str; 3] =
    ["wasi:config/store@0.2.0-rc.1", "wasi:config/store@0.2.0-draft", "wasi:config/runtime@0.2.0-draft"];

#[derive(Default)]
pub(super) struct Config(BTreeMap<String, String>);

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "the interface has these errors, and reading a map has none")]
enum ConfigError {
    #[component(name = "upstream")]
    Upstream(String),
    #[component(name = "io")]
    Io(String),
}

pub(super) fn link<T: 'static>(linker: &mut Linker<T>, own: fn(&T) -> &Config) -> wasmtime::Result<()> {
    for name in NAMES {
        let mut interface = linker.instance(name)?;
        interface.func_wrap("get", move |store, (key,): (String,)| {
            Ok((Ok::<_, ConfigError>(own(store.data()).0.get(&key).cloned()),))
        })?;
        interface.func_wrap("get-all", move |store, (): ()| {
            Ok((Ok::<_, ConfigError>(Vec::from_iter(own(store.data()).0.clone())),))
        })?;
    }
    Ok(())
}

impl Config {
    /// The plugin's variables, with placeholders for secrets, and its `config`. A setting that is not text is its JSON.
    pub(super) fn of(grants: &Grants) -> Self {
        let settings = grants.config.as_object().into_iter().flatten();
        let settings = settings.map(|(key, value)| (key.clone(), to_text(value)));
        Self(grants.environment().into_iter().chain(settings).collect())
    }
}
