//! The model behind an agent.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use terret_core::model::{ChatModel, ModelError, ModelRequest, OnDelta, Reply};
use terret_models::{ModelSettings, Recorder, Replayer};

use crate::app::environment::Environment;
use crate::{Error, ErrorKind};

/// A chat model, or a recording of one.
#[derive(Clone)]
pub struct Model {
    pub(crate) chat: Arc<dyn ChatModel>,
    pub(crate) context_window: Option<std::num::NonZeroUsize>,
}

impl Model {
    /// The model that `LLM_PROVIDER`, `LLM_MODEL` and the provider's own variables describe.
    pub fn from_env() -> Result<Self, Error> {
        Self::connect(&ModelSettings::default(), &Environment::default())
    }

    /// Replies from a recording. Tools and policies still really run.
    pub fn replay(recording: impl AsRef<Path>) -> Result<Self, Error> {
        let replayer = Replayer::open(recording.as_ref()).map_err(|error| Error::new(ErrorKind::Usage, error))?;
        Ok(Self { chat: Arc::new(replayer), context_window: None })
    }

    /// The same model, with the replies of one run written to a recording.
    pub fn record(self, recording: impl AsRef<Path>) -> Result<Self, Error> {
        let recorder =
            Recorder::new(self.chat, recording.as_ref()).map_err(|error| Error::new(ErrorKind::Usage, error))?;
        Ok(Self { chat: Arc::new(recorder), ..self })
    }

    pub(crate) fn connect(settings: &ModelSettings, environment: &Environment) -> Result<Self, Error> {
        let (chat, context_window) =
            terret_models::connect(settings, &|name| environment.get(name)).map_err(Error::app)?;
        Ok(Self { chat, context_window })
    }
}

/// Stands in where none is configured, since much of what an agent does needs none.
pub(crate) struct NoModel(pub(crate) Error);

#[async_trait]
impl ChatModel for NoModel {
    async fn reply(&self, _: &ModelRequest, _: OnDelta<'_>) -> Result<Reply, ModelError> {
        Err(ModelError::Failed(self.0.to_string()))
    }
}
