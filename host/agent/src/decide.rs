//! The loop: from a run's state, the next thing to do. No I/O.

use terret_core::event::Status;
use terret_core::model::ToolCall;

use crate::journal::record::{Ending, Task};
use crate::prompts;
use crate::settings::{Settings, limit_reached};
use crate::state::{Phase, RunState, SOLE_CALL};

/// How many unusable replies in a row get another chance.
const NUDGES: u32 = 2;

#[derive(Debug)]
pub(crate) enum Action {
    /// Ask the planner for its next step.
    Step,
    Call(Vec<ToolCall>),
    Nudge(&'static str),
    Answer(String),
    Finish(Ending),
}

pub(crate) fn next(state: &RunState, settings: &Settings) -> Action {
    match &state.phase {
        Phase::Calling => Action::Call(state.pending().cloned().collect()),
        Phase::Answering(text) => Action::Answer(text.clone()),
        Phase::Stumbled { cut_off } => recover(*cut_off, state.stumbles),
        Phase::Thinking if matches!(state.task, Task::Call { .. }) => {
            Action::Finish(match state.result_of(SOLE_CALL) {
                Some(Err(failure)) => Ending::failed(failure.to_string()),
                _ => Ending::of(Status::Answered),
            })
        }
        Phase::Thinking => spent_limit(state, settings).map_or(Action::Step, |why| Action::Finish(Ending::failed(why))),
    }
}

fn recover(cut_off: bool, stumbles: u32) -> Action {
    match (cut_off, stumbles > NUDGES) {
        (true, false) => Action::Nudge(prompts::CUT_OFF_REPLY),
        (false, false) => Action::Nudge(prompts::EMPTY_REPLY),
        (true, true) => Action::Finish(Ending::failed(
            "the model's replies keep being cut off\n  raise max_output_tokens under [model] in agent.toml",
        )),
        (false, true) => Action::Finish(Ending::failed(
            "the model's replies keep being empty\n  resume the run, or try another model",
        )),
    }
}

fn spent_limit(state: &RunState, settings: &Settings) -> Option<String> {
    let (limits, usage) = (settings.limits, state.usage);
    if usage.steps >= limits.steps {
        return Some(limit_reached("steps", limits.steps));
    }
    let tokens = limits.tokens.filter(|&limit| usage.input_tokens.saturating_add(usage.output_tokens) >= limit)?;
    Some(limit_reached("tokens", tokens))
}
