//! The model calls beside the planner's: for a plan, a second look, or a summary. None can fail a run.

use std::sync::Arc;

use terret_core::event::PlanStep;
use terret_core::json;
use terret_core::model::{Message, ModelError, ModelRequest, Purpose, Reply, Tokens};
use terret_core::text::clip;

use super::{Halt, Run};
use crate::compaction::{self, BYTES_PER_TOKEN};
use crate::journal::record::{Opinion, Record};
use crate::settings::Mode;
use crate::state::{Phase, RunState};
use crate::{prompts, transcript};

const ADVICE_CHARACTERS: usize = 1000;

impl Run<'_> {
    pub(super) async fn consult(&self, purpose: Purpose) -> Result<(), Halt> {
        let brief = self.brief(&*self.journal.state().await, purpose);
        let (text, tokens) = self.ask_aside(purpose, brief).await;
        let record = if purpose == Purpose::Plan {
            Record::Planned { steps: read_plan(&text), tokens }
        } else {
            let (opinion, text) = read_opinion(&text, purpose);
            Record::Reflected { purpose, opinion, text: clip(text, ADVICE_CHARACTERS).into_owned(), tokens }
        };
        Ok(self.journal.append(record).await?)
    }

    /// In fast mode, or if the model fails at it, the summary is an extract.
    pub(super) async fn compact(&self, dropped: usize) -> Result<(), Halt> {
        let (mode, budget, mut summary, brief) = {
            let state = self.journal.state().await;
            let budget = compaction::summary_budget(&state, self.harness.settings.limits.context_window);
            let brief = compaction::dropped(&state, dropped, 1000, self.brief_budget().min(4 * budget));
            (state.mode, budget, compaction::dropped(&state, dropped, 200, budget), brief)
        };
        let mut tokens = None;
        if mode != Mode::Fast {
            let (written, spent) = self.ask_aside(Purpose::Compact, brief).await;
            tokens = Some(spent);
            if !written.is_empty() {
                summary = clip(&written, budget).into_owned();
            }
        }
        let window = self.harness.settings.limits.context_window;
        let message = compaction::replacement(&*self.journal.state().await, dropped, &summary, budget, window);
        Ok(self.journal.append(Record::Compacted { dropped, summary, message, tokens }).await?)
    }

    pub(crate) async fn ask_for(&self, purpose: Purpose, messages: Vec<Message>) -> Result<Reply, ModelError> {
        let (agent, position) = {
            let state = self.journal.state().await;
            (state.voice(), state.asked(purpose))
        };
        let request = ModelRequest {
            agent,
            purpose,
            position,
            system: prompts::role(purpose).into(),
            messages: messages.into_iter().map(Arc::new).collect(),
            tools: Arc::new([]),
            functions: Arc::new([]),
            ends_at: None,
        };
        self.model.reply(&request, &|_| {}).await
    }

    /// The text is empty if there was no usable reply.
    pub(crate) async fn ask_aside(&self, purpose: Purpose, brief: String) -> (String, Tokens) {
        let reply = self.ask_for(purpose, vec![Message::user(brief)]).await;
        let reply = reply
            .inspect_err(|error| tracing::info!("going on without a reply for {purpose:?}: {error}"))
            .unwrap_or_default();
        (reply.text.trim().to_owned(), reply.tokens)
    }

    fn brief_budget(&self) -> usize {
        (self.harness.settings.limits.context_window.saturating_mul(BYTES_PER_TOKEN) / 2).min(24_000)
    }

    /// What a reviewer needs to know, in a bounded size.
    fn brief(&self, state: &RunState, purpose: Purpose) -> String {
        let budget = self.brief_budget();
        let tools = self.offer.tools.iter().rev().map(|tool| {
            let parameters = tool.parameters().collect::<Vec<_>>().join(", ");
            format!("{}({parameters}): {}", tool.name, clip(tool.description.lines().next().unwrap_or_default(), 100))
        });
        let mut parts = vec![
            format!("The agent's instructions:\n{}", clip(&self.harness.settings.instructions, budget / 8)),
            format!("Its tools:\n{}", transcript::newest_within(tools, budget / 4)),
            format!("The request:\n{}", clip(&state.opening, budget / 8)),
        ];
        if purpose != Purpose::Plan || state.opening_at > 0 {
            parts.push(format!(
                "What has happened:\n{}",
                transcript::recent(&state.conversation.messages, budget / 6, budget / 2)
            ));
        }
        if let Phase::Answering { answer, .. } = &state.phase {
            parts.push(format!("Its answer:\n{}", clip(&json::to_text(&answer.shown), budget / 4)));
        }
        parts.join("\n\n")
    }
}

fn read_plan(text: &str) -> Vec<PlanStep> {
    let as_json: Option<Vec<String>> = serde_json::from_str(text).ok();
    let lines = as_json.unwrap_or_else(|| text.lines().map(str::to_owned).collect());
    let steps = lines.iter().filter(|line| !line.starts_with("```")).map(|line| PlanStep::parse(line));
    steps.filter(|step| !step.text.is_empty()).take(20).collect()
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
