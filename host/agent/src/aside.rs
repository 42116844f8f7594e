//! Requests to the model beside the planner's own: for a plan, a second look, a summary or a format.

use std::sync::Arc;

use terret_core::model::{Message, ModelError, ModelRequest, Purpose, Reply, Tokens};

use crate::context::Context;
use crate::effect::{Effect, EffectId, EffectResult, wrong_result};
use crate::halt::Halt;
use crate::record::Opinion;
use crate::{prompting, prompts};

pub(crate) fn ask(purpose: Purpose, messages: Vec<Message>, context: &mut Context<'_, '_>) -> EffectId {
    let request = ModelRequest {
        agent: context.state().agent_path(),
        purpose,
        position: context.state().replies_for(purpose),
        system: prompts::role(purpose).into(),
        messages: messages.into_iter().map(Arc::new).collect(),
        tools: Arc::new([]),
        functions: Arc::new([]),
        images: Arc::default(),
        ends_at: None,
    };
    context.perform(Effect::AskModel { request, live: None })
}

pub(crate) fn reply(id: EffectId, context: &mut Context<'_, '_>) -> Result<Result<Reply, ModelError>, Halt> {
    let EffectResult::Replied(request, reply) = context.result(id)? else { wrong_result() };
    prompting::record_aside(&request, &reply, context);
    Ok(reply)
}

/// For a request that must not fail the run. The text is empty if there was no usable reply.
pub(crate) fn text(id: EffectId, purpose: Purpose, context: &mut Context<'_, '_>) -> Result<(String, Tokens), Halt> {
    let reply = reply(id, context)?
        .inspect_err(|error| tracing::info!("going on without a reply for {purpose:?}: {error}"))
        .unwrap_or_default();
    Ok((reply.text.trim().to_owned(), reply.tokens))
}

/// The opinion, and the words that go with it. What is neither a yes nor a no is plain advice.
pub(crate) fn read_opinion(text: &str, purpose: Purpose) -> (Opinion, &str) {
    let start = text.trim_start_matches(|letter: char| !letter.is_alphanumeric());
    let (word, rest) = start.split_at(start.find(|letter: char| !letter.is_alphabetic()).unwrap_or(start.len()));
    // "No problems here" begins like an objection, and is none.
    let stands_alone = word == word.to_uppercase()
        || !rest.strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_alphabetic));
    let reason = rest.trim_start_matches([' ', '\n', '.', ',', ':', '-', '—', '*']);
    match word.to_lowercase().as_str() {
        _ if text.is_empty() => (Opinion::Unavailable, text),
        _ if purpose == Purpose::Reflect => (Opinion::Advised, text),
        "ok" | "okay" | "yes" | "approved" | "correct" => (Opinion::Approved, reason),
        "no" | "stop" if stands_alone => (Opinion::Objected, if reason.is_empty() { text } else { reason }),
        _ => (Opinion::Advised, text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_no_is_an_objection() {
        let read = |text| read_opinion(text, Purpose::Review);
        assert_eq!(read("**NO**: wrong account"), (Opinion::Objected, "wrong account"));
        assert_eq!(read("No, it is paid."), (Opinion::Objected, "it is paid."));
        assert_eq!(read("ok."), (Opinion::Approved, ""));
        assert_eq!(read("No problems here").0, Opinion::Advised);
        assert_eq!(read("Note the date.").0, Opinion::Advised);
    }
}
