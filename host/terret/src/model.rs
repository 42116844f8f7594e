//! The model behind an agent.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use terret_core::model::{ChatModel, ModelError, ModelRequest, OnDelta, Reply};
use terret_models::{Candidate, Connected, ModelSettings, Recorder, Replayer, Tape};

use crate::app::environment::Environment;
use crate::{Error, ErrorKind};

/// A chat model, or a recording of one.
#[derive(Clone)]
pub struct Model {
    pub(crate) chat: Arc<dyn ChatModel>,
    pub(crate) context_window: Option<std::num::NonZeroUsize>,
    /// The providers' models behind it. A recording has none.
    pub(crate) candidates: Vec<Candidate>,
    /// It answers for the specialists that have a model of their own too.
    serves_team: bool,
    /// The recording that it writes, or answers from.
    pub(crate) tape: Option<Arc<Tape>>,
}

impl Model {
    /// The model that `LLM_PROVIDER`, `LLM_MODEL` and the provider's own variables describe.
    pub fn from_env() -> Result<Self, Error> {
        Self::connect(&ModelSettings::default(), &Environment::default())
    }

    /// Replies from a recording.
    ///
    /// Given to [`AgentBuilder::model`](crate::AgentBuilder::model), it also replays what came from outside, and
    /// building fails if the recording is stale. Otherwise every tool really runs.
    pub fn replay(recording: impl AsRef<Path>) -> Result<Self, Error> {
        Tape::open(recording.as_ref()).map(Self::playing).map_err(|error| Error::new(ErrorKind::Usage, error))
    }

    /// The same model, with the replies of one run written to a recording.
    ///
    /// Given to [`AgentBuilder::model`](crate::AgentBuilder::model), it also records what comes from outside.
    pub fn record(self, recording: impl AsRef<Path>) -> Result<Self, Error> {
        let tape = Tape::create(recording.as_ref()).map_err(|error| Error::new(ErrorKind::Usage, error))?;
        Ok(self.recording_on(tape))
    }

    pub(crate) fn playing(tape: Arc<Tape>) -> Self {
        Self { serves_team: true, tape: Some(tape.clone()), ..Self::plain(Arc::new(Replayer::new(tape))) }
    }

    pub(crate) fn recording_on(self, tape: Arc<Tape>) -> Self {
        Self { chat: Arc::new(Recorder { model: self.chat, tape: tape.clone() }), tape: Some(tape), ..self }
    }

    pub(crate) fn plain(chat: Arc<dyn ChatModel>) -> Self {
        Self { chat, context_window: None, candidates: Vec::new(), serves_team: false, tape: None }
    }

    pub(crate) fn connect(settings: &ModelSettings, environment: &Environment) -> Result<Self, Error> {
        terret_models::connect(settings, &|name| environment.get(name)).map(Self::of).map_err(Error::app)
    }

    pub(crate) fn connect_own(
        own: &ModelSettings,
        callers: &ModelSettings,
        env: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, Error> {
        terret_models::connect_own(own, callers, env).map(Self::of).map_err(Error::app)
    }

    fn of(Connected { chat, context_window, candidates }: Connected) -> Self {
        Self { context_window, candidates, ..Self::plain(chat) }
    }

    /// Stands in where none is configured, since much of what an agent does needs none.
    pub(crate) fn lacking(error: Error) -> Self {
        Self::plain(Arc::new(NoModel(error)))
    }

    /// The same model, but for the specialists that have their own.
    pub(crate) fn leading(self, specialists: &Arc<BTreeMap<String, Model>>) -> Self {
        if self.serves_team || specialists.is_empty() {
            return self;
        }
        Self { chat: Arc::new(Team { usual: self.chat, specialists: specialists.clone() }), serves_team: true, ..self }
    }
}

struct Team {
    usual: Arc<dyn ChatModel>,
    specialists: Arc<BTreeMap<String, Model>>,
}

#[async_trait]
impl ChatModel for Team {
    async fn reply(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, ModelError> {
        // A request's agent is such as `scout#2/maps`, which has its caller's model unless it has its own.
        let names: Vec<_> = request.agent.split('/').filter_map(|part| part.split('#').next()).collect();
        let own = (1..=names.len()).rev().find_map(|length| self.specialists.get(&names[..length].join("/")));
        own.map_or(&self.usual, |model| &model.chat).reply(request, on_delta).await
    }
}

struct NoModel(Error);

#[async_trait]
impl ChatModel for NoModel {
    async fn reply(&self, _: &ModelRequest, _: OnDelta<'_>) -> Result<Reply, ModelError> {
        Err(ModelError::Failed(self.0.to_string()))
    }
}
