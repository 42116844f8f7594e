//! The one path that every tool call takes: resolve, coerce, validate, policies, approval, journal,
//! run, policies, journal.
//!
//! Each stage first looks at what the journal holds for the call, so passing a call again after a
//! crash picks up where it stopped.

mod checked;
mod coerce;
mod context;
mod delegation;
mod made_calls;
mod remote;
mod screening;
mod script;

use std::time::Instant;

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use terret_core::envelope::{Failure, code};
use terret_core::event::PlanStep;
use terret_core::model::ToolCall;
use terret_core::policy::Stage;
use terret_core::store::{Append, Blob};
use terret_core::tool::ToolOutcome;
use terret_core::trace::{record_content, record_error};
use tracing::Instrument;

pub(crate) use checked::{Checked, parent_of};
pub(crate) use coerce::coerce;
use screening::Permit;

use crate::driver::{Halt, Run, keep};
use crate::harness::now_millis;
use crate::journal::record::{Effects, Record, Returned};
use crate::settings::limit_reached;
use crate::spans;
use crate::state::{Progress, RunState};
use crate::tools::builtin::Builtin;
use crate::tools::{Runner, Tool};
use crate::values::{Kept, Room};

/// Each call in flight may hold its plugin's whole memory cap.
const SIDE_BY_SIDE: usize = 16;
/// How much of what a tool printed is kept, from the end.
const OUTPUT_KEPT: usize = 16 * 1024;

/// All that is committed when a call ends.
struct Completion {
    outcome: ToolOutcome,
    effects: Effects,
    blobs: Vec<Blob>,
}

impl<T: Into<ToolOutcome>> From<T> for Completion {
    fn from(outcome: T) -> Self {
        Self { outcome: outcome.into(), effects: Effects::default(), blobs: Vec::new() }
    }
}

impl Run<'_> {
    /// Read-only calls and delegations that are next to each other run side by side, and the others in order.
    /// Boxed, since a script comes back here with its own calls.
    pub(crate) fn pass_all<'a>(&'a self, calls: &'a [ToolCall]) -> BoxFuture<'a, Result<(), Halt>> {
        Box::pin(async move {
            let calls: Vec<_> = calls.iter().map(|call| Checked::new(call, &self.harness.toolbox)).collect();
            let groups: Vec<_> = calls.chunk_by(|a, b| a.can_run_side_by_side() && b.can_run_side_by_side()).collect();
            // Once a call waits, later ones go as far as their own approvals, so that all are listed at once.
            let mut is_waiting = false;
            for group in groups {
                let (mut passes, mut halt) = (Vec::new(), Ok(()));
                for call in group {
                    halt = self.request(call).await;
                    match halt {
                        Ok(()) => passes.push(self.pass(call, !is_waiting)),
                        // Calls within the run's limit still run.
                        Err(Halt::End(_)) => break,
                        Err(halt) => return Err(halt),
                    }
                }
                let mut passes = stream::iter(passes).buffer_unordered(SIDE_BY_SIDE);
                while let Some(passed) = passes.next().await {
                    match passed {
                        Err(Halt::Waiting) => is_waiting = true,
                        passed => passed?,
                    }
                }
                halt?;
            }
            if is_waiting { Err(Halt::Waiting) } else { Ok(()) }
        })
    }

    async fn request(&self, call: &Checked<'_>) -> Result<(), Halt> {
        let (arguments, with) = keep(call.arguments.clone());
        {
            let (made, limit) = (self.journal.root().await.usage.tool_calls, self.shared_limits().tool_calls);
            let state = self.journal.state().await;
            match state.calls.get(&call.id) {
                Some(known)
                    if parent_of(&call.id).is_some() && (known.tool != call.name || known.arguments != arguments) =>
                {
                    return Err(Halt::Diverged);
                }
                Some(_) => return Ok(()),
                None if made >= limit && !state.continues.contains_key(&call.id) => {
                    return Err(Halt::fail(limit_reached("tool_calls", limit)));
                }
                None => {}
            }
        }
        let record =
            Record::CallRequested { id: call.id.clone(), tool: call.name.clone(), arguments, at: now_millis() };
        Ok(self.journal.append_with(record, with).await?)
    }

    async fn pass(&self, call: &Checked<'_>, may_run: bool) -> Result<(), Halt> {
        let (progress, admitted) = {
            let state = self.journal.state().await;
            (state.calls.get(&call.id).map(|known| known.progress.clone()), self.admit(call, &state))
        };
        let was_started = match progress {
            Some(Progress::Finished(_)) => return Ok(()),
            Some(Progress::Returned(returned)) => return self.screen_result(call, *returned).await,
            progress => matches!(progress, Some(Progress::Started)),
        };
        let permit = match admitted {
            Ok(tool) => self.screen_call(call, tool).await?,
            Err(failure) => self.announce(&call.id, &call.arguments).await.map(|()| Err(failure))?,
        };
        let (start, ran) = (Instant::now(), was_started || permit.is_ok());
        let completion = match permit {
            Ok(_) if !may_run => return Err(Halt::Waiting),
            Ok(permit) => self.run_in_span(call, permit).await?,
            Err(failure) => Err(failure).into(),
        };
        self.conclude(call, completion, start, ran).await
    }

    /// The tool to run, or why the run's own history forbids it.
    fn admit<'a>(&self, call: &Checked<'a>, state: &RunState) -> Result<&'a Tool, Failure> {
        if state.calls.get(&call.id).is_some_and(|known| matches!(known.progress, Progress::Started)) {
            return call.runnable().ok().filter(|tool| tool.spec.is_repeatable()).ok_or_else(interrupted);
        }
        if state.step.answer.is_some() {
            return Err(Failure::new(code::CANCELLED, "The final answer was given before this call."));
        }
        if state.is_repeat(&call.id) {
            return Err(Failure::new(
                code::REPEATED,
                "This same call has just failed twice. Change it, or try another way.",
            ));
        }
        match &state.step.objection {
            Some(reason) if call.may_change_things(&self.harness.toolbox) => {
                Err(Failure::new(code::DENIED, format!("A reviewer stopped this call: {reason}")))
            }
            _ => call.runnable(),
        }
    }

    async fn run_in_span(&self, call: &Checked<'_>, permit: Permit<'_>) -> Result<Completion, Halt> {
        let ((tool, arguments), span) = (permit.open(), spans::tool(&call.name, &call.id));
        record_content(&span, "gen_ai.tool.call.arguments", || arguments.clone());
        let completion = self.run_tool(&call.id, tool, arguments).instrument(span.clone()).await?;
        match &completion.outcome.result {
            Err(failure) => record_error(&span, &failure.code),
            // No policy has passed this yet.
            Ok(_) if !self.policies_for_call(Stage::ToolResult, &call.name).await.is_empty() => {}
            Ok(data) => record_content(&span, "gen_ai.tool.call.result", || data.clone()),
        }
        Ok(completion)
    }

    async fn run_tool(&self, id: &str, tool: &Tool, arguments: Value) -> Result<Completion, Halt> {
        let (source, name) = match &tool.runner {
            Runner::Source { source, name } => (source, name),
            Runner::Specialist(agent) => return Ok(self.delegate(id, agent, arguments).await?.into()),
            Runner::Builtin(builtin) => return self.run_builtin(id, *builtin, &arguments).await,
        };
        if !tool.spec.is_read_only() {
            self.mark_started(id).await?;
        }
        let mut outcome = source.call(name, arguments, self.context(id).await).await;
        outcome.result = outcome.result.and_then(|data| tool.check_result(&data).map(|()| data));
        Ok(outcome.into())
    }

    /// On disk before anything happens, so that a crash cannot make it happen twice.
    async fn mark_started(&self, id: &str) -> Result<(), Halt> {
        let with = Append { sync: true, ..Append::default() };
        Ok(self.journal.append_with(Record::CallStarted { id: id.to_owned() }, with).await?)
    }

    async fn run_builtin(&self, id: &str, builtin: Builtin, arguments: &Value) -> Result<Completion, Halt> {
        let text = |name: &str| arguments[name].as_str().unwrap_or_default();
        Ok(match builtin {
            Builtin::RunPython => self.run_script(id, text("code")).await?,
            Builtin::FindTools => Ok(self.harness.toolbox.find(text("query"), &*self.harness.embedder).await).into(),
            Builtin::FindSkills => {
                Ok(self.harness.toolbox.skills.find(text("query"), &*self.harness.embedder).await).into()
            }
            Builtin::LoadSkill => self.harness.toolbox.skills.load(text("name")).into(),
            Builtin::ReadSkillFile => self.harness.toolbox.skills.read(text("name"), text("path")).await.into(),
            Builtin::UpdatePlan => {
                let lines = arguments["steps"].as_array().into_iter().flatten().filter_map(Value::as_str);
                let plan = Some(lines.map(PlanStep::parse).collect());
                Completion { effects: Effects { plan, ..Effects::default() }, ..Ok(json!("The plan is set.")).into() }
            }
            Builtin::CallTool => unreachable!("checking a call unwraps it"),
        })
    }

    async fn conclude(
        &self,
        call: &Checked<'_>,
        completion: Completion,
        start: Instant,
        ran: bool,
    ) -> Result<(), Halt> {
        let micros = start.elapsed().as_micros() as u64;
        let Completion { outcome: ToolOutcome { result, mut output, state }, effects, mut blobs } = completion;
        output.drain(..output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_KEPT)));
        let room = self.room(call).await;
        let result = result.map(|data| Kept::new(data, room, &mut blobs));
        let with = Append { state: state.filter(|_| result.is_ok()), blobs, ..Append::default() };
        let wrote = with
            .state
            .as_ref()
            .map(|change| (change.lease.key.plugin.clone(), change.writes.keys().cloned().collect()));
        let (id, returned) = (call.id.clone(), Returned { result, ran, effects, micros, output, wrote });
        if self.policies_for_call(Stage::ToolResult, &call.name).await.is_empty() {
            return Ok(self.journal.append_with(Record::CallFinished { id, returned }, with).await?);
        }
        self.journal.append_with(Record::CallReturned { id, returned: returned.clone() }, with).await?;
        self.screen_result(call, returned).await
    }

    async fn room(&self, call: &Checked<'_>) -> Room {
        if call.tool.and_then(Tool::builtin).is_some_and(Builtin::is_never_cut) {
            Room { whole: usize::MAX, prose: 0 }
        } else if parent_of(&call.id).is_some() {
            Room::RECORD
        } else {
            Room::in_prompt(self.harness.settings.limits.inline_result, self.journal.state().await.prose_shown)
        }
    }
}

pub(crate) fn interrupted() -> Failure {
    Failure::new(
        code::INTERRUPTED,
        "The host stopped during this call, so it may have happened. Check before you repeat it.",
    )
}

fn diverged() -> Failure {
    let error = "After a restart the script diverged from the calls that it had made, so it was stopped. Those \
        calls did happen.";
    Failure::new(code::SCRIPT_ERROR, error)
}
