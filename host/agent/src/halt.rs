//! Why a piece of work stops before it has its result. It travels up with `?`.

use crate::record::Ending;

#[derive(Debug)]
pub(crate) enum Halt {
    /// An effect is under way. The work is advanced again when that has its result.
    Pending,
    /// A person must decide something first. The work is dropped, and begun again from the journal on a resume.
    Waiting,
    /// A script that is being replayed has made a call other than the one in the journal.
    Diverged,
    /// The agent's run ends so.
    End(Box<Ending>),
}

impl Halt {
    pub(crate) fn end(ending: Ending) -> Self {
        Self::End(ending.into())
    }

    pub(crate) fn fail(error: impl Into<String>) -> Self {
        Self::end(Ending::failed(error))
    }

    /// A policy refuses, in these words.
    pub(crate) fn block(refusal: impl Into<String>) -> Self {
        Self::end(Ending::blocked(refusal))
    }
}
