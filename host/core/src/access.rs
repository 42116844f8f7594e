//! Who may read and steer a run.

use crate::people::{ADMIN, Person};
use crate::store::RunSummary;
use crate::trigger::is_unattended;

impl Person {
    pub fn may_read(&self, run: &RunSummary) -> bool {
        self.name == run.user || self.has_role(ADMIN) || (self.is_sole_user && run.trigger.is_some())
    }

    /// Whether they may answer, resume and cancel a run.
    pub fn may_steer(&self, run: &RunSummary) -> bool {
        self.name == run.user || (self.runs_the_app() && is_unattended(&run.user, run.trigger.as_ref()))
    }
}
