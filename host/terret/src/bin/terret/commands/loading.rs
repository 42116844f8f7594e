//! Loads an app for a command, and tells the user how that goes.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use terret::{Agent, AgentBuilder, Error, LiveAgent, Model, Progress, command};

use crate::arguments::Replay;
use crate::console::{self, DIM, styled};
use crate::timeline::file_problem;

const COUNT_EVERY: Duration = Duration::from_secs(2);

/// An app that a command runs. It follows its files, since they may change while a person is being asked.
pub struct RunningApp {
    pub live: LiveAgent,
}

impl RunningApp {
    /// `model` is a recording, which takes the place of the app's own.
    pub async fn load(app: &Path, model: Option<Model>) -> Result<Self, Error> {
        Ok(Self { live: load_live(app, model).await? })
    }

    /// It writes what its runs are told to a recording.
    pub async fn recording(app: &Path, model: Option<Model>, file: &Path) -> Result<Self, Error> {
        let record = command::recorder(file)?;
        Ok(Self { live: follow_files(app, move |builder| record(with_model(builder, &model))).await? })
    }

    pub fn agent(&self) -> Agent {
        self.live.current()
    }
}

pub fn replayed(Replay { replay }: Replay) -> Result<Option<Model>, Error> {
    replay.map(Model::replay).transpose()
}

pub fn builder(app: &Path) -> Result<AgentBuilder, Error> {
    AgentBuilder::from_app(app).map(showing_progress)
}

fn showing_progress(builder: AgentBuilder) -> AgentBuilder {
    builder.on_progress(show_progress())
}

pub fn show_progress() -> impl Fn(Progress) + Send + Sync {
    let fifths_shown = AtomicU64::new(u64::MAX);
    let last_count = Mutex::new(None::<Instant>);
    let is_count_due = move |is_last: bool| {
        let mut last = last_count.lock().unwrap_or_else(PoisonError::into_inner);
        let is_due = is_last || last.is_none_or(|last| last.elapsed() > COUNT_EVERY);
        if is_due {
            *last = Some(Instant::now());
        }
        is_due
    };
    move |progress| {
        let line = match progress {
            Progress::Compiling(name) => format!("compiling {name}, once…"),
            Progress::Downloading { name, received, total, .. } => {
                let fifths = received * 5 / total.unwrap_or(500 << 20).max(1);
                if fifths_shown.swap(fifths, Ordering::Relaxed) == fifths {
                    return;
                }
                let of = total.map(|total| format!(" of {}", total >> 20)).unwrap_or_default();
                format!("downloading {name}, once… {}{of} MiB", received >> 20)
            }
            Progress::Reading { done, total, .. } if is_count_due(done == total) => {
                format!("reading documents: {done} of {total}")
            }
            Progress::Embedding { done, total, .. } if is_count_due(done == total) => {
                format!("embedding passages: {done} of {total}")
            }
            Progress::Unreadable(problem) => return console::warning(&file_problem(&problem)),
            _ => return,
        };
        console::progress(&styled(DIM, &line));
    }
}

/// Builds the agent, and warns of whatever it must do without.
pub async fn load(builder: AgentBuilder) -> Result<Agent, Error> {
    builder.build().await.inspect(warn_of_gaps)
}

fn warn_of_gaps(agent: &Agent) {
    agent.problems().iter().for_each(|problem| console::warning(&problem.message));
}

/// For a command that outlives changes to the app.
pub async fn load_live(app: &Path, model: Option<Model>) -> Result<LiveAgent, Error> {
    follow_files(app, move |builder| with_model(builder, &model)).await
}

fn with_model(builder: AgentBuilder, model: &Option<Model>) -> AgentBuilder {
    model.iter().cloned().fold(builder, AgentBuilder::model)
}

async fn follow_files(
    app: &Path,
    configure: impl Fn(AgentBuilder) -> AgentBuilder + Send + Sync + 'static,
) -> Result<LiveAgent, Error> {
    let live = LiveAgent::load(app, move |builder| configure(showing_progress(builder))).await;
    live.inspect(|live| warn_of_gaps(&live.current()))
}

/// Reloads the app if its files or an MCP server's tools have changed.
pub async fn refresh(live: &LiveAgent) {
    report_reload(live, live.refresh().await);
}

pub fn report_reload(live: &LiveAgent, reloaded: Result<bool, Error>) {
    match reloaded {
        Ok(false) => {}
        Ok(true) => {
            console::progress(&styled(DIM, "reloaded the app"));
            warn_of_gaps(&live.current());
        }
        Err(error) => console::error(&format!("the app was not reloaded, and goes on as it was:\n{error}")),
    }
}
