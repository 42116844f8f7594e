//! What a plugin may use. The default is nothing, within modest limits.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use terret_core::outside::Outside;
use terret_core::state::StateScope;
use terret_net::{HostPattern, Secret};

/// The powers and limits of one plugin.
#[derive(Clone, Debug)]
pub struct Grants {
    pub folders: Vec<Folder>,
    pub env: BTreeMap<String, String>,
    pub http: Vec<HostPattern>,
    pub secrets: Vec<Secret>,
    pub state: StateScope,
    /// Keeps its state apart from that of a namesake in another app of the same run.
    pub state_prefix: String,
    /// The wall time of one call, waits included.
    pub timeout: Duration,
    /// Bytes, over all of an instance's memories and tables.
    pub memory: usize,
    /// Handed to the plugin in its call's context.
    pub config: Value,
    /// Where its requests are recorded, or are answered from.
    pub outside: Option<Arc<dyn Outside>>,
}

/// A folder that a plugin can see.
#[derive(Clone, Debug)]
pub struct Folder {
    pub host_path: PathBuf,
    pub guest_path: String,
    pub writable: bool,
}

impl Default for Grants {
    fn default() -> Self {
        Self {
            folders: Vec::new(),
            env: BTreeMap::new(),
            http: Vec::new(),
            secrets: Vec::new(),
            state: StateScope::default(),
            state_prefix: String::new(),
            timeout: Duration::from_secs(30),
            memory: 256 << 20,
            config: Value::Object(serde_json::Map::new()),
            outside: None,
        }
    }
}

impl Grants {
    /// The plugin's environment variables. Those of secrets hold only placeholders.
    pub(crate) fn environment(&self) -> Vec<(String, String)> {
        let secrets = self.secrets.iter().map(|secret| (secret.name.clone(), secret.placeholder()));
        self.env.clone().into_iter().chain(secrets).collect()
    }
}
