//! The part of the fold that follows each call through the gate.

use terret_core::envelope::{Failure, code};
use terret_core::file::{self, File};
use terret_core::ids::CallId;

use crate::attachments::Attached;
use crate::citations;
use crate::preview::PREVIEW_BYTES;
use crate::prompts;
use crate::record::{Changes, Returned};
use crate::state::{CallState, PATIENCE, Phase, Progress, RunState, Streak};
use crate::tools::builtin::LOAD_SKILL;
use crate::values::StoredValue;

impl RunState {
    pub(super) fn take_request(&mut self, id: &CallId, tool: &str, arguments: &StoredValue, at: i64) {
        let forerunner = self.continues.get(id).and_then(|old| self.calls.get(old));
        // A script that goes on must see the time that it saw before.
        let at = forerunner.map_or(at, |call| call.at);
        self.usage.tool_calls += u64::from(forerunner.is_none());
        let call = CallState {
            tool: tool.into(),
            arguments: arguments.clone(),
            announced: (!self.screening.hides_calls).then(|| arguments.clone()),
            edited: None,
            at,
            seq: self.seq,
            progress: Progress::Requested,
            remote: None,
            was_started: false,
            was_closed_unrun: false,
        };
        self.calls.insert(id.clone(), call);
    }

    pub(super) fn take_shown_arguments(&mut self, id: &CallId, arguments: &StoredValue) {
        let Some(call) = self.calls.get_mut(id) else { return };
        call.announced = Some(arguments.clone());
        if call.edited.is_some() {
            self.step.remarks.push(prompts::edited(&call.tool, &arguments.shown));
            self.step.was_edited = true;
        }
    }

    pub(super) fn advance(&mut self, id: &CallId, progress: Progress) {
        if let Some(call) = self.calls.get_mut(id) {
            self.step.has_started_calls |= progress == Progress::Started;
            call.was_started |= progress == Progress::Started;
            call.progress = progress;
        }
    }

    pub(super) fn take_result(&mut self, id: &CallId, Returned { result, changes, ran, files, .. }: &Returned) {
        self.advance(id, Progress::Finished(result.clone()));
        if let Some(call) = self.calls.get_mut(id) {
            call.was_closed_unrun = !ran && call.has_failed_with(code::CANCELLED);
        }
        self.take_changes(changes);
        self.take_files(files, &changes.attachments);
        self.step.remarks.extend(changes.enclosed.clone());
        self.note_abandoned(id, result);
        if let Ok(data) = result {
            self.note_skill(id, data);
            if changes.found_passages {
                self.step.has_passages = true;
                self.conversation.passages.extend(citations::found_in(&data.shown));
            }
        }
        if self.step.call(id).is_none() {
            return;
        }
        let is_stuck = self.extend_streak(id, result);
        let Some(call) = self.step.calls.iter_mut().find(|call| call.id == *id) else { return };
        call.is_stuck = is_stuck;
        call.found_passages = changes.found_passages;
        call.report.clone_from(&changes.report);
        call.stand_in.clone_from(&changes.stand_in);
        call.variables_set =
            changes.variables.iter().filter(|(_, value)| value.is_some()).map(|(name, _)| name.clone()).collect();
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

    fn take_files(&mut self, returned: &[File], attached: &[Attached]) {
        self.files.extend_from_slice(returned);
        self.attachments.extend_from_slice(attached);
        self.step.images.extend(returned.iter().filter(|file| file::is_shown_to_models(&file.media_type)).cloned());
        self.step.images.extend(attached.iter().filter_map(Attached::for_model));
    }

    /// Remembers a skill that the planner has been shown, so that it outlasts compaction.
    fn note_skill(&mut self, id: &CallId, data: &StoredValue) {
        if self.calls.get(id).is_none_or(|call| call.tool != LOAD_SKILL) {
            return;
        }
        // A block's report shows the skills that it loaded.
        let shown_by = id.parent().filter(|_| self.step.is_code).unwrap_or_else(|| id.clone());
        if self.step.call(&shown_by).is_some() {
            self.conversation.skills.retain(|(_, known)| known["name"] != data.shown["name"]);
            self.conversation.skills.push((shown_by.to_string(), data.shown.clone().into()));
        }
    }

    fn take_changes(&mut self, Changes { variables, plan, answer, definitions, .. }: &Changes) {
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
    fn extend_streak(&mut self, id: &CallId, result: &Result<StoredValue, Failure>) -> bool {
        let before = self.streak.take();
        let (Some(call), Err(failure)) = (self.calls.get(id), result) else { return false };
        let mut streak = Streak {
            tool: call.tool.clone(),
            arguments: call.arguments.clone(),
            failure: failure.clone(),
            same_arguments: 1,
            same_error: 1,
        };
        if let Some(before) = before.filter(|before| before.tool == call.tool) {
            if before.arguments == call.arguments {
                streak.same_arguments += before.same_arguments;
            }
            // A tool's messages often quote the arguments, so its code decides. Scripts all share one code.
            if before.failure.code == failure.code && (failure.code != code::SCRIPT_ERROR || before.failure == *failure)
            {
                streak.same_error += before.same_error;
            }
        }
        let is_stuck = streak.same_error >= PATIENCE && streak.same_arguments < streak.same_error;
        self.streak = Some(streak);
        is_stuck
    }
}
