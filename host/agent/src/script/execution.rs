//! Runs a script by turns: it computes until it wants calls made, and goes on with their results.

use terret_core::ids::CallId;
use terret_core::script::{Paused, Step};

use super::{harvest, made_calls, setup};
use crate::context::Context;
use crate::effect::{Effect, EffectId, EffectResult, wrong_result};
use crate::gate::batch::Batch;
use crate::gate::checked::Checked;
use crate::gate::completion::Completion;
use crate::gate::failures::diverged;
use crate::halt::Halt;

pub(crate) struct Execution<'a> {
    call: CallId,
    code: String,
    /// Whether the planner may be shown the report that a block writes.
    may_report: bool,
    calls_made: usize,
    stage: Stage<'a>,
}

enum Stage<'a> {
    Beginning,
    Computing(EffectId),
    Calling { paused: Option<Box<dyn Paused>>, ids: Vec<CallId>, batch: Batch<'a> },
}

impl<'a> Execution<'a> {
    pub(crate) fn new(call: CallId, code: String) -> Self {
        Self { call, code, may_report: false, calls_made: 0, stage: Stage::Beginning }
    }

    pub(crate) fn advance(&mut self, context: &mut Context<'_, 'a>) -> Result<Completion, Halt> {
        let mut completion = match self.play(context) {
            Err(Halt::Diverged) => Err(diverged()).into(),
            completion => completion?,
        };
        // Only a replay that stopped short can have left some of its calls open.
        context.journal.close_open_calls(context.scope.path(), Some(&self.call), false);
        if !self.may_report {
            completion.changes.report = None;
            completion.changes.stand_in = None;
        }
        if let Err(failure) = &mut completion.outcome.result {
            self.add_made_calls(&mut failure.error, false, context);
            if let Some(report) = &mut completion.changes.report {
                // A report has shown the results of the other calls.
                self.add_made_calls(report, true, context);
            }
        }
        Ok(completion)
    }

    fn play(&mut self, context: &mut Context<'_, 'a>) -> Result<Completion, Halt> {
        let toolbox = &context.agent().toolbox;
        loop {
            self.stage = match &mut self.stage {
                Stage::Beginning => {
                    let prepared = setup::prepare(&self.call, &self.code, context);
                    self.may_report = prepared.may_report;
                    Stage::Computing(context.perform(prepared.effect))
                }
                Stage::Computing(id) => {
                    let EffectResult::Stepped(step) = context.result(*id)? else { wrong_result() };
                    match step {
                        Ok(Step::Calls(paused, wanted)) => self.make_calls(paused, wanted, context),
                        Ok(Step::Finished(_)) if self.once_made_more(context) => return Err(Halt::Diverged),
                        Ok(Step::Finished(finish)) => return Ok(harvest::finished(finish, toolbox)),
                        Ok(Step::Raised(raised)) => return Ok(harvest::raised(raised, toolbox)),
                        Err(failure) => return Ok(Err(failure).into()),
                    }
                }
                Stage::Calling { paused, ids, batch } => {
                    batch.advance(context)?;
                    let results: Option<_> = ids.iter().map(|id| context.state().result_of(id).cloned()).collect();
                    let (script, results) = paused.take().zip(results).ok_or(Halt::Diverged)?;
                    Stage::Computing(context.perform(Effect::ResumeScript { script, results }))
                }
            }
        }
    }

    fn make_calls(
        &mut self,
        paused: Box<dyn Paused>,
        wanted: Vec<(String, String)>,
        context: &Context<'_, 'a>,
    ) -> Stage<'a> {
        let mut ids = Vec::new();
        let mut calls = Vec::new();
        for (name, arguments) in wanted {
            self.calls_made += 1;
            let id = context.state().id_within(&self.call, self.calls_made);
            calls.push(Checked::new(id.clone(), &name, &arguments, &context.agent().toolbox));
            ids.push(id);
        }
        Stage::Calling { paused: Some(paused), ids, batch: Batch::new(calls) }
    }

    /// Whether the journal has a call of this script's that its replay has not made.
    fn once_made_more(&self, context: &Context<'_, 'a>) -> bool {
        let state = context.state();
        state.calls.contains_key(&state.id_within(&self.call, self.calls_made + 1))
    }

    fn add_made_calls(&self, text: &mut String, changes_only: bool, context: &Context<'_, 'a>) {
        if let Some(made) = made_calls::describe(&self.call, context.state(), &context.agent().toolbox, changes_only) {
            *text = format!("{text}\n{made}");
        }
    }
}
