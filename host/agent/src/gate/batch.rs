//! The calls of one step, or of one pause of a script.
//!
//! Read-only calls and delegations that are next to each other form a group, and run side by side. Every other call
//! is a group of its own. Groups run in order.

use std::collections::VecDeque;

use terret_core::store::Append;

use super::call::Call;
use super::checked::Checked;
use crate::context::Context;
use crate::halt::Halt;
use crate::record::Record;
use crate::settings::limit_reached;
use crate::values::{PromptBudget, StoredValue};

/// Each call in flight may hold its plugin's whole memory cap.
const SIDE_BY_SIDE: usize = 16;

pub(crate) struct Batch<'a> {
    /// Those of later groups, which have not reached the gate.
    later: VecDeque<Checked<'a>>,
    /// Those of this group that wait for room.
    queued: VecDeque<Call<'a>>,
    active: Vec<Call<'a>>,
    /// Once a call waits, later groups go as far as their own approvals, so that all are listed at once.
    is_waiting: bool,
    /// The run ends so, once the calls within its limit have run.
    over_limit: Option<Halt>,
}

impl<'a> Batch<'a> {
    pub(crate) fn new(calls: impl IntoIterator<Item = Checked<'a>>) -> Self {
        Self {
            later: calls.into_iter().collect(),
            queued: VecDeque::new(),
            active: Vec::new(),
            is_waiting: false,
            over_limit: None,
        }
    }

    /// Succeeds when every call has its result in the journal.
    pub(crate) fn advance(&mut self, context: &mut Context<'_, 'a>) -> Result<(), Halt> {
        for call in std::mem::take(&mut self.active) {
            self.advance_call(call, context)?;
        }
        loop {
            while self.active.len() < SIDE_BY_SIDE
                && let Some(call) = self.queued.pop_front()
            {
                self.advance_call(call, context)?;
            }
            if !self.active.is_empty() {
                return Err(Halt::Pending);
            }
            if let Some(halt) = self.over_limit.take() {
                return Err(halt);
            }
            if self.later.is_empty() {
                return if self.is_waiting { Err(Halt::Waiting) } else { Ok(()) };
            }
            self.request_group(context)?;
        }
    }

    fn advance_call(&mut self, mut call: Call<'a>, context: &mut Context<'_, 'a>) -> Result<(), Halt> {
        match call.advance(context) {
            Err(Halt::Pending) => self.active.push(call),
            Err(Halt::Waiting) => self.is_waiting = true,
            other => other?,
        }
        Ok(())
    }

    fn request_group(&mut self, context: &mut Context<'_, 'a>) -> Result<(), Halt> {
        let size = self.later.iter().take_while(|call| call.can_run_side_by_side()).count().max(1);
        for call in self.later.drain(..size) {
            match request(&call, context) {
                Ok(()) => self.queued.push_back(Call::new(call, !self.is_waiting)),
                Err(ending @ Halt::End(_)) => {
                    self.over_limit = Some(ending);
                    break;
                }
                Err(halt) => return Err(halt),
            }
        }
        Ok(())
    }
}

/// Journals that a call has reached the gate, unless it had before.
fn request(call: &Checked<'_>, context: &mut Context<'_, '_>) -> Result<(), Halt> {
    let mut with = Append::default();
    let arguments = StoredValue::new(call.arguments.clone(), PromptBudget::RECORD, &mut with.blobs);
    if let Some(known) = context.state().calls.get(&call.id) {
        let is_another_call = known.tool != call.name || known.arguments != arguments;
        return if is_another_call && call.id.parent().is_some() { Err(Halt::Diverged) } else { Ok(()) };
    }
    let limit = context.shared_limits().tool_calls;
    if context.root().usage.tool_calls >= limit && !context.state().continues.contains_key(&call.id) {
        return Err(Halt::fail(limit_reached("tool_calls", limit)));
    }
    let at = context.now_millis();
    context.append_with(Record::CallRequested { id: call.id.clone(), tool: call.name.clone(), arguments, at }, with);
    Ok(())
}
