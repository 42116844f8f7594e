//! The part of the fold that remembers what the user was asked, and what they answered.

use terret_core::event::Question;
use terret_core::ids::CallId;

use crate::record::Answer;
use crate::state::{PutQuestion, RunState};

impl RunState {
    /// Questions are numbered here, so that calls side by side cannot take one number.
    pub(super) fn take_question(&mut self, call: &CallId, question: &Question) {
        let prefix = self.approval_prefix();
        let mut question = question.clone();
        question.id = format!("{prefix}q{}", self.questions.len() + 1);
        self.questions.push(PutQuestion { call: call.clone(), question, listed: false, reply: None });
    }

    pub(super) fn take_answer(&mut self, id: &str, answer: Option<&Answer>) {
        self.for_each_question(&|put| {
            if put.question.id == id {
                put.reply = Some(answer.cloned());
            }
        });
    }

    pub(super) fn list_questions(&mut self) {
        self.for_each_question(&|put| put.listed = true);
    }

    fn for_each_question(&mut self, change: &impl Fn(&mut PutQuestion)) {
        self.questions.iter_mut().for_each(change);
        self.children.values_mut().for_each(|child| child.for_each_question(change));
    }
}
