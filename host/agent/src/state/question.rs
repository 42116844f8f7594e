//! What the journal says of a question that the agent has put to its user.

use terret_core::event::Question;
use terret_core::ids::CallId;

use crate::record::Answer;

#[derive(Debug, PartialEq)]
pub(crate) struct PutQuestion {
    /// The call of `ask_user`.
    pub(crate) call: CallId,
    pub(crate) question: Question,
    /// The run has paused with it in its list.
    pub(crate) listed: bool,
    /// Present once the person has replied, and `None` within if they would not answer.
    pub(crate) reply: Option<Option<Answer>>,
}
