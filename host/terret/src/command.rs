//! What only the `terret` command needs of the library. It is no part of the public API, and may change at any time.

use std::path::Path;

use crate::Error;
use crate::app::definition::Definition;
pub use crate::app::schema::config_schema;
pub use crate::cases::{Replies, TestCase, write_case};
pub use crate::doctor::{Finding, Verdict, examine};

/// Has a builder write a recording. It goes on with the same one when the app is loaded again.
pub fn recorder(file: &Path) -> Result<impl Fn(crate::AgentBuilder) -> crate::AgentBuilder + use<>, Error> {
    let tape = terret_models::Tape::create(file).map_err(|why| Error::new(crate::ErrorKind::Usage, why))?;
    Ok(move |builder: crate::AgentBuilder| builder.record_on(tape.clone()))
}

/// A variable of the process, or else of the app's `.env`.
pub fn variable(app: &Path, name: &str) -> Result<Option<String>, Error> {
    Ok(Definition::read(app)?.environment.get(name))
}

/// The app's `[auth]`.
pub fn auth(app: &Path) -> Result<terret_core::people::Auth, Error> {
    Definition::read(app)?.config.auth.read()
}

/// The app's schedules, with their times after a moment. Nothing else of the app is loaded.
pub fn schedules(app: &Path, after: i64) -> Result<Vec<terret_core::trigger::ListedSchedule>, Error> {
    let mut findings = crate::app::findings::Findings::default();
    let triggers = crate::app::triggers::load(&Definition::read(app)?, &mut findings);
    if !findings.fatal.is_empty() {
        return Err(Error::bad_app(findings.fatal));
    }
    Ok(triggers.schedules.iter().map(|schedule| schedule.listed(after)).collect())
}

/// How to reach one of the app's MCP servers.
pub fn mcp_server(app: &Path, name: &str) -> Result<terret_remote::mcp::Settings, Error> {
    let Definition { layout, config, environment, .. } = Definition::read(app)?;
    let Some(table) = config.mcp.get(name) else {
        let guess = terret_core::text::did_you_mean(name, config.mcp.keys().map(String::as_str));
        let message =
            format!("the app has no MCP server `{name}`{guess}\n  name one of agent.toml's [mcp.NAME] tables");
        return Err(Error::new(crate::ErrorKind::Usage, message));
    };
    let settings = table.settings(name, &layout.root, &environment);
    settings.map_err(|why| Error::app(format!("the MCP server `{name}` cannot be used: {why}")))
}

/// An agent as the server takes it.
#[cfg(feature = "cli")]
pub fn served(agent: &crate::Agent) -> terret_server::App {
    terret_server::App {
        agent: terret_runtime::LoadedAgent {
            harness: agent.harness.clone(),
            model: agent.model_if_any(),
            lacks_model: agent.model.as_ref().err().map(Error::to_string),
            triggers: agent.triggers.clone(),
            notifier: agent.notifier.clone(),
        },
        about: agent.about.clone(),
        auth: agent.auth.clone(),
        stateful: agent.stateful.clone(),
        page: agent.page.clone(),
    }
}
