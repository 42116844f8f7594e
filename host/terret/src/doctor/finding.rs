//! What one check found.

use serde::Serialize;

/// How a check came out.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It works.
    Ok,
    /// It is worth knowing, but the app can run as it is.
    Note,
    /// The app, or a part of it, cannot work until this is mended.
    Failed,
}

/// The outcome of one check.
#[derive(Serialize)]
pub struct Finding {
    /// What was checked, such as `model` or `store`.
    pub subject: &'static str,
    /// How that came out.
    pub verdict: Verdict,
    /// The first line is what was found. Any others are the remedy.
    pub message: String,
}

impl Finding {
    pub(super) fn new(subject: &'static str, verdict: Verdict, message: impl ToString) -> Self {
        Self { subject, verdict, message: message.to_string() }
    }

    pub(super) fn of(subject: &'static str, result: Result<String, impl ToString>) -> Self {
        match result {
            Ok(message) => Self::new(subject, Verdict::Ok, message),
            Err(error) => Self::new(subject, Verdict::Failed, error),
        }
    }
}

/// Is given each finding as it is made, since some take a while.
pub(super) type Report<'a> = &'a mut (dyn FnMut(Finding) + Send);
