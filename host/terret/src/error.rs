//! What can go wrong outside a run. Inside one, faults become envelopes or a failed outcome.

use std::fmt;
use std::path::PathBuf;

use terret_core::store::StoreError;
use terret_runtime::RunError;

/// Why an agent could not be built, or a run could not be started or recorded.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    problems: Vec<Problem>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The app's files or settings are wrong.
    App,
    /// What was asked for cannot be done as it was put.
    Usage,
    /// There is no such run, approval, question or other thing that was named.
    NotFound,
    /// The thread has a run that is going on or waiting.
    Busy,
    /// The store cannot be read or written.
    Store,
    /// A plugin could not be built, fetched or published.
    Package,
}

/// One thing that is wrong, with its cause and its remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The first line is the cause. Any others are the remedy.
    pub message: String,
    /// False for what is only suspect.
    pub is_error: bool,
    pub(crate) cause: Cause,
}

/// It decides whether an error keeps a change to the app from being loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A file is broken, and may be only half saved. The app is better off as it was.
    File,
    /// A policy protects less than was meant. The app as it was protects no more.
    Gap,
    /// An MCP server of the app in that folder is down, or the server of an API's description.
    Outage { app: PathBuf, server: String },
}

impl Problem {
    pub(crate) fn error(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), is_error: true, cause: Cause::File }
    }

    pub(crate) fn warning(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), is_error: false, cause: Cause::File }
    }
}

impl Error {
    /// An error with one problem.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, problems: vec![Problem::error(message)] }
    }

    pub(crate) fn app(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::App, message)
    }

    pub(crate) fn bad_app(problems: Vec<Problem>) -> Self {
        Self { kind: ErrorKind::App, problems }
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Everything that was found to be wrong.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let messages: Vec<_> = self.problems.iter().map(|problem| problem.message.as_str()).collect();
        formatter.write_str(&messages.join("\n"))
    }
}

impl std::error::Error for Error {}

/// Not `From`, which would make the inner crates' errors part of the public API.
pub(crate) fn from_run(error: RunError) -> Error {
    let kind = match error {
        RunError::Busy(_) | RunError::Full | RunError::UserIsFull(_) => ErrorKind::Busy,
        RunError::NoSuchRun(_) | RunError::NoSuchApproval | RunError::NoSuchQuestion => ErrorKind::NotFound,
        RunError::TooLarge
        | RunError::TooMuchAttached
        | RunError::Refused(_)
        | RunError::Conflict(_)
        | RunError::Forbidden(_)
        | RunError::BadEdit(_)
        | RunError::Expired(_)
        | RunError::KeyReused => ErrorKind::Usage,
        RunError::Store(_) | RunError::Unavailable(_) => ErrorKind::Store,
    };
    Error::new(kind, error)
}

pub(crate) fn from_store(error: StoreError) -> Error {
    Error::new(ErrorKind::Store, error)
}
