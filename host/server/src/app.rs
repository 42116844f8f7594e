//! What is served.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use terret_core::about::About;
use terret_core::people::Auth;
use terret_runtime::{AgentLoader, LoadedAgent};

/// One loading of an app.
#[derive(Clone)]
pub struct App {
    pub agent: LoadedAgent,
    pub about: Arc<About>,
    pub auth: Arc<Auth>,
    /// The plugins whose state users may see: those with tools, since a policy may hold what it kept back.
    pub stateful: Arc<BTreeSet<String>>,
    /// The folder that takes the place of the built-in page, where it exists.
    pub page: PathBuf,
}

/// The seam to whatever loads an app, and loads it again.
#[async_trait]
pub trait Apps: Send + Sync {
    /// As it was last loaded.
    fn current(&self) -> App;

    /// With any change that has been made to its files.
    async fn latest(&self) -> App;
}

/// Gives the supervisor the agent of each loading.
pub(crate) struct Loader(pub(crate) Arc<dyn Apps>);

#[async_trait]
impl AgentLoader for Loader {
    fn current_agent(&self) -> LoadedAgent {
        self.0.current().agent
    }

    async fn latest_agent(&self) -> LoadedAgent {
        self.0.latest().await.agent
    }
}
