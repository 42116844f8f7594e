//! What policies and people have decided in a run.

use std::collections::HashMap;

use terret_core::approvals::Ruling;
use terret_core::event::Approval;
use terret_core::ids::ApprovalId;
use terret_core::policy::{Stage, Verdict};

use crate::record::{Firing, SubjectKey};
use crate::values::StoredValue;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Screening {
    /// A hash of the policies that the request has passed.
    pub(crate) policies: String,
    /// The run is one delegation, and they have refused its task.
    pub(crate) has_refused_task: bool,
    /// The policies whose triggers fired, by key.
    pub(crate) fired: HashMap<String, Firing>,
    pub(crate) has_tested_answer: bool,
    /// By what was judged, the policy's key, and whether it was a second look.
    pub(crate) verdicts: HashMap<(SubjectKey, String, bool), Judgement>,
    pub(crate) approvals: Vec<Asked>,
    pub(crate) deciding_messages: Vec<String>,
    /// A policy may change or refuse these, so no event shows them until it has run.
    pub(crate) hides_request: bool,
    pub(crate) hides_calls: bool,
    pub(crate) hides_text: bool,
}

/// A verdict, and a hash of the policy and the subject that it was given for.
type Judgement = (Verdict<StoredValue>, Option<String>);

/// Something that a person has been asked.
#[derive(Debug, PartialEq)]
pub(crate) struct Asked {
    pub(crate) subject: SubjectKey,
    /// A hash of all that the approval covers.
    pub(crate) binding: String,
    pub(crate) approval: Approval,
    /// The run has paused with it in its list.
    pub(crate) listed: bool,
    /// When it was asked, in milliseconds since 1970.
    pub(crate) at: Option<i64>,
    pub(crate) ruling: Option<Ruling>,
}

impl Asked {
    /// A remote specialist's approval is bound to nothing here, and its call is not this app's to change.
    pub(crate) fn can_be_edited(&self) -> bool {
        self.subject.stage == Stage::ToolCall && !self.binding.is_empty()
    }

    pub(crate) fn id(&self) -> ApprovalId {
        ApprovalId::new(&self.approval.id)
    }
}

impl Screening {
    /// The newest thing that a person was asked about a subject.
    pub(crate) fn last_asked(&self, subject: &SubjectKey) -> Option<&Asked> {
        self.approvals.iter().rfind(|asked| asked.subject == *subject)
    }
}
