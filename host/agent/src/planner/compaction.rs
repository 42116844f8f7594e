//! Keeps history within the model's context window.

use std::sync::Arc;

use terret_core::model::Message;
use terret_core::text::clip;

use super::transcript;
use crate::prompts;
use crate::state::RunState;

/// On the safe side for prose, and about right for JSON.
pub(crate) const BYTES_PER_TOKEN: usize = 3;
const MESSAGE_OVERHEAD: usize = 40;
/// About what providers count for a photo, which they scale down first.
const IMAGE_TOKENS: usize = 1600;

pub(crate) fn size(messages: &[Arc<Message>]) -> usize {
    let content = |message: &Message| match message {
        Message::User { text, images } => text.len() + images.len() * IMAGE_TOKENS * BYTES_PER_TOKEN,
        Message::Tool { content, .. } => content.len(),
        Message::Assistant { text, calls, .. } => {
            text.len()
                + calls.iter().map(|call| call.name.len() + call.arguments.len() + MESSAGE_OVERHEAD).sum::<usize>()
        }
    };
    messages.iter().map(|message| content(message) + MESSAGE_OVERHEAD).sum()
}

/// How many of the oldest messages to drop, if the next request would fill three quarters of the
/// window. `fixed` is the bytes of the system prompt and the tools.
pub(crate) fn due(state: &RunState, fixed: usize, window: usize) -> Option<usize> {
    let messages = &state.conversation.messages;
    let (counted_tokens, counted_messages) = state.last_prompt;
    let by_provider = counted_tokens.saturating_add(size(messages.get(counted_messages..)?) / BYTES_PER_TOKEN);
    let tokens = by_provider.max((fixed + size(messages)) / BYTES_PER_TOKEN);
    if state.compactions > 0 || tokens < window / 4 * 3 {
        return None;
    }
    // The last step stays whatever its size: the planner has not read it yet.
    let last_step = messages.iter().rposition(|message| matches!(**message, Message::Assistant { .. }))?;
    let cut = cut_to_keep(messages, size(messages).min(window.saturating_mul(BYTES_PER_TOKEN)) / 4).min(last_step);
    // Dropping little more than the summary that replaces it would gain nothing.
    let gain = size(&messages[..cut]).saturating_sub(state.opening.len());
    (gain > size(messages) / 4).then_some(cut)
}

/// How many to drop when the provider has refused a request as too long. Each refusal keeps less.
pub(crate) fn after_overflow(state: &RunState) -> Option<usize> {
    let messages = &state.conversation.messages;
    let keep = match state.compactions {
        0 | 1 => size(messages) / 3,
        2 => 0,
        _ => return None,
    };
    (messages.len() > 1).then(|| cut_to_keep(messages, keep))
}

/// The earliest place after which at most `bytes` remain. It never parts a call from its result.
fn cut_to_keep(messages: &[Arc<Message>], bytes: usize) -> usize {
    let mut cut = messages.len();
    let mut kept = 0;
    for place in (1..messages.len()).rev() {
        kept += size(&messages[place..=place]);
        if kept > bytes {
            break;
        }
        if !matches!(*messages[place], Message::Tool { .. }) {
            cut = place;
        }
    }
    cut
}

/// The bytes that a summary may take.
pub(crate) fn summary_budget(state: &RunState, window: usize) -> usize {
    let history = size(&state.conversation.messages).min(window.saturating_mul(BYTES_PER_TOKEN));
    (history / 8).clamp(600, 8000)
}

/// The dropped messages as text, after the summary that they began with.
pub(crate) fn dropped(state: &RunState, cut: usize, each: usize, budget: usize) -> String {
    let earlier = &state.conversation.summary;
    let messages = &state.conversation.messages[usize::from(!earlier.is_empty())..cut];
    // What users said outlasts what tools returned, which variables still hold.
    let requests: Vec<_> =
        messages.iter().filter(|message| matches!(***message, Message::User { .. })).cloned().collect();
    let earlier = clip(earlier, budget / 3);
    let all = transcript::recent(messages, each, budget.saturating_sub(earlier.len()));
    if !all.lines().next().is_some_and(|oldest| oldest.ends_with('…')) {
        return format!("{earlier}\n{all}").trim().to_owned();
    }
    let requests = transcript::recent(&requests, each, budget / 3);
    let latest = transcript::recent(messages, each, budget / 3);
    format!("{earlier}\n{requests}\n{latest}").trim().to_owned()
}

/// The skills that the dropped messages had loaded, the newest first, while they fit in a quarter of the window.
fn dropped_skills(state: &RunState, cut: usize, window: usize) -> impl Iterator<Item = String> {
    let kept = &state.conversation.messages[cut..];
    let is_kept = |call: &str| kept.iter().any(|message| matches!(&**message, Message::Tool { id, .. } if id == call));
    // After a provider has refused the request twice, everything that can go must.
    let mut room = if state.compactions < 2 { window.saturating_mul(BYTES_PER_TOKEN) / 4 } else { 0 };
    state.conversation.skills.iter().rev().filter(move |(call, _)| !is_kept(call)).map(move |(_, skill)| {
        let text = skill.to_string();
        match room.checked_sub(text.len()) {
            Some(left) => {
                room = left;
                format!("A skill that you loaded: {text}")
            }
            None => format!("You loaded the skill {}. Load it again if you need it.", skill["name"]),
        }
    })
}

/// The message that stands for all that was dropped.
pub(crate) fn replacement(state: &RunState, cut: usize, summary: &str, budget: usize, window: usize) -> String {
    let mut parts = vec![format!("Earlier messages were removed to save room. In short:\n{summary}")];
    let variables = &state.conversation.variables;
    if !variables.is_empty() {
        let names = variables.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        parts.push(format!("Scripts still have these variables: {}", clip(&names, budget.max(2000))));
    }
    parts.extend(dropped_skills(state, cut, window));
    if !state.plan.is_empty() {
        parts.push(prompts::plan(&state.plan));
    }
    if state.opening_at < cut {
        parts.push(format!("The user's current request:\n{}", state.opening));
    }
    parts.join("\n\n")
}
