//! An app's test cases: `tests/*.toml`, each some requests and what should come of them.

mod expectations;
mod file;
mod from_run;
mod playing;
mod stubs;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use from_run::write_case;
use terret_models::Tape;

use crate::app::{files, toml_file};
use crate::{AgentBuilder, Error, ErrorKind, Model};
use file::CaseFile;
use stubs::Stubs;

/// One file of `tests/`.
pub struct TestCase {
    path: PathBuf,
    file: CaseFile,
}

/// Where a case's replies come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Replies {
    /// Its recording, or the model if it names none.
    Recorded,
    /// The model.
    Live,
    /// The model, and they are written to its recording.
    Record,
    /// Its recording, the rest of which is written anew.
    Keep,
}

impl TestCase {
    /// The cases of the app in a folder, by name.
    pub fn all(app: impl AsRef<Path>) -> Result<Vec<Self>, Error> {
        files::list(&folder_of(app.as_ref()), "toml").unwrap_or_default().into_iter().map(Self::read).collect()
    }

    fn read(path: PathBuf) -> Result<Self, Error> {
        let file: CaseFile = toml_file::read(&path)?;
        file.check().map_err(|why| files::fault(&path, why))?;
        Ok(Self { path, file })
    }

    /// Its file's name, without the extension.
    pub fn name(&self) -> String {
        files::stem(&self.path)
    }

    /// The file that holds its replies, if it names one.
    pub fn recording(&self) -> Option<PathBuf> {
        self.file.recording.as_ref().map(|file| self.beside(file))
    }

    /// Gives each way in which it fell short. `warn` is told what the app must do without.
    pub async fn run(&self, app: AgentBuilder, replies: Replies, warn: impl Fn(&str)) -> Result<Vec<String>, Error> {
        let stubs = Arc::new(Stubs::read(&self.file.stubs).map_err(|why| files::fault(&self.path, why))?);
        // It has a store of its own, so that it sees no other case's state, nor the app's.
        let mut builder = app.temporary_store().stubs(stubs.clone());
        let tape = self.tape(replies).map_err(|why| Error::new(ErrorKind::Usage, why))?;
        builder = match &tape {
            Some(tape) if replies == Replies::Record => builder.record_on(tape.clone()),
            Some(tape) => builder.model(Model::playing(tape.clone())),
            None => builder,
        };
        let agent = builder.build().await?;
        agent.problems().iter().for_each(|problem| warn(&problem.message));
        stubs.check_names(&agent).map_err(|why| files::fault(&self.path, why))?;
        let mut shortfalls = self.play(&agent).await?;
        if let Some(tape) = tape {
            // They are the cause of whatever else went wrong.
            shortfalls.splice(..0, tape.take_misses().into_iter().take(1));
            if !tape.is_replayed() {
                tape.save().map_err(|why| Error::new(ErrorKind::Usage, why))?;
            }
        }
        Ok(shortfalls)
    }

    fn tape(&self, replies: Replies) -> Result<Option<Arc<Tape>>, String> {
        let Some(path) = self.recording() else { return Ok(None) };
        match replies {
            Replies::Recorded if !path.exists() => Err(format!(
                "there is no recording {} yet\n  make it with `terret test --record {}`, or write its replies yourself",
                files::shown(&path),
                self.name()
            )),
            Replies::Recorded => Tape::open(&path).map(Some),
            Replies::Live => Ok(None),
            Replies::Record => Tape::create(&path).map(Some),
            Replies::Keep => Tape::renew(&path).map(Some),
        }
    }

    fn beside(&self, file: &Path) -> PathBuf {
        self.path.with_file_name("").join(file)
    }
}

/// Absolute, so that messages can show it as the user would type it.
fn folder_of(app: &Path) -> PathBuf {
    std::path::absolute(app).unwrap_or(app.into()).join("tests")
}
