//! Wires the parts together: from an app's folder, or from code, to an [`Agent`].

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use terret_agent::{Settings, Stubs, Tool};
use terret_core::tool::ToolSource;
use terret_models::Tape;
use terret_remote::mcp::Server;
use terret_runtime::Harness;

use crate::app::assemble::{Assembled, Assembler};
use crate::app::config::{DocumentsTable, MemoryTable};
use crate::app::definition::Definition;
use crate::app::location::Location;
use crate::app::{notify, recorded, triggers, untrusted};
use crate::native::NativeTool;
use crate::progress::OnProgress;
use crate::{Agent, Error, Failure, Grants, History, Mode, Model, Progress, Specialist, ToolSpec};

/// Describes an [`Agent`].
#[must_use]
pub struct AgentBuilder {
    app: Definition,
    model: Option<Model>,
    native_tools: Vec<Tool>,
    /// `None` for one that is deleted with the agent.
    store: Option<Result<Location, Error>>,
    /// A store that is open already, which takes the place of that.
    history: Option<History>,
    /// MCP servers that are connected already.
    servers: Vec<Arc<Server>>,
    /// A recording that its own model, and those of its specialists, write to.
    recording: Option<Arc<Tape>>,
    stubs: Option<Arc<dyn Stubs>>,
    on_progress: OnProgress,
}

impl Agent {
    /// Begins an agent that is described in code.
    pub fn builder() -> AgentBuilder {
        AgentBuilder::new()
    }

    /// Loads the app in a folder.
    pub async fn load(app: impl AsRef<Path>) -> Result<Self, Error> {
        AgentBuilder::from_app(app)?.build().await
    }
}

impl AgentBuilder {
    fn new() -> Self {
        Self {
            app: Definition::in_code(),
            model: None,
            native_tools: Vec::new(),
            store: None,
            history: None,
            servers: Vec::new(),
            recording: None,
            stubs: None,
            on_progress: Arc::new(drop),
        }
    }

    /// Begins from the app in a folder: its `agent.toml`, `.env`, plugins and store.
    pub fn from_app(app: impl AsRef<Path>) -> Result<Self, Error> {
        let app = Definition::read(app.as_ref())?;
        Ok(Self { store: Some(app.layout.store(&app.environment)), app, ..Self::new() })
    }

    /// What the agent is told.
    pub fn instructions(mut self, text: impl Into<String>) -> Self {
        self.app.config.instructions = Some(text.into());
        self
    }

    /// The mode of runs that do not choose their own.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.app.config.mode = mode;
        self
    }

    /// Offers the model `ask_user`, with which it can put a question and wait for the answer.
    pub fn ask_user(mut self, is_offered: bool) -> Self {
        self.app.config.ask_user = is_offered;
        self
    }

    /// The model to ask. By default, the one that the app and the environment describe.
    pub fn model(mut self, model: Model) -> Self {
        self.model = Some(model);
        self
    }

    /// Loads every component and Python source in a folder.
    pub fn plugins(mut self, folder: impl Into<PathBuf>) -> Self {
        self.app.layout.plugin_folders.push(folder.into());
        self
    }

    /// Loads a folder of policies, laid out as `.terret/` and `.cuga/` are.
    pub fn policies(mut self, folder: impl Into<PathBuf>) -> Self {
        self.app.layout.policy_folders.push(folder.into());
        self
    }

    /// Loads the Agent Skills in a folder.
    pub fn skills(mut self, folder: impl Into<PathBuf>) -> Self {
        self.app.layout.skill_folders.push(folder.into());
        self
    }

    /// Lets the agent search a folder of documents, and cite them. The model is told the name and the description.
    pub fn documents(
        mut self,
        name: impl Into<String>,
        folder: impl Into<PathBuf>,
        description: impl Into<String>,
    ) -> Self {
        let table = DocumentsTable { folder: folder.into(), description: description.into() };
        self.app.config.documents.insert(name.into(), table);
        self
    }

    /// Lets the agent remember facts about each user, from one thread to the next.
    pub fn memory(mut self, is_on: bool) -> Self {
        self.app.config.memory = is_on.then_some(MemoryTable {});
        self
    }

    /// Says that outsiders can write what these tools return, as `tools` in `[untrusted]` does. They are names or globs.
    pub fn untrusted(mut self, tools: impl IntoIterator<Item: Into<String>>) -> Self {
        self.app.config.untrusted.get_or_insert_default().tools.extend(tools.into_iter().map(Into::into));
        self
    }

    /// Adds a specialist, which the agent calls as `delegate_to_<name>`.
    pub fn specialist(mut self, name: impl Into<String>, specialist: Specialist) -> Self {
        self.app.config.agents.insert(name.into(), specialist);
        self
    }

    /// Gives a plugin powers, as its table in `agent.toml` would.
    pub fn grant(mut self, plugin: impl Into<String>, grants: Grants) -> Self {
        self.app.config.plugins.insert(plugin.into(), grants);
        self
    }

    /// Adds a closure as a tool. It is behind the gate and its panics are caught, but it is not
    /// sandboxed and has no deadline.
    pub fn tool<A, T, F>(mut self, spec: ToolSpec, function: impl Fn(A) -> F + Send + Sync + 'static) -> Self
    where
        A: DeserializeOwned,
        T: Serialize,
        F: Future<Output = Result<T, Failure>> + Send + 'static,
    {
        let source: Arc<dyn ToolSource> = Arc::new(NativeTool::new(spec, function));
        self.native_tools.extend(Tool::all_of(&source, str::to_owned));
        self
    }

    /// What plugins, traces and a shared store know the agent by.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.app.config.name = Some(name.into());
        self
    }

    /// Keeps runs in this SQLite file, or at this `postgres://` URL, which needs a [`name`](Self::name). An agent
    /// that is described in code otherwise has a temporary store.
    pub fn store(mut self, location: impl AsRef<Path>) -> Self {
        self.store = Some(Location::parse(location.as_ref(), Path::new("")));
        self
    }

    /// Keeps runs only while the agent lives, and leaves the app's own store alone.
    pub fn temporary_store(mut self) -> Self {
        self.store = None;
        self
    }

    /// Hears of slow work, such as a first compile.
    pub fn on_progress(mut self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.on_progress = Arc::new(listener);
        self
    }

    pub(crate) fn most_steps(mut self, steps: NonZeroU64) -> Self {
        self.app.config.limits.steps = Some(steps);
        self
    }

    pub(crate) fn history(mut self, history: History) -> Self {
        self.history = Some(history);
        self
    }

    pub(crate) fn record_on(mut self, tape: Arc<Tape>) -> Self {
        self.recording = Some(tape);
        self
    }

    pub(crate) fn stubs(mut self, stubs: Arc<dyn Stubs>) -> Self {
        self.stubs = Some(stubs);
        self
    }

    pub(crate) fn servers(mut self, servers: &[Arc<Server>]) -> Self {
        self.servers = servers.to_vec();
        self
    }

    /// The files beyond the usual ones that the app is read from.
    pub(crate) fn named_files(self) -> Vec<PathBuf> {
        self.app.named_files()
    }

    /// Loads everything, and reports every problem that it finds. It calls no model.
    pub async fn build(self) -> Result<Agent, Error> {
        let Self { mut app, model, native_tools, store, history, servers, recording, stubs, on_progress } = self;
        let store = store.transpose()?;
        app.read_team(&[])?;
        let tape = recording.clone().or_else(|| model.as_ref()?.tape.clone()).filter(|tape| tape.covers_outside());
        tape.iter().for_each(|tape| recorded::attach(&mut app, tape, ""));
        let auth = app.config.auth.read()?;
        let model = model.map_or_else(|| Model::connect(&app.config.model, &app.environment), Ok);
        let window = model.as_ref().ok().and_then(|model| model.context_window);
        app.config.model.context_window = window.or(app.config.model.context_window);
        let settings = Settings { guard: untrusted::guard(&app)?, stubs, ..app.config.settings() };
        let mut assembler = Assembler::new(&app, store.as_ref().and_then(Location::file), on_progress)?;
        assembler.servers.earlier = servers;
        let Assembled { parts, matcher, plugins, skills, .. } = assembler.app(&app, "", settings, native_tools).await?;
        let Assembler { mut findings, models, stateful, servers, reader, libraries, policy_files, .. } = assembler;
        let triggers = triggers::load(&app, &mut findings);
        let notifier = notify::load(&app, &triggers, &mut findings);
        let agent = terret_agent::Agent::new(parts);
        findings.fatal.extend(triggers::clash(&triggers, &agent));
        untrusted::check(&app, &agent, &mut findings);
        if app.config.settings().limits.cost.is_some() {
            findings.fatal.extend(missing_prices(model.iter().chain(models.values())));
        }
        if !findings.fatal.is_empty() {
            return Err(Error::bad_app([findings.fatal, findings.others].concat()));
        }
        if let Some(tape) = &tape {
            tape.take_fingerprint(recorded::fingerprint::of(&app, &agent, &policy_files)).map_err(Error::app)?;
        }
        let models = Arc::new(models);
        let model = model
            .map(|model| recording.into_iter().fold(model, |model, tape| model.leading(&models).recording_on(tape)));
        let history = match (history, &store) {
            (Some(history), _) => history,
            (None, Some(location)) => {
                app.layout.prepare_store(location);
                History::of(location.open(app.config.name.as_deref()).await?)
            }
            (None, None) => History::temporary()?,
        };
        let harness = Arc::new(Harness::new(agent, history.runs.store().clone(), reader));
        findings.notes.extend(crate::app::auth::empty_roles(&auth, harness.agent()));
        Ok(Agent {
            auth: auth.into(),
            about: crate::about::describe(&app.config, harness.agent(), &plugins, &skills, &findings.others).into(),
            stateful: stateful.into(),
            page: app.layout.root.join("ui"),
            libraries: libraries.into(),
            triggers: triggers.into(),
            notifier: notifier.into(),
            harness,
            matcher,
            history,
            model,
            specialists_models: models,
            servers: servers.connected.into(),
            problems: findings.others.into(),
            notes: findings.notes.into(),
            sources: findings.sources.into(),
        })
    }
}

/// A model with no price would spend past the limit unseen.
fn missing_prices<'a>(models: impl Iterator<Item = &'a Model>) -> impl Iterator<Item = crate::Problem> {
    let unpriced = models.flat_map(|model| &model.candidates).filter(|candidate| !candidate.has_price);
    let names = std::collections::BTreeSet::from_iter(unpriced.map(|candidate| &candidate.name));
    names.into_iter().map(|name| {
        crate::Problem::error(format!(
            "agent.toml limits `cost`, but the model `{name}` has no price\n  \
             describe it in a table that has the price of a million tokens:\n    \
             price = {{ input = 3.0, output = 15.0 }}"
        ))
    })
}
