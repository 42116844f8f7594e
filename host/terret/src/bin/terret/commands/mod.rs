//! One module for each group of commands.

mod chat;
mod follow;
mod inspect;
mod run;
mod runs;
mod test;

use std::path::Path;

use terret::{Agent, AgentBuilder, Error, Progress};

use crate::arguments::{Arguments, Command};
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
        Command::Check => inspect::check(&app).await,
        Command::Runs { limit, format } => runs::list(&app, limit, format).await,
        Command::Show { run, value, format } => runs::show(&app, &run, value, format).await,
        Command::Cancel { run } => runs::cancel(&app, &run).await,
    }
}

fn builder(app: &Path) -> Result<AgentBuilder, Error> {
    Ok(AgentBuilder::from_app(app)?.on_progress(|progress| {
        if let Progress::Compiling(name) = progress {
            console::progress(&styled(DIM, &format!("compiling {name}, once…")));
        }
    }))
}

/// Builds the agent, and warns of whatever it must do without.
async fn load(builder: AgentBuilder) -> Result<Agent, Error> {
    let agent = builder.build().await?;
    agent.problems().iter().for_each(|problem| console::warning(&problem.message));
    Ok(agent)
}
