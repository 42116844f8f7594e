//! An agent that is ready to run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use terret_agent::{Task, Tool};
use terret_core::about::About;
use terret_core::ids::RunId;
use terret_core::model::ChatModel;
use terret_core::people::{Auth, Person};
use terret_policy::Matcher;
use terret_runtime::{Controls, Harness, Notifier, Triggers};

use crate::{Decision, Error, History, Model, Outcome, Problem, Request, Run, RunSummary, Source, ToolSpec};

/// Instructions, tools, a model and a store. Clones are cheap, and share them.
#[derive(Clone)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the server reads `about`, `stateful` and `page`"))]
pub struct Agent {
    pub(crate) harness: Arc<Harness>,
    pub(crate) about: Arc<About>,
    pub(crate) auth: Arc<Auth>,
    pub(crate) stateful: Arc<BTreeSet<String>>,
    pub(crate) page: PathBuf,
    pub(crate) triggers: Arc<Triggers>,
    pub(crate) notifier: Arc<Notifier>,
    pub(crate) history: History,
    pub(crate) model: Result<Model, Error>,
    pub(crate) specialists_models: Arc<BTreeMap<String, Model>>,
    /// Its own documents under the empty name, and those of specialists under their paths.
    pub(crate) libraries: Arc<BTreeMap<String, Arc<terret_documents::Library>>>,
    pub(crate) matcher: Arc<Matcher>,
    pub(crate) servers: Arc<[Arc<terret_remote::mcp::Server>]>,
    pub(crate) problems: Arc<[Problem]>,
    /// Doubts, which only `check` gives.
    pub(crate) notes: Arc<[Problem]>,
    pub(crate) sources: Arc<[Source]>,
}

impl Agent {
    /// Runs a request until it ends or pauses. A run that fails is an `Ok` outcome that says so.
    pub async fn run(&self, request: impl Into<Request>) -> Result<Outcome, Error> {
        self.start(request).outcome().await
    }

    /// Starts a run on the current Tokio runtime.
    pub fn start(&self, request: impl Into<Request>) -> Run {
        let harness = self.harness.clone();
        let Request(mut request) = request.into();
        let Person { name, roles, .. } = request.user;
        request.user = self.auth.members.person(name, roles);
        let model = match request.task {
            Task::Answer(_) => self.model().map(|model| model.chat),
            Task::Call { .. } => Ok(self.model_if_any()),
        };
        Run::spawn(model, |controls| async move { harness.start(request, controls).await })
    }

    /// Continues a run that was interrupted or has failed. One that is waiting lists what it waits for again.
    pub fn resume(&self, run: &str) -> Run {
        self.decide(run, [])
    }

    /// Answers what a run is waiting for, and continues it.
    pub fn decide(&self, run: &str, decisions: impl IntoIterator<Item = Decision>) -> Run {
        let harness = self.harness.clone();
        let run = RunId::new(run);
        let decisions = Vec::from_iter(decisions.into_iter().map(|decision| decision.or_by_operator(system_user())));
        Run::spawn(Ok(self.model_if_any()), |controls| async move { harness.resume(&run, &decisions, controls).await })
    }

    /// As [`History::cancel`], but policies also see the calls that this cuts short.
    pub async fn cancel(&self, run: &str) -> Result<Outcome, Error> {
        let controls = Controls::unattended(self.model_if_any());
        self.harness.cancel(&RunId::new(run), controls).await.map_err(crate::error::from_run)
    }

    /// As [`History::erase`], but policies also see the calls that this cuts short.
    pub async fn erase(&self, user: &str) -> Result<u64, Error> {
        let cancel = |run: RunSummary| async move {
            self.harness.cancel(&run.id(), Controls::unattended(self.model_if_any())).await
        };
        self.history.runs.erase(user, cancel).await.map_err(crate::error::from_run)
    }

    /// The app's tools, without the built-in ones.
    pub fn tools(&self) -> impl Iterator<Item = &ToolSpec> {
        self.harness.agent().toolbox().listed().map(Tool::spec)
    }

    /// The name of the plugin, the MCP server or the API that one of those comes from.
    #[doc(hidden)]
    pub fn source_of(&self, tool: &str) -> Option<&str> {
        self.harness.agent().toolbox().listed().find(|each| each.name() == tool).map(Tool::source)
    }

    /// What each plugin, MCP server and API gave it or one of its specialists.
    #[doc(hidden)]
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// Its stored runs.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// Its model, or what to set so that it has one.
    pub fn model(&self) -> Result<Model, Error> {
        self.model.clone().map(|model| model.leading(&self.specialists_models))
    }

    /// The same agent with another model.
    #[must_use]
    pub fn with_model(&self, model: Model) -> Self {
        Self { model: Ok(model), ..self.clone() }
    }

    /// What loading found wrong that does not stop the agent, such as a plugin that was left out.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// Those problems, and the ones that would show only in use. It calls no chat model.
    pub async fn check(&self) -> Vec<Problem> {
        let mut problems = self.check_without_model().await;
        problems.extend(self.model.as_ref().err().map(Problem::warning));
        problems
    }

    pub(crate) async fn check_without_model(&self) -> Vec<Problem> {
        let embedder = self.matcher.prepare().await.err().map(Problem::error);
        let schemas = self.harness.agent().every_tool().into_iter().filter_map(Tool::schema_error).map(Problem::error);
        self.problems.iter().chain(&*self.notes).cloned().chain(schemas).chain(embedder).collect()
    }

    pub(crate) fn model_if_any(&self) -> Arc<dyn ChatModel> {
        self.model.clone().unwrap_or_else(Model::lacking).leading(&self.specialists_models).chat
    }
}

/// A container may run as a user who has a number, and no name.
fn system_user() -> String {
    whoami::username().unwrap_or_else(|_| "system".into())
}
