//! Asks the model for a plan, or for a second look at the planner's work. Neither can fail a run.

use terret_core::event::PlanStep;
use terret_core::json;
use terret_core::model::{Message, Purpose};
use terret_core::text::clip;

use super::compaction::BYTES_PER_TOKEN;
use super::transcript;
use crate::aside::{self, read_opinion};
use crate::context::Context;
use crate::effect::EffectId;
use crate::halt::Halt;
use crate::record::Record;
use crate::state::Phase;

const ADVICE_CHARACTERS: usize = 1000;

pub(super) fn ask(purpose: Purpose, context: &mut Context<'_, '_>) -> EffectId {
    aside::ask(purpose, vec![Message::user(brief(purpose, context))], context)
}

pub(super) fn record(id: EffectId, purpose: Purpose, context: &mut Context<'_, '_>) -> Result<(), Halt> {
    let (text, tokens) = aside::text(id, purpose, context)?;
    context.append(if purpose == Purpose::Plan {
        Record::Planned { steps: read_plan(&text), tokens }
    } else {
        let (opinion, text) = read_opinion(&text, purpose);
        Record::Reflected { purpose, opinion, text: clip(text, ADVICE_CHARACTERS).into_owned(), tokens }
    });
    Ok(())
}

/// The bytes that a request beside the planner's may take.
pub(super) fn brief_budget(context: &Context<'_, '_>) -> usize {
    (context.agent().settings.limits.context_window.saturating_mul(BYTES_PER_TOKEN) / 2).min(24_000)
}

/// What a reviewer needs to know, in a bounded size.
fn brief(purpose: Purpose, context: &Context<'_, '_>) -> String {
    let state = context.state();
    let budget = brief_budget(context);
    let tools = context.offer().tools.iter().rev().map(|tool| {
        let parameters = tool.parameters().collect::<Vec<_>>().join(", ");
        format!("{}({parameters}): {}", tool.name, clip(tool.description.lines().next().unwrap_or_default(), 100))
    });
    let mut parts = vec![
        format!("The agent's instructions:\n{}", clip(&context.agent().settings.instructions, budget / 8)),
        format!("Its tools:\n{}", transcript::newest_within(tools, budget / 4)),
        format!("The request:\n{}", clip(&state.opening, budget / 8)),
    ];
    if purpose != Purpose::Plan || state.opening_at > 0 {
        let happened = transcript::recent(&state.conversation.messages, budget / 6, budget / 2);
        parts.push(format!("What has happened:\n{happened}"));
    }
    if let Phase::Answering { answer, .. } = &state.phase {
        parts.push(format!("Its answer:\n{}", clip(&json::to_text(&answer.shown), budget / 4)));
    }
    parts.join("\n\n")
}

fn read_plan(text: &str) -> Vec<PlanStep> {
    let as_json: Option<Vec<String>> = serde_json::from_str(text).ok();
    let lines = as_json.unwrap_or_else(|| text.lines().map(str::to_owned).collect());
    let steps = lines.iter().filter(|line| !line.starts_with("```")).map(|line| PlanStep::parse(line));
    steps.filter(|step| !step.text.is_empty()).take(20).collect()
}
