//! Why a run could not be started, resumed or recorded.

use terret_agent::Refusal;
use terret_core::ids::RunId;
use terret_core::store::StoreError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum RunError {
    #[error("{0}")]
    Busy(String),
    #[error("there is no run `{0}`\n  `terret runs` lists them")]
    NoSuchRun(RunId),
    #[error("{}", Refusal::TooLarge)]
    TooLarge,
    #[error("the attachments are larger than the limit of 20 MiB in all; send fewer, or smaller ones")]
    TooMuchAttached,
    #[error("{0}")]
    Refused(String),
    /// It does not fit the run as that stands now.
    #[error("{0}")]
    Conflict(String),
    #[error("there is no such approval")]
    NoSuchApproval,
    #[error("there is no such question")]
    NoSuchQuestion,
    #[error("that Idempotency-Key came with another request; use a new one")]
    KeyReused,
    #[error("the server has as many runs as --max-runs allows; try again")]
    Full,
    #[error("you have as many runs in progress as one user may ({0}); wait for one to end, or cancel it")]
    UserIsFull(usize),
    /// It is not this person's to decide.
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    BadEdit(String),
    #[error("{}", Refusal::Expired(.0.clone()))]
    Expired(String),
    #[error("{0}")]
    Unavailable(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl RunError {
    pub(crate) fn interrupted() -> Self {
        Self::Unavailable("the run was interrupted".into())
    }
}

impl From<Refusal> for RunError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::TooLarge => Self::TooLarge,
            Refusal::Invalid(why) => Self::Refused(why),
            Refusal::Forbidden(why) => Self::Forbidden(why),
            Refusal::BadEdit(why) => Self::BadEdit(why),
            Refusal::Expired(id) => Self::Expired(id),
        }
    }
}
