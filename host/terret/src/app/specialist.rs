//! A specialist's table in `agent.toml`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use terret_models::{ModelSettings, NameOrTable};
use terret_remote::a2a::A2aAgent;

use super::environment::Environment;
use super::values::{Globs, TimeLimit};
use crate::{Mode, Model};

const REMOTE_TIMEOUT: Duration = Duration::from_secs(300);

/// An agent that another can delegate to. Its caller sees only its name and description.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Specialist {
    /// What its caller reads to choose it.
    pub(crate) description: String,
    /// What it is told. Give one of this, `instructions_file`, `app` and `a2a`.
    pub(crate) instructions: Option<String>,
    /// A file that holds its instructions.
    pub(crate) instructions_file: Option<PathBuf>,
    /// Names or globs among the app's tools. By default it has none.
    pub(crate) tools: Vec<String>,
    /// Names or globs among the app's skills, or a folder of its own.
    pub(crate) skills: Option<SkillChoice>,
    /// A folder of policies that bind it alone.
    pub(crate) policies: Option<PathBuf>,
    /// By default, its caller's.
    pub(crate) mode: Option<Mode>,
    /// A model's name, or a table like [model]. By default, its caller's.
    #[schemars(with = "Option<NameOrTable>")]
    pub(crate) model: Option<ModelChoice>,
    /// The folder of another app, which brings its own tools, skills and policies.
    pub(crate) app: Option<PathBuf>,
    /// The address of an agent that is reached over A2A.
    pub(crate) a2a: Option<String>,
    /// The bearer token for that agent. Write it as `${VARIABLE}`.
    token: Option<String>,
    /// Sent with every request to that agent.
    headers: BTreeMap<String, String>,
    /// For one task of that agent. The default is "5m".
    timeout: Option<TimeLimit>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a list of the names of the app's skills, or a folder")]
pub(crate) enum SkillChoice {
    Named(Vec<String>),
    Folder(PathBuf),
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) enum ModelChoice {
    Described(Box<ModelSettings>),
    Given(Model),
}

impl TryFrom<toml::Value> for ModelChoice {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let settings = match value {
            toml::Value::String(name) => ModelSettings::named(name),
            table => table.try_into().map_err(|error: toml::de::Error| error.message().to_owned())?,
        };
        Ok(Self::Described(settings.into()))
    }
}

impl Specialist {
    /// One that is described here. It has no tools and no skills until it is given some.
    pub fn new(description: impl Into<String>, instructions: impl Into<String>) -> Self {
        Self { description: description.into(), instructions: Some(instructions.into()), ..Self::default() }
    }

    /// The app in a folder, with its own tools, skills and policies.
    pub fn app(folder: impl Into<PathBuf>) -> Self {
        Self { app: Some(folder.into()), ..Self::default() }
    }

    /// An agent that is reached over A2A.
    pub fn a2a(url: impl Into<String>) -> Self {
        Self { a2a: Some(url.into()), ..Self::default() }
    }

    /// What its caller reads to choose it, in place of the app's or the card's own words.
    pub fn description(self, text: impl Into<String>) -> Self {
        Self { description: text.into(), ..self }
    }

    /// Globs that choose among the app's tools.
    pub fn tools(self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { tools: globs.into_iter().map(Into::into).collect(), ..self }
    }

    /// Globs that choose among the app's skills.
    pub fn skills(self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { skills: Some(SkillChoice::Named(globs.into_iter().map(Into::into).collect())), ..self }
    }

    /// A folder of policies that bind it alone.
    pub fn policies(self, folder: impl Into<PathBuf>) -> Self {
        Self { policies: Some(folder.into()), ..self }
    }

    /// Its mode, in place of its caller's.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode: Some(mode), ..self }
    }

    /// Its model, in place of its caller's.
    pub fn model(self, model: Model) -> Self {
        Self { model: Some(ModelChoice::Given(model)), ..self }
    }

    /// The bearer token for an agent that is reached over A2A.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// The files and folders that it names, but for another app's.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let skills = if let Some(SkillChoice::Folder(folder)) = &self.skills { Some(folder) } else { None };
        self.instructions_file.iter().chain(&self.policies).chain(skills)
    }

    /// Why the table makes no sense, if it does not.
    pub(crate) fn fault(&self, name: &str) -> Option<&'static str> {
        let kinds =
            [self.instructions.is_some(), self.instructions_file.is_some(), self.app.is_some(), self.a2a.is_some()];
        let is_inline = kinds[0] || kinds[1];
        let is_name = (1..=50).contains(&name.len())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
        [
            (!is_name, "needs a name of at most 50 letters, digits, `_` and `-`"),
            (
                kinds.iter().filter(|is_so| **is_so).count() != 1,
                "needs exactly one of `instructions`, `instructions_file`, `app` and `a2a`",
            ),
            (
                is_inline && self.description.trim().is_empty(),
                "needs a `description`, which is all that its supervisor knows of it",
            ),
            (
                !is_inline && (!self.tools.is_empty() || self.skills.is_some() || self.policies.is_some()),
                "brings its own `tools`, `skills` and `policies`; remove those keys",
            ),
            (
                self.a2a.is_some() && (self.mode.is_some() || self.model.is_some()),
                "runs elsewhere, so it takes no `mode` or `model`",
            ),
            (
                self.a2a.is_none() && (self.token.is_some() || !self.headers.is_empty() || self.timeout.is_some()),
                "has `token`, `headers` or `timeout`, which go only with `a2a`",
            ),
        ]
        .into_iter()
        .find_map(|(is_so, fault)| is_so.then_some(fault))
    }

    pub(crate) fn globs(patterns: &[String]) -> Result<Globs, String> {
        Globs::try_from(patterns.to_vec()).map_err(|error| error.to_string())
    }

    pub(crate) fn remote(&self, name: &str, url: &str, environment: &Environment) -> Result<A2aAgent, String> {
        let bearer = self.token.iter().map(|token| ("authorization".to_owned(), format!("Bearer {token}")));
        let headers =
            self.headers.clone().into_iter().chain(bearer).map(|(name, value)| Ok((name, environment.expand(&value)?)));
        let headers: Vec<(String, String)> = headers.collect::<Result<_, String>>()?;
        let credentials = headers.iter().filter(|(name, _)| terret_net::sounds_secret(name));
        environment
            .hide(&Vec::from_iter(credentials.filter_map(|(_, value)| Some(value.rsplit(' ').next()?.to_owned()))));
        let timeout = self.timeout.map_or(REMOTE_TIMEOUT, |limit| limit.0);
        A2aAgent::new(name, &environment.expand(url)?, headers.into_iter().collect(), timeout)
    }
}
