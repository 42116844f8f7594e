//! The part of the fold that remembers what triggers found, and what people were asked.

use terret_core::approvals::Ruling;
use terret_core::event::Approval;
use terret_core::ids::ApprovalId;
use terret_core::policy::Stage;

use crate::record::{Firing, Oversight, SubjectKey};
use crate::state::{Asked, RunState};

impl RunState {
    pub(super) fn take_firings(&mut self, stage: Stage, firings: &[Firing]) {
        self.screening.has_tested_answer |= stage == Stage::Answer;
        let effective = firings.iter().filter(|firing| firing.takes_effect);
        self.screening.fired.extend(effective.map(|firing| (firing.policy.key.clone(), firing.clone())));
    }

    pub(super) fn take_oversight(&mut self, oversight: &Oversight) {
        self.screening.policies.clone_from(&oversight.policies);
        self.hide(oversight);
    }

    /// What an agent's policies keep out of the events, its specialists keep out too.
    fn hide(&mut self, oversight: &Oversight) {
        self.screening.hides_calls |= oversight.hides_calls;
        self.screening.hides_text |= oversight.hides_text;
        self.children.values_mut().for_each(|child| child.hide(oversight));
    }

    pub(super) fn take_readmission(&mut self, oversight: &Oversight, in_force: &[String]) {
        self.take_oversight(oversight);
        self.screening.fired.retain(|key, _| in_force.contains(key));
        self.screening.has_tested_answer = false;
    }

    /// Approvals are numbered here, so that calls side by side cannot take one number.
    pub(super) fn take_approval(&mut self, subject: &SubjectKey, binding: &str, approval: &Approval, at: Option<i64>) {
        let prefix = self.approval_prefix();
        let mut approval = approval.clone();
        approval.id = format!("{prefix}a{}", self.screening.approvals.len() + 1);
        let asked =
            Asked { subject: subject.clone(), binding: binding.into(), approval, listed: false, at, ruling: None };
        self.screening.approvals.push(asked);
    }

    pub(super) fn take_ruling(&mut self, id: &ApprovalId, ruling: &Ruling) {
        if ruling.new_arguments.is_some() {
            self.back_ends.extend(ruling.via.clone());
        }
        self.children.values_mut().for_each(|child| child.take_ruling(id, ruling));
        let Some(asked) = self.screening.approvals.iter_mut().find(|asked| asked.approval.id == id.as_str()) else {
            return;
        };
        asked.ruling = Some(ruling.clone());
        if let Some(arguments) = &ruling.new_arguments
            && let Some(call) = asked.subject.call.as_ref().and_then(|id| self.calls.get_mut(id))
        {
            call.edited = Some(arguments.clone());
            // Verdicts of the first format do not say what they were given for.
            self.screening.verdicts.retain(|(subject, ..), (_, basis)| *subject != asked.subject || basis.is_some());
        }
    }

    pub(super) fn list_approvals(&mut self) {
        self.for_each_approval(&|asked| asked.listed = true);
    }

    fn for_each_approval(&mut self, change: &impl Fn(&mut Asked)) {
        self.screening.approvals.iter_mut().for_each(change);
        self.children.values_mut().for_each(|child| child.for_each_approval(change));
    }
}
