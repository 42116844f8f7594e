//! The part of the fold that follows each call through the gate.

use std::collections::HashSet;

use terret_core::envelope::{Failure, code};

use super::{Phase, RemoteCall, RunState};
use crate::gate::parent_of;
use crate::journal::record::{Effects, Returned};
use crate::preview::PREVIEW_BYTES;
use crate::tools::builtin::LOAD_SKILL;
use crate::values::Kept;

/// At this many failures in a row, the harness steps in.
const PATIENCE: u32 = 3;

pub(crate) struct CallState {
    pub(crate) tool: String,
    pub(crate) arguments: Kept,
    /// The arguments as events show them. Absent until its policies have seen them.
    pub(crate) announced: Option<Kept>,
    /// When it reached the gate, in milliseconds since 1970.
    pub(crate) at: i64,
    /// Its place among the run's records.
    pub(crate) seq: u64,
    pub(crate) progress: Progress,
    pub(crate) remote: Option<RemoteCall>,
    /// Its run ended before its tool began.
    pub(super) was_closed_unrun: bool,
}

#[derive(Clone)]
pub(crate) enum Progress {
    Requested,
    Started,
    Returned(Box<Returned>),
    Finished(Result<Kept, Failure>),
}

impl CallState {
    /// Of a call that has no result yet.
    pub(crate) fn may_have_run(&self) -> bool {
        match &self.progress {
            Progress::Returned(returned) => returned.ran,
            progress => matches!(progress, Progress::Started),
        }
    }

    pub(crate) fn result(&self) -> Option<&Result<Kept, Failure>> {
        match &self.progress {
            Progress::Finished(result) => Some(result),
            _ => None,
        }
    }
}

/// The planner's own calls that have failed in a row, all of one tool.
pub(crate) struct Streak {
    tool: String,
    arguments: Kept,
    failure: Failure,
    same_arguments: u32,
    same_error: u32,
}

impl RunState {
    pub(crate) fn result_of(&self, id: &str) -> Option<&Result<Kept, Failure>> {
        self.calls.get(id)?.result()
    }

    /// The id that a call asks for, or if that will not do, another that is new to the thread and not yet `taken`.
    pub(crate) fn free_call_id(&self, wanted: &str, taken: &mut HashSet<String>) -> String {
        let mut id = wanted.to_owned();
        let mut number = self.calls.len() + taken.len();
        while !is_fit_id(&id)
            || self.calls.contains_key(&id)
            || self.conversation.has_call(&id)
            || !taken.insert(id.clone())
        {
            number += 1;
            id = format!("call_{number}");
        }
        id
    }

    /// Whether a policy or a person has said no to a call in this run.
    pub(crate) fn was_refused_a_call(&self) -> bool {
        self.calls.values().any(|call| matches!(call.result(), Some(Err(failure)) if failure.code == code::DENIED))
    }

    /// Whether a call of the planner's is the very one that has just failed twice.
    pub(crate) fn is_repeat(&self, id: &str) -> bool {
        let (Some(streak), Some(call), Some(_)) = (&self.streak, self.calls.get(id), self.step.call(id)) else {
            return false;
        };
        streak.same_arguments + 1 >= PATIENCE && streak.tool == call.tool && streak.arguments == call.arguments
    }

    pub(super) fn take_request(&mut self, id: &str, tool: &str, arguments: &Kept, at: i64) {
        let forerunner = self.continues.get(id).and_then(|old| self.calls.get(old));
        // A script that goes on must see the time that it saw before.
        let at = forerunner.map_or(at, |call| call.at);
        self.usage.tool_calls += u64::from(forerunner.is_none());
        let call = CallState {
            tool: tool.into(),
            arguments: arguments.clone(),
            announced: (!self.screening.hides_calls).then(|| arguments.clone()),
            at,
            seq: self.seq,
            progress: Progress::Requested,
            remote: None,
            was_closed_unrun: false,
        };
        self.calls.insert(id.to_owned(), call);
    }

    pub(super) fn advance(&mut self, id: &str, progress: Progress) {
        if let Some(call) = self.calls.get_mut(id) {
            self.step.has_started_calls |= matches!(progress, Progress::Started);
            call.progress = progress;
        }
    }

    pub(super) fn take_result(&mut self, id: &str, Returned { result, effects, ran, .. }: &Returned) {
        self.advance(id, Progress::Finished(result.clone()));
        if let (Some(call), Err(failure)) = (self.calls.get_mut(id), result) {
            call.was_closed_unrun = !ran && failure.code == code::CANCELLED;
        }
        self.take_effects(effects);
        self.note_abandoned(id, result);
        // A block's report shows the skills that it loaded.
        let shown_by = parent_of(id).filter(|_| self.step.is_code).unwrap_or(id);
        if let (Ok(data), Some(LOAD_SKILL)) = (result, self.calls.get(id).map(|call| call.tool.as_str()))
            && self.step.call(shown_by).is_some()
        {
            self.conversation.skills.retain(|(_, known)| known["name"] != data.shown["name"]);
            self.conversation.skills.push((shown_by.to_owned(), data.shown.clone().into()));
        }
        if self.step.call(id).is_none() {
            return;
        }
        let is_stuck = self.extend_streak(id, result);
        let Some(call) = self.step.calls.iter_mut().find(|call| call.written.id == id) else { return };
        call.is_stuck = is_stuck;
        call.report.clone_from(&effects.report);
        call.stand_in.clone_from(&effects.stand_in);
        call.kept =
            effects.variables.iter().filter(|(_, value)| value.is_some()).map(|(name, _)| name.clone()).collect();
        if let (Some(variable), Ok(data)) = (&call.variable, result) {
            self.conversation.variables.insert(variable.clone(), data.clone());
            if data.preview_of.is_some() {
                self.prose_shown += data.shown.to_string().len().saturating_sub(PREVIEW_BYTES);
            }
        }
        if matches!(self.phase, Phase::Calling | Phase::Reviewing) && self.pending().next().is_none() {
            self.close_step();
        }
    }

    fn take_effects(&mut self, Effects { variables, plan, answer, definitions, .. }: &Effects) {
        for (name, value) in variables {
            self.conversation.definitions.remove(name);
            match value {
                Some(value) => self.conversation.variables.insert(name.clone(), value.clone()),
                None => self.conversation.variables.remove(name),
            };
        }
        self.conversation.definitions.extend(definitions.clone());
        self.step.has_acted |= !variables.is_empty() || !definitions.is_empty() || plan.is_some();
        if let Some(plan) = plan {
            self.plan.clone_from(plan);
        }
        if answer.is_some() {
            self.step.answer.clone_from(answer);
        }
    }

    /// Says whether the planner keeps getting one error though it changes the arguments.
    fn extend_streak(&mut self, id: &str, result: &Result<Kept, Failure>) -> bool {
        let before = self.streak.take();
        let (Some(call), Err(failure)) = (self.calls.get(id), result) else { return false };
        let before = before.filter(|streak| streak.tool == call.tool);
        let count = |same: &dyn Fn(&Streak) -> Option<u32>| before.as_ref().and_then(same).unwrap_or(0) + 1;
        // A tool's messages often quote the arguments, so its code decides. Scripts all share one code.
        let is_same =
            |other: &Failure| other.code == failure.code && (failure.code != code::SCRIPT_ERROR || other == failure);
        let same_arguments = count(&|streak| (streak.arguments == call.arguments).then_some(streak.same_arguments));
        let same_error = count(&|streak| is_same(&streak.failure).then_some(streak.same_error));
        let (tool, arguments, failure) = (call.tool.clone(), call.arguments.clone(), failure.clone());
        self.streak = Some(Streak { tool, arguments, failure, same_arguments, same_error });
        same_error >= PATIENCE && same_arguments < same_error
    }
}

/// A slash is kept for the ids of calls that other calls make.
fn is_fit_id(id: &str) -> bool {
    (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'/')
}
