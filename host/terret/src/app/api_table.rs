//! An `[openapi.NAME]` table, and the settings that it comes to.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use terret_core::placeholders;
use terret_openapi::{Credentials, Location, Settings, parse_base_url};

use super::environment::Environment;
use super::values::{Globs, TimeLimit};

const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ApiTable {
    /// The file or URL of an OpenAPI 3 or Swagger 2.0 description.
    spec: String,
    /// What each operation's path follows. It is required with `headers`, `query`, or a `spec` that is a URL.
    base_url: Option<String>,
    /// Sent with every request. A value may hold `${VARIABLE}`.
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// Added to the query of every request. A value may hold `${VARIABLE}`.
    #[serde(default)]
    query: BTreeMap<String, String>,
    /// For a whole call. The default is "60s".
    timeout: Option<TimeLimit>,
    /// Put before each tool's name, in place of the table's name. "" gives none.
    pub(super) prefix: Option<String>,
    /// Names or globs that choose operations. By default, all.
    #[serde(default)]
    pub(super) tools: Globs,
    /// Operations to leave out, whatever `tools` says.
    #[serde(default)]
    pub(super) exclude: Globs,
}

impl ApiTable {
    /// A `spec` that begins with a variable is an address, so that every file is known before any variable is read.
    fn is_fetched(&self) -> bool {
        ["http://", "https://", "${"].iter().any(|start| self.spec.to_lowercase().starts_with(start))
    }

    pub(super) fn file(&self) -> Option<&Path> {
        (!self.is_fetched()).then(|| Path::new(&self.spec))
    }

    /// A description must not choose where credentials go, and one from the network must not choose where calls go.
    pub(super) fn fault(&self) -> Option<String> {
        let has_credentials = !self.headers.is_empty() || !self.query.is_empty();
        let cause = match self.base_url {
            None if has_credentials => "it has `headers` or `query`",
            None if self.is_fetched() => "its `spec` is a URL",
            _ => return None,
        };
        Some(format!("needs a `base_url`, since {cause}\n  add to it:\n    base_url = \"https://api.example.com\""))
    }

    pub(super) fn settings(&self, name: &str, root: &Path, environment: &Environment) -> Result<Settings, String> {
        let expand = |text: &str| environment.expand(text);
        let description = match self.file() {
            Some(file) => Location::File(root.join(file)),
            None => {
                Location::Url(expand(&self.spec)?.parse().map_err(|error| format!("its `spec` is no URL: {error}"))?)
            }
        };
        // A replay calls nothing, so it needs neither the address nor the credentials.
        let is_called = environment.replayed().is_none();
        let base_url = self.base_url.as_deref().filter(|_| is_called).map(expand).transpose()?;
        let base_url = base_url.map(|text| parse_base_url(&text)).transpose();
        Ok(Settings {
            name: name.into(),
            description,
            base_url: base_url.map_err(|why| format!("its `base_url` {why}"))?,
            credentials: if is_called {
                self.credentials(environment)?
            } else {
                Credentials::new([].into(), [].into(), [].into())?
            },
            timeout: self.timeout.map_or(TIMEOUT, |limit| limit.0),
            cache: terret_sandbox::cache_folder(),
        })
    }

    fn credentials(&self, environment: &Environment) -> Result<Credentials, String> {
        let mut variables = BTreeMap::new();
        let mut get = |name: &str| {
            let value = environment.get(name)?;
            variables.insert(name.to_owned(), value.clone());
            Some(value)
        };
        let mut expand = |table: &BTreeMap<String, String>| -> Result<BTreeMap<_, _>, String> {
            let entries = table.iter().map(|(key, text)| {
                placeholders::expand(text, &mut get, placeholders::required).map(|text| (key.clone(), text))
            });
            entries.collect()
        };
        let headers = expand(&self.headers)?;
        let query = expand(&self.query)?;
        environment.hide(variables.values());
        Credentials::new(headers, query, variables)
    }
}
