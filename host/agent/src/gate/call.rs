//! One call's way through the gate.

use std::time::Duration;

use serde_json::{Value, json};
use terret_core::envelope::{Failure, code};
use terret_core::policy;
use terret_core::store::Append;
use terret_core::trace::{record_content, record_error};
use tracing::Span;

use super::checked::Checked;
use super::completion::Completion;
use super::delegation::{self, with_names, with_values};
use super::failures::interrupted;
use super::result::{self, ResultScreening};
use super::running::Running;
use crate::context::Context;
use crate::halt::Halt;
use crate::policies::approval;
use crate::policies::input::InputScreening;
use crate::policies::round::{Round, Screened, Subject};
use crate::record::{Record, Returned};
use crate::spans;
use crate::state::{CallState, Progress};
use crate::tools::Tool;
use crate::tools::builtin::Builtin;
use crate::untrusted::Inquiry;
use crate::values::{PromptBudget, StoredValue};

pub(super) struct Call<'a> {
    checked: Checked<'a>,
    /// False behind a call that waits for a person. It then goes only as far as its own approval.
    may_run: bool,
    stage: Stage<'a>,
}

enum Stage<'a> {
    /// It is in the journal, which says how far it has come.
    Requested,
    /// It delegates in a run that has no request, so its task is put before the policies on requests.
    ScreeningTask {
        tool: &'a Tool,
        arguments: Value,
        screening: Box<InputScreening<'a>>,
    },
    /// Its policies are being asked.
    Screening {
        tool: &'a Tool,
        round: Round<'a>,
    },
    /// They have passed it, and the guard against untrusted content looks at where it is aimed.
    Guarding {
        tool: &'a Tool,
        screened: Screened<'a>,
        inquiry: Option<Inquiry>,
    },
    Running {
        work: Running<'a>,
        since: Duration,
        span: Span,
    },
    /// What came of it is in the journal, and its policies have yet to see that.
    Returned(Returned),
    ScreeningResult(ResultScreening<'a>),
    Finished,
}

impl<'a> Call<'a> {
    pub(super) fn new(checked: Checked<'a>, may_run: bool) -> Self {
        Self { checked, may_run, stage: Stage::Requested }
    }

    pub(super) fn advance(&mut self, context: &mut Context<'_, 'a>) -> Result<(), Halt> {
        let call = &self.checked;
        loop {
            self.stage = match &mut self.stage {
                Stage::Requested => begin(call, context)?,
                Stage::ScreeningTask { tool, arguments, screening } => match screening.advance(context)? {
                    Ok(passed) => screen(call, tool, delegation::as_screened(arguments.take(), passed), context),
                    Err(rejection) => {
                        if call.id.parent().is_none() {
                            context.append(Record::TaskRefused);
                        }
                        refuse(call, Failure::new(code::DENIED, rejection.words), context)
                    }
                },
                Stage::Screening { tool, round } => {
                    let mut screened = round.advance(context)?;
                    Stage::Guarding { tool, inquiry: approval::inquiry(&mut screened, tool, context), screened }
                }
                Stage::Guarding { tool, screened, inquiry } => {
                    if let Some(inquiry) = inquiry {
                        screened.untrusted = inquiry.advance(context)?;
                    }
                    match clear(call, tool, screened, context)? {
                        // A question changes nothing, so the person is given it together with the approvals.
                        Ok(_) if !self.may_run && tool.builtin() != Some(Builtin::AskUser) => {
                            return Err(Halt::Waiting);
                        }
                        Ok(arguments) => run(call, tool, arguments, context),
                        Err(failure) => refuse(call, failure, context),
                    }
                }
                Stage::Running { work, since, span } => {
                    let completion = span.in_scope(|| work.advance(context))?;
                    trace_result(span, call, &completion, context);
                    let took = context.now.saturating_sub(*since);
                    stage_after(result::record(call, completion, took, true, context))
                }
                Stage::Returned(returned) => Stage::ScreeningResult(ResultScreening::new(call, returned, context)?),
                Stage::ScreeningResult(screening) => {
                    screening.advance(call, context)?;
                    Stage::Finished
                }
                Stage::Finished => return Ok(()),
            }
        }
    }
}

fn begin<'a>(call: &Checked<'a>, context: &mut Context<'_, 'a>) -> Result<Stage<'a>, Halt> {
    let admitted = match context.state().calls.get(&call.id).map(|known| &known.progress) {
        Some(Progress::Finished(_)) => return Ok(Stage::Finished),
        Some(Progress::Returned(returned)) => return Ok(Stage::Returned((**returned).clone())),
        // It may have taken effect before a crash.
        Some(Progress::Started) => {
            call.runnable().ok().filter(|tool| tool.spec.is_repeatable()).ok_or_else(interrupted)
        }
        Some(Progress::Requested) | None => admit(call, context),
    };
    let edited = context.state().calls.get(&call.id).and_then(|known| known.edited.clone());
    let checked = admitted.and_then(|tool| match edited {
        Some(arguments) => Ok((tool, Checked::edit(tool, arguments)?)),
        None => Ok((tool, call.arguments.clone())),
    });
    let with_arguments = match checked {
        Ok((tool, arguments)) => with_values(tool, arguments, context)?.map(|arguments| (tool, arguments)),
        Err(failure) => Err(failure),
    };
    Ok(match with_arguments {
        Ok((tool, arguments)) if tool.specialist().is_some() && context.state().is_direct() => {
            Stage::ScreeningTask { tool, screening: delegation::as_request(&call.id, &arguments).into(), arguments }
        }
        Ok((tool, arguments)) => screen(call, tool, arguments, context),
        Err(failure) => {
            announce(call, &call.arguments, context);
            refuse(call, failure, context)
        }
    })
}

fn screen<'a>(call: &Checked<'a>, tool: &'a Tool, arguments: Value, context: &Context<'_, 'a>) -> Stage<'a> {
    let subject = Subject::of_call(policy::Stage::ToolCall, &call.id, Some(tool));
    let policies = context.policies_for_call(policy::Stage::ToolCall, &call.name);
    let value = json!({"tool": call.name, "arguments": arguments});
    Stage::Screening { tool, round: Round::new(subject, value, policies) }
}

/// The tool to run, or why the run's own history forbids it.
fn admit<'a>(call: &Checked<'a>, context: &Context<'_, 'a>) -> Result<&'a Tool, Failure> {
    let state = context.state();
    if state.step.answer.is_some() {
        return Err(Failure::new(code::CANCELLED, "The final answer was given before this call."));
    }
    if state.is_repeat(&call.id) {
        let error = "This same call has just failed twice. Change it, or try another way.";
        return Err(Failure::new(code::REPEATED, error));
    }
    match &state.step.objection {
        Some(reason) if call.may_change_things(&context.agent().toolbox) => {
            Err(Failure::new(code::DENIED, format!("A reviewer stopped this call: {reason}")))
        }
        _ => call.runnable(),
    }
}

/// The arguments that the call may run with, once any person who must has approved them.
fn clear<'a>(
    call: &Checked<'_>,
    tool: &Tool,
    screened: &mut Screened<'a>,
    context: &mut Context<'_, 'a>,
) -> Result<Result<Value, Failure>, Halt> {
    let arguments = with_names(tool, &screened.value["arguments"]);
    revise(call, &arguments, screened.was_replaced, context);
    announce(call, &arguments, context);
    Ok(match approval::settle(screened, context)? {
        Some(reason) => Err(Failure::new(code::DENIED, reason)),
        None => Ok(screened.value["arguments"].take()),
    })
}

/// Shows a call that was kept out of the events until its policies had seen it.
fn announce(call: &Checked<'_>, arguments: &Value, context: &mut Context<'_, '_>) {
    if context.state().calls.get(&call.id).is_some_and(|known| known.announced.is_none()) {
        context.append_holding(arguments.clone(), |arguments| Record::CallAnnounced { id: call.id.clone(), arguments });
    }
}

/// Notes the arguments of a call that was shown with others, before a person or a new policy changed them.
fn revise(call: &Checked<'_>, arguments: &Value, was_replaced: bool, context: &mut Context<'_, '_>) {
    let Some(CallState { announced: Some(shown), arguments: requested, edited, .. }) =
        context.state().calls.get(&call.id)
    else {
        return;
    };
    if !was_replaced && shown == requested && edited.is_none() {
        return;
    }
    let mut with = Append::default();
    let arguments = StoredValue::new(arguments.clone(), PromptBudget::RECORD, &mut with.blobs);
    if arguments != *shown {
        context.append_with(Record::CallRevised { id: call.id.clone(), arguments }, with);
    }
}

fn run<'a>(call: &Checked<'a>, tool: &'a Tool, arguments: Value, context: &mut Context<'_, 'a>) -> Stage<'a> {
    let span = spans::tool(&call.name, call.id.as_str());
    record_content(&span, "gen_ai.tool.call.arguments", || arguments.clone());
    let work = span.in_scope(|| Running::start(&call.id, tool, arguments, context));
    Stage::Running { work, since: context.now, span }
}

fn refuse<'a>(call: &Checked<'a>, failure: Failure, context: &mut Context<'_, 'a>) -> Stage<'a> {
    let ran = context.state().calls.get(&call.id).is_some_and(CallState::may_have_run);
    // A policy that is new since a crash cannot undo what the call may have done before it.
    let failure = if ran { interrupted() } else { failure };
    stage_after(result::record(call, Err(failure).into(), Duration::ZERO, ran, context))
}

fn stage_after<'a>(unscreened: Option<Returned>) -> Stage<'a> {
    unscreened.map_or(Stage::Finished, Stage::Returned)
}

fn trace_result(span: &Span, call: &Checked<'_>, completion: &Completion, context: &Context<'_, '_>) {
    match &completion.outcome.result {
        Err(failure) => record_error(span, &failure.code),
        // No policy has passed this yet.
        Ok(_) if !context.policies_for_call(policy::Stage::ToolResult, &call.name).is_empty() => {}
        Ok(data) => record_content(span, "gen_ai.tool.call.result", || data.clone()),
    }
}
