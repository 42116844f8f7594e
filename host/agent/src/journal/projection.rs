//! From private records to public events.

use serde_json::Value;
use terret_core::envelope::Envelope;
use terret_core::event::{Event, EventKind, Outcome, Status};
use terret_core::model::Purpose;
use terret_core::store::{Store, StoreError};

use super::record::{Opinion, Record, Reply, Task};
use crate::gate::parent_of;
use crate::preview;
use crate::state::{RunState, SOLE_CALL};
use crate::values::{EVENT_BYTES, Kept};

/// A run's state, with the count of the events that its records have given.
pub(crate) struct Projection {
    pub(crate) state: RunState,
    events: u64,
}

impl Projection {
    pub(crate) fn new(state: RunState) -> Self {
        Self { state, events: 0 }
    }

    /// Folds a record, and gives its events.
    pub(super) async fn apply(&mut self, record: &Record, store: &dyn Store) -> Result<Vec<Event>, StoreError> {
        self.state.apply(record);
        let number = |kind| {
            self.events += 1;
            Event::new(kind, Some(self.events))
        };
        Ok(events(record, &self.state, store).await?.into_iter().map(number).collect())
    }
}

async fn events(record: &Record, state: &RunState, store: &dyn Store) -> Result<Vec<EventKind>, StoreError> {
    let (run, thread) = (state.run.clone(), state.thread.id.clone());
    let variable =
        |(name, value): (&String, &Kept)| EventKind::Variable { name: name.clone(), description: value.description() };
    Ok(match record {
        Record::Started { task, variables, .. } => [EventKind::RunStarted { run, thread, input: task.to_string() }]
            .into_iter()
            .chain(variables.iter().map(variable))
            .collect(),
        Record::Resumed => vec![EventKind::RunResumed { run, thread }],
        Record::Replied(Reply { cut_off: true, .. }) => {
            vec![EventKind::Retry { reason: "the reply was cut off at the token limit".into() }]
        }
        Record::Replied(Reply { text, calls, .. }) if !calls.is_empty() && !text.trim().is_empty() => {
            vec![EventKind::Text { text: text.clone() }]
        }
        Record::Planned { steps, .. } if !steps.is_empty() => vec![EventKind::Plan { steps: steps.clone() }],
        Record::Reflected { purpose, opinion, text, .. } => vec![reflection(*purpose, *opinion, text)],
        Record::Compacted { dropped, .. } => vec![EventKind::Compacted { messages: *dropped }],
        Record::CallRequested { id, tool, arguments, .. } => {
            let (arguments, parent) = (arguments.load(store).await?, parent_of(id).map(str::to_owned));
            vec![EventKind::ToolCall { id: id.clone(), tool: tool.clone(), arguments, parent }]
        }
        Record::CallFinished { id, result, effects, micros, output } => {
            let (envelope, reference) = match result {
                Ok(kept) => for_event(kept, store).await.map(|(data, reference)| (Envelope::Ok(data), reference))?,
                Err(failure) => (Envelope::Failed(failure.clone()), None),
            };
            let result = EventKind::ToolResult {
                id: id.clone(),
                tool: state.calls.get(id).map(|call| call.tool.clone()).unwrap_or_default(),
                variable: state.step.call(id).filter(|_| envelope.is_ok()).and_then(|call| call.variable.clone()),
                result: envelope,
                reference,
                duration_ms: *micros as f64 / 1000.0,
                output: output.clone(),
            };
            let variables =
                effects.variables.iter().filter_map(|(name, value)| Some(variable((name, value.as_ref()?))));
            [result]
                .into_iter()
                .chain(variables)
                .chain(effects.plan.clone().map(|steps| EventKind::Plan { steps }))
                .collect()
        }
        Record::Finished { .. } => vec![EventKind::RunFinished(outcome(state, store).await?)],
        Record::Replied(_) | Record::Planned { .. } | Record::Nudged { .. } | Record::CallStarted { .. } => Vec::new(),
    })
}

fn reflection(purpose: Purpose, opinion: Opinion, text: &str) -> EventKind {
    let subject = match purpose {
        Purpose::Review => "calls",
        Purpose::Check => "answer",
        _ => "step",
    };
    let verdict = match opinion {
        Opinion::Approved => "approved",
        Opinion::Objected => "objected",
        Opinion::Advised => "advised",
        Opinion::Unavailable => "unavailable",
    };
    EventKind::Reflection { subject: subject.into(), verdict: verdict.into(), text: text.into() }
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
