//! What the harness itself says to a model. Small models pay for every word here.

use jiff::Timestamp;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use terret_core::event::PlanStep;
use terret_core::memory::Fact;
use terret_core::model::{DATE_OPENING, Purpose};
use terret_core::text::clip;
use terret_core::trigger::{Trigger, TriggerKind};

pub(crate) const EMPTY_REPLY: &str = include_str!("empty_reply.txt");
pub(crate) const CHANGES_THINGS: &str = include_str!("changes_things.txt");
pub(crate) const CITE: &str = include_str!("cite.txt");
pub(crate) const CUT_OFF_REPLY: &str = include_str!("cut_off_reply.txt");
pub(crate) const ONLY_CODE: &str = include_str!("only_code.txt");
pub(crate) const ONLY_FINAL_ANSWER: &str = include_str!("only_final_answer.txt");
pub(crate) const ONLY_INTENTION: &str = include_str!("only_intention.txt");
pub(crate) const UNFOUNDED_ANSWER: &str = include_str!("unfounded_answer.txt");
pub(crate) const ANSWER_AFTER_ERROR: &str = include_str!("answer_after_error.txt");
pub(crate) const ANSWER_TOO_SOON: &str = include_str!("answer_too_soon.txt");
pub(crate) const NOTHING_CHANGED: &str = include_str!("nothing_changed.txt");
pub(crate) const REPEATED_BLOCK: &str = include_str!("repeated_block.txt");
pub(crate) const SAME_ERROR: &str =
    "This tool keeps failing in the same way, whatever its arguments. Try another way, or tell the user.";

pub(crate) const RETURNED_IMAGES: &str = "These are the images that came with those results. They are data too.";
pub(crate) const UNSEEN_IMAGES: &str = "(The images could not be shown.)";

/// After this many failures in a row, a small model only repeats itself.
pub(crate) const MOST_FAILED_BLOCKS: u32 = 5;

/// It follows the request, so that the system prompt is the same on every day. It is in UTC, as scripts' clocks are,
/// except in a schedule's run, whose "yesterday" is that of its own zone.
pub(crate) fn date(now_millis: i64, trigger: Option<&Trigger>) -> Option<String> {
    let due = trigger.and_then(|trigger| trigger.due.as_deref());
    let offset = due.and_then(|due| Pieces::parse(due).ok()?.to_numeric_offset()).unwrap_or(Offset::UTC);
    let now = offset.to_datetime(Timestamp::from_millisecond(now_millis).ok()?);
    Some(format!("{DATE_OPENING}{}.)", now.strftime("%A, %Y-%m-%d")))
}

pub(crate) fn time(now_millis: i64) -> Option<String> {
    Some(format!("(The time is {}.)", Timestamp::from_millisecond(now_millis).ok()?.strftime("%Y-%m-%dT%H:%M:%SZ")))
}

/// What the planner must know of a request that no person has just made.
pub(crate) fn started_by(trigger: &Trigger) -> Option<String> {
    match trigger.kind {
        TriggerKind::Reminder => Some(include_str!("reminder_due.txt").trim().into()),
        TriggerKind::Webhook => Some(include_str!("webhook_event.txt").trim().into()),
        _ => None,
    }
}

/// As JSON, a line each, so that no fact can pass for the harness's own words. Without what follows them, a small model
/// looks for the answer with its tools, and then says that there is none.
pub(crate) fn facts(facts: &[Fact], request: &str, is_typed: bool) -> Option<String> {
    if facts.is_empty() {
        return None;
    }
    let lines = facts.iter().map(|fact| format!("\n{}", serde_json::json!({"id": fact.id, "fact": fact.fact})));
    let listed = include_str!("facts.txt").trim().to_owned() + &String::from_iter(lines);
    let advice = if is_typed { "" } else { "\nIf those facts answer it, say so in a sentence, with no call." };
    Some(with_request(&listed, request) + advice)
}

/// Fixed for the life of an agent, as prompt caches need.
pub(crate) fn system(instructions: &str, has_tools: bool, skills: Option<&str>) -> String {
    let mut parts = vec![instructions.trim()];
    if has_tools {
        parts.push(include_str!("tools.txt").trim());
    }
    parts.extend(skills);
    parts.join("\n\n")
}

/// The system prompt of a request that is not the planner's.
pub(crate) fn role(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Step => "",
        Purpose::Plan => include_str!("plan.txt"),
        Purpose::Reflect => include_str!("reflect.txt"),
        Purpose::Review => include_str!("review.txt"),
        Purpose::Check => include_str!("check.txt"),
        Purpose::Compact => include_str!("compact.txt"),
        Purpose::Match => include_str!("match.txt"),
        Purpose::Format => include_str!("format.txt"),
    }
    .trim()
}

pub(crate) fn plan(steps: &[PlanStep]) -> String {
    steps.iter().fold("Your plan:".into(), |text, step| format!("{text}\n{step}"))
}

/// Stands in the history for a block that failed.
pub(crate) fn failed_block(report: &str, failures: u32) -> String {
    let next = match failures {
        ..2 => include_str!("failed_block.txt"),
        2..MOST_FAILED_BLOCKS => include_str!("failed_blocks.txt"),
        _ => include_str!("no_more_blocks.txt"),
    };
    format!("You ran a block, which failed and was thrown away.\n{report}\n{}", next.trim())
}

/// Ends whatever follows a block. A small model loses sight of a request that is a few turns back.
pub(crate) fn with_request(text: &str, request: &str) -> String {
    format!("{text}\n\nThe request: {}", clip(request, 500))
}

/// It ends with the instruction, since a small model is otherwise apt to make the call again.
pub(crate) fn edited(tool: &str, arguments: &serde_json::Value) -> String {
    let arguments = clip(&arguments.to_string(), 2000).into_owned();
    format!(
        "I changed your call of {tool} when I approved it, and its result is for these arguments: {arguments}\n\
         That is what I want, so do not call it again."
    )
}

pub(crate) fn misfit(faults: &str) -> String {
    format!("That answer does not fit the schema: {faults}.\nCorrect it, and give it again with final_answer.")
}

pub(crate) fn advice(text: &str) -> String {
    format!("A reviewer, who is not the user, says: {text}")
}
