//! A run's approvals, as the rows that listings across runs are made from.

use std::collections::HashSet;

use serde_json::json;
use terret_core::approvals::{ApprovalRow, ListedApproval, Ruling};
use terret_core::event::{Approval, Status};
use terret_core::ids::ApprovalId;
use terret_core::people::Person;

use super::log::Journal;
use crate::authority;
use crate::record::Record;
use crate::request::Refusal;
use crate::state::{Asked, RunState};

impl Journal {
    /// An approval that the run has asked for, whatever has become of it.
    pub fn approval(&self, id: &ApprovalId) -> Option<&Approval> {
        self.state().find_approval(id).map(|asked| &asked.approval)
    }

    /// What was decided about one, if anything was.
    pub fn ruling(&self, id: &ApprovalId) -> Option<&Ruling> {
        self.state().find_approval(id)?.ruling.as_ref()
    }

    /// Whether a person may decide one of its approvals.
    pub fn check_authority(&self, person: &Person, approval: &Approval) -> Result<(), Refusal> {
        authority::check(person, approval, self.state())
    }

    /// Every row, for a run that was stored before there were any.
    pub fn approval_rows(&self) -> Vec<ApprovalRow> {
        self.rows_where(|_| true)
    }

    /// Those that a record has changed, once it has been folded.
    pub(super) fn rows_changed_by(&self, record: &Record) -> Vec<ApprovalRow> {
        match record {
            Record::Decided { id, .. } => {
                let decided = self.state().all_approvals().filter(|asked| asked.id() == *id);
                decided.map(|asked| row(asked, false, self.state())).collect()
            }
            Record::Finished { .. } => self.rows_where(|asked| asked.ruling.is_none()),
            _ => Vec::new(),
        }
    }

    fn rows_where(&self, is_wanted: impl Fn(&Asked) -> bool) -> Vec<ApprovalRow> {
        let state = self.state();
        let may_go_on = state.ending.as_ref().is_none_or(|ending| ending.status == Status::Waiting);
        let pending: HashSet<_> = state.pending_approvals().map(|asked| &asked.approval.id).collect();
        let listed = state.all_approvals().filter(|asked| asked.listed && is_wanted(asked));
        listed.map(|asked| row(asked, may_go_on && pending.contains(&asked.approval.id), state)).collect()
    }
}

fn row(asked: &Asked, is_waiting: bool, state: &RunState) -> ApprovalRow {
    let Asked { approval, ruling, at, .. } = asked;
    let mut listed = ListedApproval::default();
    listed.run = state.run.to_string();
    listed.user.clone_from(&state.thread.owner);
    listed.approval = approval.clone();
    listed.asked_at = *at;
    listed.ruling.clone_from(ruling);
    ApprovalRow {
        key: format!("{}/{}/{}", state.run, approval.id, at.unwrap_or(0)),
        goes_with_thread: approval.approvers.is_empty() || ruling.is_none(),
        is_waiting,
        is_unattended: state.is_unattended(),
        approvers: json!(approval.approvers).to_string(),
        requesters: json!(Vec::from_iter(state.requesters())).to_string(),
        expires_at: approval.expires_at,
        decided_at: ruling.as_ref().map(|ruling| ruling.at.unwrap_or(0)),
        listed: json!(listed).to_string(),
    }
}
