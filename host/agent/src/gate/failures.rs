//! What the planner is told of a call that a crash has cut in two.

use terret_core::envelope::{Failure, code};

pub(crate) fn interrupted() -> Failure {
    let error = "The host stopped during this call, so it may have happened. Check before you repeat it.";
    Failure::new(code::INTERRUPTED, error)
}

pub(crate) fn diverged() -> Failure {
    let error = "After a restart the script diverged from the calls that it had made, so it was stopped. Those \
        calls did happen.";
    Failure::new(code::SCRIPT_ERROR, error)
}
