//! An app under a recording. What it gets from outside is written there, or comes from there.

mod agent;
pub(crate) mod fingerprint;
mod tools;

use std::sync::Arc;

pub(super) use agent::RecordedAgent;
use terret_core::outside::Outside;
use terret_models::Tape;
pub(super) use tools::{RecordedTools, record_listing};

use super::definition::Definition;

/// A variable whose name has one of these in it is taken for a secret, wherever the app uses it.
const SECRET_WORDS: [&str; 8] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIAL", "AUTH", "COOKIE"];

/// One app's part of a recording.
#[derive(Clone)]
pub(crate) struct Recorded {
    pub(super) tape: Arc<Tape>,
    /// Empty for the app itself, and otherwise such as `scout/`.
    prefix: String,
}

impl Recorded {
    /// `table` is such as `mcp`.
    pub(super) fn source(&self, table: &str, name: &str) -> Arc<dyn Outside> {
        self.tape.of_source(format!("{}{table}.{name}", self.prefix))
    }
}

/// Puts an app, and every app under it, under a recording.
pub(crate) fn attach(app: &mut Definition, tape: &Arc<Tape>, prefix: &str) {
    let is_secret = |name: &str| {
        name.to_uppercase()
            .split('_')
            .any(|word| SECRET_WORDS.iter().any(|end| word.trim_end_matches('S').ends_with(end)))
    };
    app.environment.values_where(is_secret).iter().for_each(|secret| tape.hide(secret));
    app.environment.recorded = Some(Recorded { tape: tape.clone(), prefix: prefix.into() });
    for (name, specialist) in &mut app.apps {
        attach(specialist, tape, &format!("{prefix}{name}/"));
    }
}
