//! What is asked of an agent, and a run in progress.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use terret_agent::Task;
use terret_core::file::Attachment;
use terret_core::limits::ATTACHMENT_BYTES;
use terret_core::model::ChatModel;
use terret_core::people::Person;
use terret_runtime::{Controls, RunError};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::app::files;
use crate::{Error, ErrorKind, Event, Mode, Outcome, error};

/// What a run is to do. Any string is one.
pub struct Request(pub(crate) terret_agent::Request);

impl Request {
    /// A user's request, in a new thread.
    pub fn new(text: impl Into<String>) -> Self {
        Self::of(Task::Answer(text.into()))
    }

    /// One call through the gate, with no model. The outcome's answer is the envelope.
    pub fn call(tool: impl Into<String>, arguments: &Value) -> Self {
        Self::of(Task::Call { tool: tool.into(), arguments: terret_core::json::to_text(arguments) })
    }

    /// Continues this thread, or begins it.
    #[must_use]
    pub fn thread(mut self, id: impl Into<String>) -> Self {
        self.0.thread = Some(id.into());
        self
    }

    /// Who is asking. Users share no threads.
    #[must_use]
    pub fn user(mut self, name: impl Into<String>) -> Self {
        self.0.user.name = name.into();
        self
    }

    /// Gives the user a role for this run, beside those that the app gives them.
    #[must_use]
    pub fn role(mut self, role: impl Into<String>) -> Self {
        self.0.user.roles.push(role.into());
        self
    }

    /// Runs in this mode, in place of the agent's own.
    #[must_use]
    pub fn mode(mut self, mode: Mode) -> Self {
        self.0.mode = Some(mode);
        self
    }

    /// Gives the thread a variable. The model sees a preview, and scripts see all of it.
    #[must_use]
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.0.variables.insert(name.into(), value.into());
        self
    }

    /// Tells this run's tools and policies something, as `metadata` in their context. The model never sees it.
    #[must_use]
    pub fn metadata(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.0.metadata.insert(key.into(), value.into());
        self
    }

    /// Has the answer fit this JSON Schema, in place of the app's.
    #[must_use]
    pub fn output_schema(mut self, schema: Value) -> Self {
        self.0.output_schema = Some(schema);
        self
    }

    /// The same, with the schema in a file.
    #[doc(hidden)]
    pub fn output_schema_from_file(self, file: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(self.output_schema(files::read_schema(file.as_ref())?))
    }

    /// Has the answer fit a type, which [`Outcome::parse`] then gives.
    #[must_use]
    pub fn output<T: schemars::JsonSchema>(self) -> Self {
        self.output_schema(schemars::schema_for!(T).into())
    }

    /// Gives the thread a file as a variable: its value if it is `*.json`, and otherwise its text.
    pub fn variable_from_file(self, name: impl Into<String>, file: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(self.variable(name, files::read_value(file.as_ref())?))
    }

    /// Attaches a file. An image goes to the model, and a document becomes a variable that is named after the file.
    #[must_use]
    pub fn attach(mut self, name: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        self.0.attachments.push(Attachment { name: name.into(), media_type: None, content: content.into() });
        self
    }

    /// The same, for a file on disk.
    pub fn attach_file(self, file: impl AsRef<Path>) -> Result<Self, Error> {
        let file = file.as_ref();
        let attached: usize = self.0.attachments.iter().map(|attachment| attachment.content.len()).sum();
        if file.metadata().is_ok_and(|metadata| attached as u64 + metadata.len() > ATTACHMENT_BYTES as u64) {
            return Err(error::from_run(RunError::TooMuchAttached));
        }
        let content = files::read_at_most(file, ATTACHMENT_BYTES)?;
        Ok(self.attach(file.file_name().unwrap_or_default().to_string_lossy(), content))
    }

    fn of(task: Task) -> Self {
        Self(terret_agent::Request::new(task, Person::named(terret_core::store::LOCAL_USER)))
    }
}

impl<T: Into<String>> From<T> for Request {
    fn from(text: T) -> Self {
        Self::new(text)
    }
}

/// A run in progress. It goes on if this is dropped.
pub struct Run {
    events: mpsc::UnboundedReceiver<Event>,
    cancel: CancellationToken,
    task: JoinHandle<Result<Outcome, Error>>,
}

impl Run {
    pub(crate) fn spawn<F>(model: Result<Arc<dyn ChatModel>, Error>, drive: impl FnOnce(Controls) -> F) -> Self
    where
        F: Future<Output = Result<Outcome, RunError>> + Send + 'static,
    {
        let (sender, events) = mpsc::unbounded_channel();
        let cancel = CancellationToken::new();
        let observer = Arc::new(move |event| drop(sender.send(event)));
        let run = model.map(|model| drive(Controls { model, observer, cancel: cancel.clone() }));
        Self { events, cancel, task: tokio::spawn(async { run?.await.map_err(error::from_run) }.in_current_span()) }
    }

    /// The next event, or `None` once the run has ended or paused. Reading slowly does not slow the run.
    pub async fn next_event(&mut self) -> Option<Event> {
        self.events.recv().await
    }

    /// Ends the run soon, as `cancelled`.
    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    /// Waits for the run to end or pause.
    pub async fn outcome(self) -> Result<Outcome, Error> {
        drop(self.events);
        self.task
            .await
            .unwrap_or_else(|error| Err(Error::new(ErrorKind::Store, format!("the run was interrupted: {error}"))))
    }
}
