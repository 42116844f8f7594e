//! How an app reaches one of its servers.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::child::Program;

/// How to reach a server.
pub struct Settings {
    pub name: String,
    pub transport: Transport,
    /// For connecting, and for each call.
    pub timeout: Duration,
    /// Whether a form that the server puts to the user is sent back with its defaults. Otherwise it may ask nothing.
    pub accept_defaults: bool,
    /// Values that must not show in any message.
    pub secrets: Vec<String>,
    pub cache: Option<PathBuf>,
}

pub enum Transport {
    Stdio(Program),
    Http { url: String, headers: BTreeMap<String, String>, client: reqwest::Client },
}
