//! One module for each group of commands.

mod approve;
mod author;
mod chat;
mod doctor;
mod documents;
mod follow;
mod input;
mod inspect;
mod loading;
mod login;
mod memory;
mod packages;
mod people;
mod policy;
mod reloading;
mod run;
mod runs;
mod serve;
mod test;
mod triggers;

use terret::Error;

use crate::arguments::{Arguments, Command, Plugin, Policy, Store};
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
        Command::Login { server } => login::log_in(&app, &server).await,
        Command::Logout { server } => login::log_out(&app, &server).await,
        Command::Index(format) => documents::index(&app, format).await,
        Command::Search(arguments) => documents::search(&app, arguments).await,
        Command::Memory(arguments) => memory::list_or_forget(&app, arguments).await,
        Command::Schedules(arguments) => triggers::schedules(&app, arguments).await,
        Command::Reminders(arguments) => triggers::reminders(&app, arguments).await,
        Command::Notifications(arguments) => triggers::notifications(&app, arguments).await,
        Command::Check => inspect::check(&app).await,
        Command::Doctor(format) => Ok(doctor::examine(&app, format).await),
        Command::Schema => Ok(inspect::schema()),
        Command::Policy(Policy::Explain { text, format }) => policy::explain(&app, text, format).await,
        Command::Runs(arguments) => runs::list(&app, arguments).await,
        Command::Show(arguments) => runs::show(&app, arguments).await,
        Command::Completions { shell } => Ok(inspect::completions(shell)),
        Command::Approvals(arguments) => people::approvals(&app, arguments).await,
        Command::Store(Store::Copy { from, to }) => runs::copy(&app, &from, &to).await,
        Command::Store(Store::Prune { older_than }) => runs::prune(&app, older_than.into()).await,
        Command::Store(Store::Erase { user, yes }) => people::erase(&app, &user, yes).await,
        Command::Cancel { run } => runs::cancel(&app, &run).await,
    }
}
