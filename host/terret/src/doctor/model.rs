//! Gives each of an app's models one small task, which cannot be done without calling a tool.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use terret_core::text::clip;
use terret_models::{Candidate, ToolCalling};

use super::finding::{Finding, Report, Verdict};
use crate::app::definition::Definition;
use crate::{Agent, Error, Mode, Model, Outcome, ToolSpec};

const INSTRUCTIONS: &str = "You work at a hotel's front desk. Use your tools to answer.";
/// It names the tool, since the check is of the set-up and not of the model's wits.
const REQUEST: &str = "Call count_guests, and tell me how many guests are in the hotel.";
/// Enough for a call, an answer and a slip or two. It bounds what the check can cost.
const MOST_STEPS: NonZeroU64 = NonZeroU64::new(4).unwrap();

/// Fallbacks and specialists' models are tried too, so that none is first found broken when it is needed.
pub(super) async fn check_all(app: &Definition, agent: Option<&Agent>, report: Report<'_>) {
    let own = Model::connect(&app.config.model, &app.environment);
    if let Err(error) = &own {
        report(Finding::new("model", Verdict::Failed, error));
    }
    let specialists = agent.iter().flat_map(|agent| agent.specialists_models.values());
    let candidates = Vec::from_iter(own.iter().chain(specialists).flat_map(|model| &model.candidates));
    let mut tried = Vec::new();
    for candidate in candidates {
        let identity = (&candidate.name, &candidate.server, candidate.tool_calling);
        if !tried.contains(&identity) {
            tried.push(identity);
            check(candidate, report).await;
        }
    }
}

async fn check(candidate: &Candidate, report: Report<'_>) {
    let trial = match Trial::of(candidate).await {
        Ok(trial) => trial,
        Err(error) => return report(Finding::new("model", Verdict::Failed, error)),
    };
    let Outcome { usage, models, error, .. } = &trial.outcome;
    if let (true, Some(error)) = (models.is_empty(), error) {
        return report(Finding::new("model", Verdict::Failed, error));
    }
    let Candidate { name, server, .. } = candidate;
    let seconds = usage.duration_ms as f64 / 1000.0;
    let message = format!("`{name}` at {server} answers; the trial took {seconds:.1} s");
    report(Finding::new("model", Verdict::Ok, message));
    let mut verdict = trial.judge(candidate);
    // A small model slips now and then, even where all is well.
    if verdict.is_err()
        && let Ok(second) = Trial::of(candidate).await
        && let Ok(success) = second.judge(candidate)
    {
        verdict = Ok(format!("{success}, at its second try"));
    }
    report(Finding::of("tool call", verdict));
}

struct Trial {
    /// What the tool gives. It is new each time, so that it cannot be guessed.
    guests: u32,
    was_called: bool,
    outcome: Outcome,
}

impl Trial {
    async fn of(candidate: &Candidate) -> Result<Self, Error> {
        let guests = fastrand::u32(101..1000);
        let was_called = Arc::new(AtomicBool::new(false));
        let seen_by_tool = was_called.clone();
        let count_guests = move |_: Value| {
            seen_by_tool.store(true, Ordering::Relaxed);
            async move { Ok(guests) }
        };
        let no_arguments = json!({"type": "object", "properties": {}});
        let spec = ToolSpec::new("count_guests", "The number of guests in the hotel.", no_arguments).read_only();
        let agent = Agent::builder()
            .instructions(INSTRUCTIONS)
            .model(Model::plain(candidate.chat.clone()))
            .mode(Mode::Fast)
            .most_steps(MOST_STEPS)
            .tool(spec, count_guests);
        let outcome = agent.build().await?.run(REQUEST).await?;
        Ok(Self { guests, was_called: was_called.load(Ordering::Relaxed), outcome })
    }

    fn judge(&self, Candidate { name, tool_calling, .. }: &Candidate) -> Result<String, String> {
        let (how, remedy) = match tool_calling {
            ToolCalling::Code => ("in a block of Python", "try `tool_calling = \"native\"` under [model]"),
            ToolCalling::Text => ("in its text", "try `tool_calling = \"code\"` under [model]"),
            ToolCalling::Native | ToolCalling::Auto => (
                "with a function call",
                "some servers drop tools without a word, so try `tool_calling = \"code\"` under [model]",
            ),
        };
        let answer = self.outcome.text();
        if self.was_called && answer.contains(&self.guests.to_string()) {
            return Ok(format!("`{name}` called a tool {how}, and used its result"));
        }
        let fault = match self.outcome.usage.tool_calls {
            _ if self.was_called => "called a tool, but did not use its result",
            0 => "called no tool",
            _ => "made calls, but not the one that the task needs",
        };
        let ending = match &self.outcome.error {
            _ if self.outcome.usage.steps >= MOST_STEPS.get() => "It kept trying, with no end".into(),
            Some(error) => format!("Its run failed: {error}"),
            None => format!("It said: {:?}", clip(&answer, 200)),
        };
        Err(format!("`{name}` {fault}. {ending}\n  {remedy}, or a larger model"))
    }
}
