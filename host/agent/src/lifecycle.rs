//! One agent's part in a run: it works, then tidies up, and a specialist then reports to its caller.

use std::time::Duration;

use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::event::Status;
use terret_core::json::to_text;
use tracing::Span;

use crate::closing::Closing;
use crate::context::Context;
use crate::gate::completion::Completion;
use crate::halt::Halt;
use crate::planner::Planner;
use crate::record::Ending;
use crate::spans;

pub(crate) struct Lifecycle<'a> {
    stage: Stage<'a>,
    /// When this process began to drive the agent, if it did.
    driven_since: Option<Duration>,
}

enum Stage<'a> {
    Beginning,
    Working(Planner<'a>, Span),
    Closing(Closing<'a>),
    Ended,
}

impl<'a> Lifecycle<'a> {
    pub(crate) fn working(now: Duration) -> Self {
        Self { stage: Stage::Beginning, driven_since: Some(now) }
    }

    pub(crate) fn cancelled(driven_since: Option<Duration>) -> Self {
        Self { stage: Stage::Closing(Closing::new(Ending::of(Status::Cancelled), driven_since)), driven_since }
    }

    pub(crate) fn is_closing(&self) -> bool {
        matches!(self.stage, Stage::Closing(_))
    }

    pub(crate) fn driven_since(&self) -> Option<Duration> {
        self.driven_since
    }

    /// Gives what its caller's call returns.
    pub(crate) fn advance(&mut self, context: &mut Context<'_, 'a>) -> Result<Completion, Halt> {
        loop {
            self.stage = match &mut self.stage {
                // A specialist may have ended just before a crash.
                Stage::Beginning if context.state().ending.is_some() => Stage::Ended,
                Stage::Beginning => {
                    Stage::Working(Planner::default(), spans::agent(&context.agent().settings.name, context.state()))
                }
                Stage::Working(planner, span) => match span.in_scope(|| planner.advance(context)) {
                    Halt::End(ending) => {
                        spans::record_status(span, ending.status);
                        Stage::Closing(Closing::new(*ending, self.driven_since))
                    }
                    Halt::Waiting => {
                        spans::record_status(span, Status::Waiting);
                        if context.is_root() {
                            context.journal.pause(self.driven_since, context.now);
                        }
                        return Err(Halt::Waiting);
                    }
                    Halt::Pending => return Err(Halt::Pending),
                    Halt::Diverged => unreachable!("a script ends itself when it diverges"),
                },
                Stage::Closing(closing) => {
                    closing.advance(context)?;
                    Stage::Ended
                }
                Stage::Ended if context.is_root() => return Ok(Ok(Value::Null).into()),
                Stage::Ended => return report(context),
            }
        }
    }
}

/// A specialist's ending, as the result of the call that it worked for.
fn report(context: &mut Context<'_, '_>) -> Result<Completion, Halt> {
    let state = context.state();
    let name = state.specialist_name().unwrap_or_default().to_owned();
    let Ending { status, answer, error } = state.ending.clone().unwrap_or(Ending::of(Status::Cancelled));
    let answer = match answer {
        Some(answer) => context.load(&answer)?,
        None => Value::Null,
    };
    let result = match status {
        Status::Answered => Ok(answer),
        Status::Blocked => Err(Failure::new(code::DENIED, to_text(&answer))),
        Status::Cancelled => Err(Failure::new(code::CANCELLED, format!("`{name}` was cancelled."))),
        _ => Err(Failure::new(code::FAILED, format!("`{name}` failed: {}", error.unwrap_or_default()))),
    };
    Ok(result.into())
}
