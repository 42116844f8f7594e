//! From a run's state, the next thing to do.

use std::collections::BTreeMap;

use terret_core::event::Status;
use terret_core::model::Purpose;

use super::compaction;
use crate::prompts;
use crate::record::Ending;
use crate::settings::{Limits, Mode, cost_reached, limit_reached};
use crate::state::{Phase, RunState, sole_call};
use crate::values::StoredValue;

/// How many unusable replies in a row get another chance.
const NUDGES: u32 = 2;
/// After this many, an answer is given whatever the checker thinks of it.
const CHECKS: usize = 2;

#[derive(Debug)]
pub(crate) enum Action {
    /// Put the request before its policies.
    Admit,
    /// Ask the planner for its next step.
    Step,
    /// Ask for a plan, or for a second look at the planner's work.
    Consult(Purpose),
    /// Replace this many of the oldest messages with a summary.
    Compact(usize),
    /// Pass the step's calls through the gate.
    Call,
    Nudge(&'static str),
    /// Hold the answer to the run's schema.
    Fit(StoredValue),
    Answer(StoredValue),
    Finish(Ending),
}

/// `root` has what the run's whole tree has spent, and `fixed_prompt` is the bytes of the system prompt and the tools.
pub(crate) fn next(state: &RunState, limits: &Limits, root: &RunState, fixed_prompt: usize) -> Action {
    match &state.phase {
        Phase::Admitting => Action::Admit,
        Phase::Reviewing => Action::Consult(Purpose::Review),
        Phase::Calling => Action::Call,
        Phase::Answering { answer, .. } if state.output.is_some() && !state.step.has_fitted => {
            Action::Fit(answer.clone())
        }
        Phase::Answering { checked: false, .. }
            if state.mode == Mode::Accurate && state.replies_for(Purpose::Check) < CHECKS =>
        {
            Action::Consult(Purpose::Check)
        }
        Phase::Answering { answer, .. } => Action::Answer(answer.clone()),
        Phase::Stumbled { cut_off } => recover(*cut_off, state.stumbles),
        Phase::Thinking if state.is_direct() => Action::Finish(match state.result_of(&sole_call()) {
            _ if state.screening.has_refused_task => Ending::of(Status::Blocked),
            Some(Err(failure)) => Ending::failed(failure.to_string()),
            _ => Ending::of(Status::Answered),
        }),
        Phase::Thinking => think(state, limits, root, fixed_prompt),
    }
}

fn think(state: &RunState, limits: &Limits, root: &RunState, fixed_prompt: usize) -> Action {
    if let Some(why) = spent_limit(state, root, limits) {
        Action::Finish(Ending::failed(why))
    } else if state.mode == Mode::Accurate && state.replies_for(Purpose::Plan) == 0 && state.plan.is_empty() {
        Action::Consult(Purpose::Plan)
    } else if state.mode != Mode::Fast && state.step.wants_reflection {
        Action::Consult(Purpose::Reflect)
    } else {
        compaction::due(state, fixed_prompt, limits.context_window).map_or(Action::Step, Action::Compact)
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

/// Says whose steps they were, since the whole tree shares one limit.
fn out_of_steps(state: &RunState, limit: u64) -> String {
    let reached = limit_reached("steps", limit);
    if state.delegation.is_some() {
        return format!("it ran out of steps after {} of its own, when {reached}", state.usage.steps);
    }
    let mut by_specialist = BTreeMap::<&str, u64>::new();
    for child in state.children.values() {
        let name = child.specialist_name().unwrap_or_default();
        *by_specialist.entry(name).or_default() += child.usage.steps;
    }
    let shares =
        by_specialist.iter().map(|(name, steps)| format!("\n  the specialist `{name}` took {steps} of those steps"));
    reached + &shares.collect::<String>()
}

fn spent_limit(state: &RunState, root: &RunState, limits: &Limits) -> Option<String> {
    if let Some((spent, limit)) = root.spending.priced.zip(limits.cost).filter(|(spent, limit)| spent >= limit) {
        return Some(cost_reached(spent, limit));
    }
    let usage = root.usage;
    if usage.steps >= limits.steps {
        return Some(out_of_steps(state, limits.steps));
    }
    let tokens = limits.tokens.filter(|&limit| usage.input_tokens.saturating_add(usage.output_tokens) >= limit)?;
    Some(limit_reached("tokens", tokens))
}
