//! History as plain text of bounded size, for requests that look at the planner's work from outside.

use std::sync::Arc;

use terret_core::model::Message;
use terret_core::text::clip;

/// The newest messages that fit in `budget` bytes, each cut to `each` characters.
pub(crate) fn recent(messages: &[Arc<Message>], each: usize, budget: usize) -> String {
    let lines = messages.iter().rev().flat_map(|message| lines(message, each).into_iter().rev());
    newest_within(lines, budget)
}

/// Takes lines, newest first, until the budget is spent, and joins them oldest first.
pub(crate) fn newest_within(lines: impl Iterator<Item = String>, mut budget: usize) -> String {
    let mut kept = Vec::new();
    for mut line in lines {
        if line.len() >= budget {
            line.truncate(line.floor_char_boundary(budget));
            kept.push(line + "…");
            break;
        }
        budget -= line.len() + 1;
        kept.push(line);
    }
    kept.reverse();
    kept.join("\n")
}

fn lines(message: &Message, each: usize) -> Vec<String> {
    match message {
        Message::User { text, .. } => vec![format!("User: {}", clip(text, each))],
        Message::Assistant { text, calls, .. } => {
            let said = (!text.is_empty()).then(|| format!("Agent: {}", clip(text, each)));
            let calls = calls.iter().map(|call| format!("Agent calls {}: {}", call.name, clip(&call.arguments, each)));
            said.into_iter().chain(calls).collect()
        }
        Message::Tool { name, content, .. } => vec![format!("Result of {name}: {}", clip(content, each))],
    }
}
