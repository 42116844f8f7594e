//! Exit statuses, which scripts rely on.

use terret::{ErrorKind, Status};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    BadUsage = 2,
    Waiting = 3,
    Blocked = 4,
    Cancelled = 130,
}

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        match status {
            Status::Answered => Self::Done,
            Status::Waiting => Self::Waiting,
            Status::Blocked => Self::Blocked,
            Status::Cancelled => Self::Cancelled,
            _ => Self::Failed,
        }
    }
}

impl From<ErrorKind> for Exit {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::App | ErrorKind::Usage | ErrorKind::NotFound => Self::BadUsage,
            _ => Self::Failed,
        }
    }
}
