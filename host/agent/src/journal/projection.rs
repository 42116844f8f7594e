//! From private records to public events.

use serde_json::Value;
use terret_core::envelope::Envelope;
use terret_core::event::{Event, EventKind, Outcome, Status};
use terret_core::model::Purpose;
use terret_core::policy::{Stage, Verdict, shown_score};
use terret_core::store::{Store, StoreError};

use super::record::{Admission, Firing, Opinion, PolicyName, Record, Reply, Returned, Task};
use crate::gate::parent_of;
use crate::preview;
use crate::state::{CallState, Post, RunState, SOLE_CALL};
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
        let (mut record, mut state) = (record, &self.state);
        while let Record::Within { id, record: inner } = record
            && let Some(child) = state.children.get(id)
        {
            (record, state) = (inner, child);
        }
        let number = |kind| {
            let mut event = Post::mark(state.post.as_ref(), kind);
            self.events += 1;
            event.seq = Some(self.events);
            event
        };
        Ok(events(record, state, store).await?.into_iter().map(number).collect())
    }
}

async fn events(record: &Record, state: &RunState, store: &dyn Store) -> Result<Vec<EventKind>, StoreError> {
    let (run, thread) = (state.run.clone(), state.thread.id.clone());
    let variable =
        |(name, value): (&String, &Kept)| EventKind::Variable { name: name.clone(), description: value.description() };
    let shows_text = !state.screening.hides_text;
    Ok(match record {
        Record::Started { task, hides_request, .. } => {
            vec![EventKind::RunStarted {
                run,
                thread,
                input: if *hides_request { String::new() } else { task.to_string() },
            }]
        }
        Record::Admitted(Admission { request, plan, .. }) => {
            let request = (state.screening.hides_request && !state.is_direct() && state.post.is_none())
                .then(|| EventKind::Request { text: request.clone() });
            let plan = (!plan.is_empty()).then(|| EventKind::Plan { steps: plan.clone() });
            request.into_iter().chain(state.given.iter().map(variable)).chain(plan).collect()
        }
        Record::Triggered { stage, firings } => {
            let event = |firing: &Firing| {
                decision(&firing.policy, *stage, &firing.decision, Some(firing), firing.untested.as_ref(), None)
            };
            firings.iter().map(event).collect()
        }
        Record::Judged { question, policy, verdict, .. } => {
            let reason = if let Verdict::Deny(reason) | Verdict::Ask(reason) = verdict { Some(reason) } else { None };
            vec![decision(
                policy,
                question.stage,
                verdict.as_str(),
                state.screening.fired.get(&policy.key),
                reason,
                question.call.as_ref().and_then(|id| Some((state.full_id(id), state.calls.get(id)?.tool.clone()))),
            )]
        }
        Record::Asked { .. } => state
            .screening
            .approvals
            .last()
            .map(|asked| EventKind::ApprovalRequested(asked.approval.clone()))
            .into_iter()
            .collect(),
        Record::Decided { id, approved, reason, .. } => {
            vec![EventKind::ApprovalDecided { id: id.clone(), approved: *approved, reason: reason.clone() }]
        }
        Record::Resumed => vec![EventKind::RunResumed { run, thread }],
        Record::Replied(Reply { cut_off: true, .. }) => {
            vec![EventKind::Retry { reason: "the reply was cut off at the token limit".into() }]
        }
        Record::Replied(Reply { sent_back: Some(_), .. }) => {
            vec![EventKind::Retry { reason: "the reply was not an answer yet".into() }]
        }
        Record::Replied(Reply { text, calls, .. }) if shows_text && !calls.is_empty() && !text.trim().is_empty() => {
            vec![EventKind::Text { text: text.clone() }]
        }
        Record::Planned { steps, .. } if shows_text && !steps.is_empty() => {
            vec![EventKind::Plan { steps: steps.clone() }]
        }
        Record::Reflected { purpose, opinion, text, .. } => {
            vec![reflection(*purpose, *opinion, if shows_text { text } else { "" })]
        }
        Record::Compacted { dropped, .. } => vec![EventKind::Compacted { messages: *dropped }],
        Record::CallRequested { id, .. } | Record::CallAnnounced { id, .. } => {
            let Some(CallState { tool, announced: Some(arguments), .. }) = state.calls.get(id) else {
                return Ok(Vec::new());
            };
            let (arguments, parent) = (arguments.load(store).await?, parent_of(&state.full_id(id)).map(str::to_owned));
            vec![EventKind::ToolCall { id: state.full_id(id), tool: tool.clone(), arguments, parent }]
        }
        Record::CallFinished { id, returned: Returned { result, effects, micros, output, wrote, .. } } => {
            let (envelope, reference) = match result {
                Ok(kept) => for_event(kept, store).await.map(|(data, reference)| (Envelope::Ok(data), reference))?,
                Err(failure) => (Envelope::Failed(failure.clone()), None),
            };
            let result = EventKind::ToolResult {
                id: state.full_id(id),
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
                .chain(wrote.clone().map(|(plugin, keys)| EventKind::State { plugin, keys }))
                .chain(effects.plan.clone().map(|steps| EventKind::Plan { steps }))
                .collect()
        }
        Record::Finished { .. } if state.post.is_none() => vec![EventKind::RunFinished(outcome(state, store).await?)],
        Record::Replied(_)
        | Record::Finished { .. }
        | Record::Delegated { .. }
        | Record::Within { .. }
        | Record::Remote { .. }
        | Record::Planned { .. }
        | Record::Nudged { .. }
        | Record::Consulted { .. }
        | Record::Stored
        | Record::Continued { .. }
        | Record::CallStarted { .. }
        | Record::CallReturned { .. } => Vec::new(),
    })
}

fn decision(
    policy: &PolicyName,
    stage: Stage,
    word: &str,
    firing: Option<&Firing>,
    reason: Option<&String>,
    call: Option<(String, String)>,
) -> EventKind {
    let (call, tool) = call.unzip();
    EventKind::Policy {
        policy: policy.name.clone(),
        policy_type: policy.kind.clone(),
        stage: stage.as_str().into(),
        decision: word.into(),
        trigger: firing.map_or("always", |firing| &firing.trigger).into(),
        score: firing.and_then(|firing| firing.score).map(shown_score),
        reason: reason.cloned(),
        call,
        tool,
    }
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
pub(super) async fn for_event(kept: &Kept, store: &dyn Store) -> Result<(Value, Option<String>), StoreError> {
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
    if status == Status::Waiting {
        outcome.approvals = state.pending_approvals().map(|asked| asked.approval.clone()).collect();
    }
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
