//! From private records to public events.

use serde_json::Value;
use terret_core::envelope::Envelope;
use terret_core::event::{Event, EventKind, Outcome, Status};
use terret_core::store::{Store, StoreError};

use super::record::{Record, Task};
use crate::preview;
use crate::state::{RunState, SOLE_CALL};
use crate::values::{EVENT_BYTES, Kept};

/// The event for a record that has just been folded into `state`, if it has one.
pub(super) async fn event(record: &Record, state: &RunState, store: &dyn Store) -> Result<Option<Event>, StoreError> {
    let (run, thread) = (state.run.clone(), state.thread.id.clone());
    let kind = match record {
        Record::Started { task, .. } => EventKind::RunStarted { run, thread, input: task.to_string() },
        Record::Resumed => EventKind::RunResumed { run, thread },
        Record::Replied { cut_off: true, .. } => {
            EventKind::Retry { reason: "the reply was cut off at the token limit".into() }
        }
        Record::Replied { text, calls, .. } if !calls.is_empty() && !text.trim().is_empty() => {
            EventKind::Text { text: text.clone() }
        }
        Record::CallRequested { id, tool, arguments } => EventKind::ToolCall {
            id: id.clone(),
            tool: tool.clone(),
            arguments: arguments.load(store).await?,
            parent: None,
        },
        Record::CallFinished { id, result, micros, output } => {
            let Some(call) = state.calls.get(id) else { return Ok(None) };
            let (envelope, reference) = match result {
                Ok(kept) => for_event(kept, store).await.map(|(data, reference)| (Envelope::Ok(data), reference))?,
                Err(failure) => (Envelope::Failed(failure.clone()), None),
            };
            EventKind::ToolResult {
                id: id.clone(),
                tool: call.tool.clone(),
                variable: state.variable_of(id).filter(|_| envelope.is_ok()).map(str::to_owned),
                result: envelope,
                reference,
                duration_ms: *micros as f64 / 1000.0,
                output: output.clone(),
            }
        }
        Record::Finished { .. } => EventKind::RunFinished(outcome(state, store).await?),
        Record::Replied { .. } | Record::Nudged { .. } | Record::CallStarted { .. } => return Ok(None),
    };
    Ok(Some(Event::new(kind, Some(state.seq))))
}

/// The data, or a preview of it with the reference that fetches the whole.
async fn for_event(kept: &Kept, store: &dyn Store) -> Result<(Value, Option<String>), StoreError> {
    match kept.stored.as_ref().filter(|stored| stored.bytes > EVENT_BYTES) {
        Some(stored) if kept.preview_of.is_some() => Ok((kept.shown.clone(), Some(stored.hash.clone()))),
        Some(stored) => Ok((preview::shrink(&kept.shown, 0), Some(stored.hash.clone()))),
        None => Ok((kept.load(store).await?, None)),
    }
}

pub(super) async fn outcome(state: &RunState, store: &dyn Store) -> Result<Outcome, StoreError> {
    let status = state.ending.as_ref().map_or(Status::Running, |ending| ending.status);
    let mut outcome = Outcome::new(state.run.clone(), state.thread.id.clone(), status, state.usage);
    let Some(ending) = &state.ending else { return Ok(outcome) };
    outcome.error = ending.error.clone();
    outcome.answer = match (&state.task, &ending.answer) {
        (_, Some(answer)) => answer.load(store).await?,
        (Task::Call { .. }, None) => match state.result_of(SOLE_CALL) {
            Some(Ok(data)) => Envelope::Ok(data.load(store).await?).into_json(),
            Some(Err(failure)) => Envelope::Failed(failure.clone()).into_json(),
            None => Value::Null,
        },
        (Task::Answer(_), None) => Value::Null,
    };
    Ok(outcome)
}

impl std::fmt::Display for Task {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Answer(text) => formatter.write_str(text),
            Self::Call { tool, arguments } => write!(formatter, "{tool} {arguments}"),
        }
    }
}
