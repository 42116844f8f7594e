//! One module for each group of commands.

mod approve;
mod chat;
mod follow;
mod inspect;
mod mcp;
mod policy;
mod run;
mod runs;
mod test;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use terret::{Agent, AgentBuilder, Error, Progress};

use crate::arguments::{Arguments, Command, Policy};
use crate::console::{self, DIM, styled};
use crate::exit::Exit;

pub async fn dispatch(Arguments { app, command }: Arguments) -> Result<Exit, Error> {
    match command {
        Command::Run(arguments) => run::request(&app, arguments).await,
        Command::Chat(setting) => chat::converse(&app, setting).await,
        Command::Resume(arguments) => run::resume(&app, arguments).await,
        Command::Test(arguments) => test::cases(&app, arguments).await,
        Command::Call(arguments) => run::call(&app, arguments).await,
        Command::Tools(format) => inspect::tools(&app, format).await,
        Command::Mcp => mcp::serve(&app).await,
        Command::Check => inspect::check(&app).await,
        Command::Policy(Policy::Explain { text, format }) => policy::explain(&app, text, format).await,
        Command::Runs { limit, format } => runs::list(&app, limit, format).await,
        Command::Show { run, value, format } => runs::show(&app, &run, value, format).await,
        Command::Cancel { run } => runs::cancel(&app, &run).await,
    }
}

fn builder(app: &Path) -> Result<AgentBuilder, Error> {
    let fifths_shown = AtomicU64::new(u64::MAX);
    Ok(AgentBuilder::from_app(app)?.on_progress(move |progress| {
        let line = match progress {
            Progress::Compiling(name) => format!("compiling {name}, once…"),
            Progress::Downloading { name, received, total } => {
                let fifths = received * 5 / total.unwrap_or(500 << 20).max(1);
                if fifths_shown.swap(fifths, Ordering::Relaxed) == fifths {
                    return;
                }
                let of = total.map(|total| format!(" of {}", total >> 20)).unwrap_or_default();
                format!("downloading {name}, once… {}{of} MiB", received >> 20)
            }
            _ => return,
        };
        console::progress(&styled(DIM, &line));
    }))
}

/// Builds the agent, and warns of whatever it must do without.
async fn load(builder: AgentBuilder) -> Result<Agent, Error> {
    let agent = builder.build().await?;
    agent.problems().iter().for_each(|problem| console::warning(&problem.message));
    Ok(agent)
}
