//! The part of the fold that follows specialists, here and on other hosts.

use terret_core::envelope::{Failure, code};
use terret_core::event::Usage;
use terret_core::ids::CallId;
use terret_core::model::Message;
use terret_core::remote::RemoteTask;
use terret_core::tool::DELEGATE_TO;

use super::replies::as_message;
use crate::record::Wait;
use crate::state::{CallState, Delegation, Phase, Progress, RunState};
use crate::values::StoredValue;

impl RunState {
    pub(super) fn add_specialist(&mut self, id: &CallId, agent: &str, forgets: usize) {
        let above = self.delegation.as_ref();
        let path_above = above.map_or(String::new(), |above| format!("{}/", above.agent_path));
        let agent_path = match self.earlier_calls(id).count() {
            0 => format!("{path_above}{agent}"),
            earlier => format!("{path_above}{agent}#{}", earlier + 1),
        };
        let approval_prefix = format!("{}d{}-", self.approval_prefix(), self.children.len() + 1);
        let is_under_a_script = id.parent().is_some() || above.is_some_and(|above| above.is_under_a_script);
        let mut memory = self.conversation.specialists.get(agent).cloned().unwrap_or_default();
        memory.forget_oldest(forgets);
        let mut child = Self::new(self.run.clone(), self.thread.clone(), memory);
        child.delegation = Some(Delegation {
            agent: agent.into(),
            within: self.full_id(id),
            agent_path,
            approval_prefix,
            is_under_a_script,
        });
        // What the caller's policies keep out of the events, its specialists keep out too.
        child.screening.hides_calls = self.screening.hides_calls;
        child.screening.hides_text = self.screening.hides_text;
        self.children.insert(id.clone(), child);
        self.step.has_acted = true;
    }

    /// Time is left out, since the caller's clock runs meanwhile. Tokens are counted from each record.
    pub(super) fn add_specialists_usage(&mut self, before: Usage, after: Usage) {
        let total = &mut self.usage;
        total.steps += after.steps - before.steps;
        total.tool_calls += after.tool_calls - before.tool_calls;
    }

    /// Adds a task that has ended to what its specialist remembers.
    pub(super) fn remember_task(&mut self, id: &CallId) {
        let Some(child) = self.children.get(id) else { return };
        let (Some(delegation), Some(ending)) = (&child.delegation, &child.ending) else { return };
        let memory = self.conversation.specialists.entry(delegation.agent.clone()).or_default();
        if memory.turns == child.conversation.turns {
            *memory = child.checkpoint(ending);
        } else if let Some(answer) = ending.answer.as_ref().filter(|_| child.phase != Phase::Admitting) {
            // Another task of its ended meanwhile. Two histories cannot be one, so this adds only how it came out.
            memory.push(Message::user(&child.request));
            memory.push(as_message(answer));
        }
        memory.turns += 1;
        // They are the whole thread's, so that a caller can pass on its specialist's citations.
        memory.passages.clear();
        self.conversation.passages.extend(child.conversation.passages.clone());
    }

    /// Remembers a remote task whose end was never heard, so that the next delegation can cancel it.
    pub(super) fn note_abandoned(&mut self, id: &CallId, result: &Result<StoredValue, Failure>) {
        let Some(CallState { tool, remote: Some(remote), .. }) = self.calls.get(id) else { return };
        let agent = tool.trim_start_matches(DELEGATE_TO);
        let is_unheard = result.as_ref().is_err_and(|failure| failure.code != code::INPUT_REQUIRED);
        if let Some(task) = remote.task.task.clone().filter(|_| is_unheard) {
            self.conversation.abandoned.insert(agent.into(), task);
        } else if result.is_ok() {
            self.conversation.abandoned.remove(agent);
        }
    }

    pub(super) fn take_remote(&mut self, id: &CallId, agent: &str, task: &RemoteTask, waits: Option<&Wait>) {
        let open_task = task.task.clone().filter(|_| matches!(waits, Some(Wait::Input)));
        self.conversation.remotes.insert(agent.into(), RemoteTask { context: task.context.clone(), task: open_task });
        let Some(call) = self.calls.get_mut(id) else { return };
        let remote = call.remote.get_or_insert_default();
        remote.task = task.clone();
        remote.approvals.clear();
        if let Some(Wait::Approvals(approvals)) = waits {
            remote.approvals.clone_from(approvals);
            remote.round += 1;
            // Nothing is in flight, so passing the call again is safe.
            call.progress = Progress::Requested;
        }
    }
}
