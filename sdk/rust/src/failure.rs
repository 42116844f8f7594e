//! How a tool says that it could not do its job.

use std::error::Error;
use std::{fmt, io};

/// A failure that the model can read and work around. `?` turns any error into one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// Short, stable and snake_case, such as `not_found`.
    pub code: String,
    /// One sentence for the model: what went wrong, and what might work instead.
    pub error: String,
}

impl Failure {
    /// A failure with this code and this sentence.
    pub fn new(code: impl Into<String>, error: impl Into<String>) -> Self {
        Self { code: code.into(), error: error.into() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.code, self.error)
    }
}

impl<E: Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        let code = match (&error as &dyn Error).downcast_ref::<io::Error>().map(io::Error::kind) {
            Some(io::ErrorKind::NotFound) => "not_found",
            Some(io::ErrorKind::PermissionDenied) => "permission_denied",
            _ => "failed",
        };
        Self::new(code, error.to_string())
    }
}
