//! From private records to public events.

use serde_json::Value;
use terret_core::approvals::Ruling;
use terret_core::envelope::{Envelope, code};
use terret_core::event::{EventKind, Outcome, Status};
use terret_core::ids::CallId;
use terret_core::model::Purpose;
use terret_core::policy::{Stage, Verdict, shown_score};
use terret_core::store::ThreadKey;

use crate::attachments::Attached;
use crate::citations::{self, Passages};
use crate::preview;
use crate::record::{Admission, Firing, Opinion, PolicyName, Record, Reply, Returned};
use crate::state::{RunState, sole_call};
use crate::values::{Deferred, EVENT_BYTES, StoredValue};

/// The failures of a call that did not get to its own end.
const CUT_SHORT: [&str; 5] = [code::CANCELLED, code::INTERRUPTED, code::TIMEOUT, code::CRASHED, code::OUT_OF_MEMORY];

/// `state` is that of the agent whose record it is, with the record folded in.
pub(super) fn of_record(record: &Record, state: &RunState) -> Vec<Deferred<EventKind>> {
    match record {
        Record::CallRequested { id, .. } | Record::CallAnnounced { id, .. } => {
            let announced = state.calls.get(id).and_then(|call| call.announced.as_ref());
            Vec::from_iter(announced.map(|arguments| tool_call(id, arguments.deferred(), state)))
        }
        Record::CallFinished { id, returned } => {
            // It was cut short before any policy had passed its arguments, so they stay hidden.
            let was_never_shown = state.calls.get(id).is_some_and(|call| call.announced.is_none());
            let mut events =
                Vec::from_iter(was_never_shown.then(|| tool_call(id, Deferred::Ready(Value::Null), state)));
            events.push(tool_result(id, returned, state));
            events.extend(changes(returned).into_iter().map(Deferred::Ready));
            events
        }
        Record::Finished { .. } if state.delegation.is_none() => vec![outcome(state).map(EventKind::RunFinished)],
        _ => without_values(record, state).into_iter().map(Deferred::Ready).collect(),
    }
}

/// The events that need nothing from the store.
fn without_values(record: &Record, state: &RunState) -> Vec<EventKind> {
    let shows_text = !state.screening.hides_text;
    match record {
        Record::Started { task, hides_request, via, .. } => {
            let input = if *hides_request { String::new() } else { task.to_string() };
            let ThreadKey { owner: user, id: thread } = state.thread.clone();
            let trigger = state.trigger.clone();
            vec![EventKind::RunStarted { run: state.run.to_string(), thread, input, user, via: via.clone(), trigger }]
        }
        Record::Admitted(Admission { plan, .. }) => {
            let was_hidden = state.screening.hides_request && !state.is_direct();
            let request = was_hidden.then(|| EventKind::Request { text: state.request.clone() });
            let variables =
                state.given.variables.keys().map(|name| variable(name, &state.conversation.variables[name]));
            let plan = (!plan.is_empty()).then(|| EventKind::Plan { steps: plan.clone() });
            let attachments = state.given.attachments.iter().map(attachment);
            request.into_iter().chain(attachments).chain(variables).chain(plan).collect()
        }
        Record::Triggered { stage, firings } => {
            let event = |firing: &Firing| {
                decision(&firing.policy, *stage, &firing.decision, Some(firing), firing.untested.as_ref(), None)
            };
            firings.iter().map(event).collect()
        }
        Record::Judged { subject, policy, verdict, .. } => {
            let reason = if let Verdict::Deny(reason) | Verdict::Ask(reason) = verdict { Some(reason) } else { None };
            let firing = state.screening.fired.get(&policy.key);
            let with_tool = |id| Some((state.full_id(id).to_string(), state.calls.get(id)?.tool.clone()));
            let call = subject.call.as_ref().and_then(with_tool);
            vec![decision(policy, subject.stage, verdict.as_str(), firing, reason, call)]
        }
        Record::Asked { .. } => {
            let newest = state.screening.approvals.last();
            Vec::from_iter(newest.map(|asked| EventKind::ApprovalRequested(asked.approval.clone())))
        }
        Record::Decided { id, ruling, .. } => {
            let Ruling { approved, reason, by, at, via, expired, new_arguments, .. } = (**ruling).clone();
            vec![EventKind::ApprovalDecided {
                id: id.to_string(),
                approved,
                reason,
                by,
                at,
                via,
                expired,
                new_arguments,
            }]
        }
        Record::Questioned { .. } => {
            Vec::from_iter(state.questions.last().map(|put| EventKind::QuestionAsked(put.question.clone())))
        }
        Record::Answered { id, .. } => vec![EventKind::QuestionAnswered { id: id.clone() }],
        Record::Resumed => vec![EventKind::RunResumed { run: state.run.to_string(), thread: state.thread.id.clone() }],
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
            vec![reflection(*purpose, *opinion, if shows_text { text } else { "" }, state)]
        }
        Record::Misfit { .. } => vec![EventKind::Retry { reason: "the answer did not fit the schema".into() }],
        Record::Compacted { dropped, .. } => vec![EventKind::Compacted { messages: *dropped }],
        _ => Vec::new(),
    }
}

fn tool_call(id: &CallId, arguments: Deferred<Value>, state: &RunState) -> Deferred<EventKind> {
    let tool = state.calls.get(id).map(|call| call.tool.clone()).unwrap_or_default();
    let id = state.full_id(id);
    let parent = id.parent().map(|parent| parent.to_string());
    arguments.map(move |arguments| EventKind::ToolCall { id: id.to_string(), tool, arguments, parent })
}

fn tool_result(id: &CallId, returned: &Returned, state: &RunState) -> Deferred<EventKind> {
    let shown = match &returned.result {
        Ok(data) => for_event(data).map(|(data, reference)| (Envelope::Ok(data), reference)),
        Err(failure) => Deferred::Ready((Envelope::Failed(failure.clone()), None)),
    };
    let tool = state.calls.get(id).map(|call| call.tool.clone()).unwrap_or_default();
    let variable = state.step.call(id).filter(|_| returned.result.is_ok()).and_then(|call| call.variable.clone());
    let is_cut_short = returned.result.as_ref().is_err_and(|failure| CUT_SHORT.contains(&failure.code.as_str()));
    let may_have_happened = is_cut_short && state.calls.get(id).is_some_and(|call| call.was_started);
    let id = state.full_id(id).to_string();
    let duration_ms = returned.micros as f64 / 1000.0;
    let output = returned.output.clone();
    let files = returned.files.clone();
    shown.map(move |(result, reference)| EventKind::ToolResult {
        id,
        tool,
        result,
        reference,
        variable,
        duration_ms,
        output,
        files,
        may_have_happened,
    })
}

/// What a call has changed in its run and in its plugin's state.
fn changes(Returned { changes, wrote, .. }: &Returned) -> Vec<EventKind> {
    let variables = changes.variables.iter().filter_map(|(name, value)| Some(variable(name, value.as_ref()?)));
    let state = wrote.clone().map(|(plugin, keys)| EventKind::State { plugin, keys });
    let plan = changes.plan.clone().map(|steps| EventKind::Plan { steps });
    changes.attachments.iter().map(attachment).chain(variables).chain(state).chain(plan).collect()
}

fn attachment(attached: &Attached) -> EventKind {
    EventKind::Attachment {
        name: attached.name.clone(),
        media_type: attached.media_type.clone(),
        bytes: attached.bytes as u64,
        reference: attached.file().map(|file| file.reference),
        variable: attached.image.is_none().then(|| attached.stem.clone()),
    }
}

fn variable(name: &str, value: &StoredValue) -> EventKind {
    EventKind::Variable { name: name.into(), description: value.description() }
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

fn reflection(purpose: Purpose, opinion: Opinion, text: &str, state: &RunState) -> EventKind {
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
    let calls = state.step.calls.iter().filter(|_| purpose != Purpose::Check);
    let tools = calls.map(|call| call.name.clone()).collect();
    EventKind::Reflection { subject: subject.into(), tools, verdict: verdict.into(), text: text.into() }
}

/// The data, or a preview of it with the reference that fetches the whole.
pub(super) fn for_event(value: &StoredValue) -> Deferred<(Value, Option<String>)> {
    let Some(blob) = value.blob.as_ref().filter(|blob| blob.bytes > EVENT_BYTES) else {
        return value.deferred().map(|whole| (whole, None));
    };
    let preview = if value.preview_of.is_some() { value.shown.clone() } else { preview::shrink(&value.shown, 0) };
    Deferred::Ready((preview, Some(blob.hash.to_string())))
}

pub(super) fn outcome(state: &RunState) -> Deferred<Outcome> {
    let status = state.ending.as_ref().map_or(Status::Running, |ending| ending.status);
    let mut outcome = Outcome::new(state.run.to_string(), state.thread.id.clone(), status, state.usage);
    outcome.models.clone_from(&state.spending.models);
    outcome.files = state.tree().into_iter().flat_map(|state| state.files.clone()).collect();
    outcome.usage_at_failure = state.usage_at_failure;
    let Some(ending) = &state.ending else { return Deferred::Ready(outcome) };
    if status == Status::Waiting {
        outcome.approvals = state.pending_approvals().map(|asked| asked.approval.clone()).collect();
        outcome.questions = state.pending_questions().into_iter().map(|put| put.question.clone()).collect();
    }
    outcome.error.clone_from(&ending.error);
    let direct_result = state.result_of(&sole_call()).filter(|_| state.is_direct());
    let answer = match (&ending.answer, direct_result) {
        (Some(answer), _) => answer.deferred(),
        (None, Some(Ok(data))) => data.deferred().map(|data| Envelope::Ok(data).into_json()),
        (None, Some(Err(failure))) => Deferred::Ready(Envelope::Failed(failure.clone()).into_json()),
        (None, None) => Deferred::Ready(Value::Null),
    };
    let is_an_answer = status == Status::Answered && !state.is_direct();
    let passages = if is_an_answer { state.conversation.passages.clone() } else { Passages::new() };
    answer.map(move |answer| {
        outcome.citations = citations::of(&answer, &passages);
        outcome.answer = answer;
        outcome
    })
}
