//! One agent, wired to its tools and its store: where runs start and resume.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::Value;
use terret_core::embed::Embedder;
use terret_core::event::{Event, Outcome, Status};
use terret_core::json;
use terret_core::limits::{DELEGATION_DEPTH, REQUEST_BYTES};
use terret_core::model::ChatModel;
use terret_core::policy::{Policies, Stage};
use terret_core::remote::RemoteAgent;
use terret_core::script::Interpreter;
use terret_core::store::{Append, Blob, Claim, Opening, Store, StoreError, ThreadKey};
use terret_core::text::clip;
use tokio_util::sync::CancellationToken;

use crate::driver::Run;
pub use crate::journal::record::Task;
use crate::journal::record::{Ending, Record};
use crate::journal::{History, Journal, Projection};
use crate::policies::Decision;
use crate::prompts;
use crate::settings::{Mode, Settings};
use crate::state::RunState;
use crate::tools::{Tool, Toolbox, fit_for_python};
use crate::values::{Kept, Room};

/// Receives a run's events in order. It must not block.
pub type Observer = Arc<dyn Fn(Event) + Send + Sync>;

/// An agent that is ready to run.
pub struct Harness {
    pub(crate) settings: Settings,
    pub(crate) toolbox: Toolbox,
    pub(crate) system: Arc<str>,
    pub(crate) specialists: BTreeMap<String, Specialist<Harness>>,
    pub(crate) interpreter: Arc<dyn Interpreter>,
    pub(crate) policies: Policies,
    pub(crate) embedder: Arc<dyn Embedder>,
    history: History,
}

/// What a harness is made of.
pub struct Parts {
    pub settings: Settings,
    pub toolbox: Toolbox,
    pub policies: Policies,
    pub embedder: Arc<dyn Embedder>,
    pub interpreter: Arc<dyn Interpreter>,
    pub specialists: BTreeMap<String, Specialist<Parts>>,
}

/// Whom an agent can delegate to.
pub enum Specialist<T> {
    Local(T),
    Remote(Arc<dyn RemoteAgent>),
}

/// A new run.
pub struct Start {
    /// Its id, where the caller must know that beforehand.
    pub run: Option<String>,
    pub task: Task,
    pub user: String,
    /// Without one, the run begins a new thread.
    pub thread: Option<String>,
    pub mode: Option<Mode>,
    pub variables: BTreeMap<String, Value>,
    /// How many delegations on other hosts led to it.
    pub depth: u32,
}

impl Start {
    /// In a new thread, with the agent's own mode.
    pub fn new(task: Task, user: &str) -> Self {
        Self { run: None, task, user: user.into(), thread: None, mode: None, variables: BTreeMap::new(), depth: 0 }
    }
}

/// What whoever drives a run supplies.
pub struct Controls {
    pub model: Arc<dyn ChatModel>,
    pub observer: Observer,
    pub cancel: CancellationToken,
}

/// Why a run could not be started, resumed or recorded.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("{0}")]
    Busy(String),
    #[error("there is no run `{0}`\n  `terret runs` lists them")]
    NoSuchRun(String),
    #[error("the request is larger than the limit of 1 MiB\n  pass data with --var")]
    TooLarge,
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Harness {
    pub fn new(parts: Parts, store: &Arc<dyn Store>) -> Self {
        let Parts { settings, toolbox, policies, embedder, interpreter, specialists } = parts;
        let specialists = specialists.into_iter().map(|(name, specialist)| match specialist {
            Specialist::Local(parts) => (name, Specialist::Local(Self::new(parts, store))),
            Specialist::Remote(remote) => (name, Specialist::Remote(remote)),
        });
        let system = prompts::system(&settings, &toolbox).into();
        Self {
            system,
            settings,
            toolbox,
            policies,
            embedder,
            interpreter,
            specialists: specialists.collect(),
            history: History(store.clone()),
        }
    }

    pub fn policies(&self) -> &Policies {
        &self.policies
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn toolbox(&self) -> &Toolbox {
        &self.toolbox
    }

    /// Its own tools, and those of every specialist under it.
    pub fn every_tool(&self) -> Vec<&Tool> {
        let local = self
            .specialists
            .values()
            .filter_map(|specialist| if let Specialist::Local(harness) = specialist { Some(harness) } else { None });
        self.toolbox.listed().chain(local.flat_map(Self::every_tool)).collect()
    }

    pub async fn start(&self, start: Start, controls: Controls) -> Result<Outcome, RunError> {
        let input = start.task.to_string();
        if input.len() > REQUEST_BYTES {
            return Err(RunError::TooLarge);
        }
        if input.trim().is_empty() {
            return Err(RunError::Refused("the request is empty; say what the agent should do".into()));
        }
        let thread = ThreadKey { owner: start.user, id: start.thread.unwrap_or_else(|| new_id("thread")) };
        if !(1..=200).contains(&thread.id.len()) || thread.id.contains(char::is_control) {
            return Err(RunError::Refused("a thread's id must be 1 to 200 bytes with no control characters".into()));
        }
        let mut blobs = Vec::new();
        let variables = self.keep_variables(start.variables, &mut blobs)?;
        let claim = self.claim(&thread).await?;
        let base = match &claim.latest {
            Some(latest) if latest.status == Status::Waiting => {
                let (thread, run) = (&thread.id, &latest.run);
                return Err(RunError::Busy(format!(
                    "thread `{thread}` is busy: run {run} waits for approval\n  \
                     settle it with `terret resume {run}` or `terret cancel {run}`"
                )));
            }
            Some(latest) if latest.status == Status::Interrupted => {
                let journal = self.history.reopen(claim.clone(), latest, Arc::new(drop)).await?;
                Run::new(self, &*controls.model, journal).await.end(Ending::of(Status::Cancelled), None).await?
            }
            _ => claim.checkpoint.clone(),
        };
        let state = RunState::new(
            start.run.unwrap_or_else(|| new_id("run")),
            thread,
            self.history.conversation(base.as_deref()).await?,
        );
        let journal = Journal::new(self.history.0.clone(), claim, Projection::new(state), controls.observer.clone());
        let direct = matches!(start.task, Task::Call { .. });
        let hides_request = self
            .policies
            .all
            .iter()
            .any(|policy| policy.is_custom_at(if direct { Stage::ToolCall } else { Stage::Input }));
        let opening =
            Opening { direct, input: headline(if hides_request { "" } else { &input }), started_at: now_millis() };
        let with = Append { opens: Some(opening), blobs, ..Append::default() };
        let mode = start.mode.unwrap_or(self.settings.mode);
        journal
            .append_with(
                Record::Started {
                    task: start.task,
                    base,
                    mode,
                    variables,
                    hides_request,
                    depth: start.depth.min(DELEGATION_DEPTH),
                },
                with,
            )
            .await?;
        self.drive(journal, &controls).await
    }

    /// Continues a run that is waiting, interrupted or has failed.
    pub async fn resume(&self, run: &str, decisions: &[Decision], controls: Controls) -> Result<Outcome, RunError> {
        let claim = self.claim(&self.history.summary(run).await?.thread_key()).await?;
        let Some(summary) = claim.latest.clone().filter(|latest| latest.run == run) else {
            return Err(RunError::Refused(format!(
                "run {run} cannot be resumed, since its thread has gone on without it"
            )));
        };
        if !matches!(summary.status, Status::Interrupted | Status::Waiting | Status::Failed) {
            let status = summary.status.as_str();
            return Err(RunError::Refused(format!("run {run} has ended ({status}), so there is nothing to resume")));
        }
        let journal = self.history.reopen(claim, &summary, controls.observer.clone()).await?;
        let mut decided = Vec::new();
        for decision in decisions {
            decided.extend(decision.records(&*journal.state().await)?);
        }
        journal.append_with(Record::Resumed, Append { status: Some(Status::Running), ..Append::default() }).await?;
        let calls = journal.state().await.calls_to_continue();
        if !calls.is_empty() {
            journal.append(Record::Continued { calls }).await?;
        }
        for record in decided {
            journal.append_with(record, Append { sync: true, ..Append::default() }).await?;
        }
        self.drive(journal, &controls).await
    }

    /// Ends a run, whichever process drives it. Its policies see the calls that this cuts short.
    pub async fn cancel(&self, run: &str, model: &dyn ChatModel) -> Result<Outcome, RunError> {
        let end = |journal| async move {
            Run::new(self, model, journal).await.end(Ending::of(Status::Cancelled), None).await
        };
        self.history.cancel_by(run, end).await
    }

    pub(crate) fn keep_variables(
        &self,
        given: impl IntoIterator<Item = (String, Value)>,
        blobs: &mut Vec<Blob>,
    ) -> Result<BTreeMap<String, Kept>, RunError> {
        let keep = |(name, value): (String, Value)| {
            let refuse = |why: &str| Err(RunError::Refused(format!("the variable `{name}` {why}")));
            if fit_for_python(&name) != name {
                return refuse(&format!("needs a name that scripts can use, such as `{}`", fit_for_python(&name)));
            }
            if self.toolbox.has_function(&name) {
                return refuse("has the name of a tool; choose another");
            }
            if let Err(error) = json::parse(&value.to_string()) {
                return refuse(&error.to_string());
            }
            Ok((name, Kept::new(value, Room::in_prompt(self.settings.limits.inline_result, 0), blobs)))
        };
        given.into_iter().map(keep).collect()
    }

    async fn claim(&self, thread: &ThreadKey) -> Result<Arc<Claim>, RunError> {
        match self.history.0.claim(thread).await {
            Err(StoreError::Busy) => Err(RunError::Busy(format!(
                "thread `{}` is busy with a run\n  wait for it, or find it with `terret runs` and cancel it",
                thread.id
            ))),
            claim => Ok(Arc::new(claim?)),
        }
    }

    async fn drive(&self, journal: Journal, controls: &Controls) -> Result<Outcome, RunError> {
        Ok(Run::new(self, &*controls.model, journal).await.drive(&controls.cancel).await?)
    }
}

/// The start of a request, for listings.
pub(crate) fn headline(request: &str) -> String {
    clip(request, 200).into_owned()
}

fn new_id(kind: &str) -> String {
    format!("{kind}_{:016x}", fastrand::u64(..))
}

pub(crate) fn now_millis() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as i64)
}
