//! One module for each group of commands.

mod approve;
mod author;
mod chat;
mod follow;
mod inspect;
mod packages;
mod policy;
mod run;
mod runs;
mod serve;
mod test;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use terret::{Agent, AgentBuilder, Error, LiveAgent, Model, Progress};

use crate::arguments::{Arguments, Command, Plugin, Policy};
use crate::console::{self, DIM, styled};
use crate::exit::Exit;

pub async fn dispatch(Arguments { app, command }: Arguments) -> Result<Exit, Error> {
    match command {
        Command::New { folder, example: None } => author::new_app(&folder),
        Command::New { folder, example: Some(name) } => author::copy_example(&name, &folder),
        Command::Build { names } => author::build(&app, &names),
        Command::Plugin(Plugin::New { name, lang, policy }) => author::new_plugin(&app, &name, lang, policy),
        Command::Plugin(Plugin::Inspect { reference, format }) => packages::inspect(&app, &reference, format).await,
        Command::Plugin(Plugin::Publish { file, reference }) => packages::publish(&file, &reference).await,
        Command::Plugin(Plugin::Add { reference, yes, name }) => packages::add(&app, &reference, name, yes).await,
        Command::Plugin(Plugin::Install) => packages::install(&app).await,
        Command::Plugin(Plugin::Remove { name }) => packages::remove(&app, &name).await,
        Command::Run(arguments) => run::request(&app, arguments).await,
        Command::Chat(setting) => chat::converse(&app, setting).await,
        Command::Resume(arguments) => run::resume(&app, arguments).await,
        Command::Test(arguments) => test::cases(&app, arguments).await,
        Command::Call(arguments) => run::call(&app, arguments).await,
        Command::Tools(format) => inspect::tools(&app, format).await,
        Command::Serve(arguments) => serve::http(&app, arguments).await,
        Command::Mcp => serve::mcp(&app).await,
        Command::Check => inspect::check(&app).await,
        Command::Policy(Policy::Explain { text, format }) => policy::explain(&app, text, format).await,
        Command::Runs { limit, format } => runs::list(&app, limit, format).await,
        Command::Show { run, value, format } => runs::show(&app, &run, value, format).await,
        Command::Completions { shell } => Ok(inspect::completions(shell)),
        Command::Store(command) => runs::store(&app, command).await,
        Command::Cancel { run } => runs::cancel(&app, &run).await,
    }
}

fn builder(app: &Path) -> Result<AgentBuilder, Error> {
    AgentBuilder::from_app(app).map(showing_progress)
}

fn showing_progress(builder: AgentBuilder) -> AgentBuilder {
    let fifths_shown = AtomicU64::new(u64::MAX);
    builder.on_progress(move |progress| {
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
            _ => return,
        };
        console::progress(&styled(DIM, &line));
    })
}

/// Builds the agent, and warns of whatever it must do without.
async fn load(builder: AgentBuilder) -> Result<Agent, Error> {
    builder.build().await.inspect(warn_of_gaps)
}

fn warn_of_gaps(agent: &Agent) {
    agent.problems().iter().for_each(|problem| console::warning(&problem.message));
}

/// For a command that outlives changes to the app.
async fn load_live(app: &Path, model: Option<Model>) -> Result<LiveAgent, Error> {
    let configure = move |builder| model.iter().cloned().fold(showing_progress(builder), AgentBuilder::model);
    LiveAgent::load(app, configure).await.inspect(|live| warn_of_gaps(&live.current()))
}

/// Reloads the app if its files have changed, and says whether they had.
async fn refresh(live: &LiveAgent) -> bool {
    match live.refresh().await {
        Ok(false) => return false,
        Ok(true) => {
            console::progress(&styled(DIM, "reloaded the app"));
            warn_of_gaps(&live.current());
        }
        Err(error) => console::error(&format!("the app was not reloaded, and goes on as it was:\n{error}")),
    }
    true
}
