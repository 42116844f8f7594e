//! Hot reload: an app that follows its files.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use futures_util::future::join_all;
use terret_remote::mcp::Server;
use tokio::sync::Mutex;

use crate::app::definition::Definition;
use crate::app::mcp::Servers;
use crate::app::openapi;
use crate::app::snapshot::Snapshot;
use crate::error::Cause;
use crate::{Agent, AgentBuilder, Error, Problem};

type Configure = Box<dyn Fn(AgentBuilder) -> AgentBuilder + Send + Sync>;

/// An app that can be loaded again, whole, when its files change. A run keeps the agent that it began with.
pub struct LiveAgent {
    root: PathBuf,
    configure: Configure,
    current: RwLock<Agent>,
    last_tried: Mutex<Seen>,
}

struct Seen {
    named: Vec<PathBuf>,
    snapshot: Snapshot,
    /// Counts the loads that were tried.
    attempt: u64,
    /// The files as they are do not load, so there is no use in trying them again.
    is_refused: bool,
}

impl LiveAgent {
    /// Loads the app in a folder. `configure` sees the builder each time that it is loaded.
    pub async fn load(
        app: impl Into<PathBuf>,
        configure: impl Fn(AgentBuilder) -> AgentBuilder + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let root = app.into();
        let named = AgentBuilder::from_app(&root)?.named_files();
        // Taken before anything is read, so that no change can slip in unseen.
        let seen = Seen { snapshot: Snapshot::of(&root, &named), named, attempt: 0, is_refused: false };
        let agent = configure(AgentBuilder::from_app(&root)?).build().await?;
        Ok(Self { root, configure: Box::new(configure), current: agent.into(), last_tried: seen.into() })
    }

    /// The agent for the next run.
    pub fn current(&self) -> Agent {
        self.current.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Loads the app again if its files or an MCP server's tools have changed, and says whether they had. After an
    /// error, which is given once for each change, the old agent stays current.
    pub async fn refresh(&self) -> Result<bool, Error> {
        let mut seen = self.last_tried.lock().await;
        if Snapshot::of(&self.root, &seen.named) == seen.snapshot {
            let agent = self.current();
            let news: Vec<_> = agent.servers.iter().map(|server| server.has_new_tools()).collect();
            if !join_all(news).await.contains(&true) {
                return Ok(false);
            }
            let loaded = self.load_again(&agent.servers).await;
            return self.take(loaded, &mut seen);
        }
        if let Ok(builder) = AgentBuilder::from_app(&self.root) {
            seen.named = builder.named_files();
        }
        seen.snapshot = Snapshot::of(&self.root, &seen.named);
        // Servers start afresh, since one of the files may be theirs.
        let loaded = self.load_again(&[]).await;
        self.take(loaded, &mut seen)
    }

    /// Tries each MCP server or API that was down when the app was loaded. If one answers, it loads the app again and
    /// says so.
    pub async fn reconnect(&self) -> Result<bool, Error> {
        let attempt = match &*self.last_tried.lock().await {
            Seen { is_refused: true, .. } => return Ok(false),
            seen => seen.attempt,
        };
        let agent = self.current();
        let probes: Vec<_> = agent.problems().iter().map(|problem| is_back(&problem.cause)).collect();
        if !join_all(probes).await.contains(&true) {
            return Ok(false);
        }
        // Without the lock, since no file has changed and so no run need wait for this.
        let loaded = self.load_again(&agent.servers).await;
        let mut seen = self.last_tried.lock().await;
        if seen.attempt == attempt { self.take(loaded, &mut seen) } else { Ok(false) }
    }

    fn take(&self, loaded: Result<Agent, Error>, seen: &mut Seen) -> Result<bool, Error> {
        seen.attempt += 1;
        seen.is_refused = loaded.is_err();
        let agent = loaded?;
        *self.current.write().unwrap_or_else(PoisonError::into_inner) = agent;
        Ok(true)
    }

    /// `servers` are those whose connections may be kept.
    async fn load_again(&self, servers: &[Arc<Server>]) -> Result<Agent, Error> {
        let old = self.current();
        let builder = (self.configure)(AgentBuilder::from_app(&self.root)?);
        let agent = builder.history(old.history.clone()).servers(servers).build().await?;
        // At a first start a broken plugin is left out. Here it may be half copied, and the old one works.
        let is_new_break =
            |problem: &&Problem| problem.is_error && problem.cause == Cause::File && !old.problems().contains(problem);
        let errors: Vec<_> = agent.problems().iter().filter(is_new_break).cloned().collect();
        if !errors.is_empty() {
            return Err(Error::bad_app(errors));
        }
        Ok(agent)
    }
}

/// Whether the cause of a problem was a server that was down, and that answers now.
async fn is_back(cause: &Cause) -> bool {
    let Cause::Outage { app, server } = cause else { return false };
    let Ok(definition) = Definition::read(app) else { return false };
    let Definition { config, environment, .. } = &definition;
    match (config.mcp.get(server), config.openapi.get(server)) {
        (Some(table), _) => Servers::default().reach(server, table, app, environment).await.is_ok(),
        (None, Some(table)) => openapi::load_one(server, table, &definition).await.is_ok(),
        (None, None) => false,
    }
}
