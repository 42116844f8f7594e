//! Gives a specialist a task. On this host, the task is a request like any other, and its records are nested in its
//! caller's journal.

use std::borrow::Cow;

use serde_json::{Map, Value, json};
use terret_core::envelope::{Failure, code};
use terret_core::ids::CallId;
use terret_core::json::to_text;
use terret_core::limits::DELEGATION_DEPTH;
use terret_core::people::Person;
use terret_core::remote::RemoteMessage;

use super::remote::RemoteDelegation;
use crate::agent::{Agent, Specialist};
use crate::context::{Child, Context};
use crate::effect::EffectId;
use crate::halt::Halt;
use crate::policies::input::{InputScreening, Passed};
use crate::record::{Record, Task};
use crate::request::{Refusal, Request};
use crate::tools::Tool;

/// Once one run has given a specialist this many tasks, it remembers only as many. Otherwise each task of a long loop
/// would cost more than the last.
const TASKS_RECALLED: usize = 8;

pub(super) enum Delegated<'a> {
    Here(EffectId),
    Away(RemoteDelegation<'a>),
}

pub(super) fn start<'a>(
    id: &CallId,
    name: &'a str,
    mut arguments: Value,
    context: &mut Context<'_, 'a>,
) -> Result<Delegated<'a>, Failure> {
    let depth = context.state().depth + 1;
    if depth > DELEGATION_DEPTH {
        let error = format!("Delegations go only {DELEGATION_DEPTH} deep. Do this yourself.");
        return Err(Failure::new(code::DENIED, error));
    }
    let text = to_text(&arguments["task"]);
    if text.trim().is_empty() {
        return Err(Failure::new(code::BAD_INPUT, "Say in `task` what is to be done."));
    }
    let variables = if let Value::Object(values) = arguments["variables"].take() { values } else { Map::new() };
    match context.agent().specialists.get(name) {
        Some(Specialist::Local(agent)) => {
            // After a crash or a pause it goes on where the journal stops.
            if !context.state().children.contains_key(id) {
                let mut request = Request::new(Task::Answer(text), Person::named(&context.state().thread.owner));
                request.variables = variables.into_iter().collect();
                request.mode = agent.settings.inherits_mode.then_some(context.state().mode);
                request.depth = depth;
                record_request(id, name, agent, request, context)?;
            }
            Ok(Delegated::Here(context.start_child(Child::Specialist { call: id.clone(), agent })))
        }
        Some(Specialist::Remote(agent)) => {
            let task = RemoteMessage::Task { text, variables, depth };
            Ok(Delegated::Away(RemoteDelegation::new(id.clone(), name, &**agent, task)))
        }
        None => Err(Failure::new(code::UNAVAILABLE, format!("The specialist `{name}` could not be loaded."))),
    }
}

fn record_request(
    id: &CallId,
    name: &str,
    agent: &Agent,
    request: Request,
    context: &mut Context<'_, '_>,
) -> Result<(), Failure> {
    let accepted = agent.accept(request, Vec::new()).map_err(|refusal| match refusal {
        Refusal::TooLarge => Failure::new(code::TOO_LARGE, "The task is too long. Pass data in `variables`."),
        why => Failure::new(code::BAD_INPUT, format!("For `{name}`, {why}.")),
    })?;
    let (start, with) = accepted.into_specialists_record();
    let state = context.state();
    let memory = state.conversation.specialists.get(name).filter(|_| state.earlier_calls(id).count() >= TASKS_RECALLED);
    let forgets = memory.map_or(0, |memory| memory.before_last_requests(TASKS_RECALLED));
    context.append_with(Record::Delegated { id: id.clone(), agent: name.into(), start: start.into(), forgets }, with);
    Ok(())
}

/// A delegation's arguments with each variable's value in place of its name, for policies to see.
pub(super) fn with_values(
    tool: &Tool,
    mut arguments: Value,
    context: &mut Context<'_, '_>,
) -> Result<Result<Value, Failure>, Halt> {
    let Some(Value::Array(names)) = arguments.get("variables").filter(|_| tool.specialist().is_some()) else {
        return Ok(Ok(arguments));
    };
    let mut values = Map::new();
    for name in names.iter().map(to_text) {
        let Some(value) = context.state().conversation.variables.get(&name).cloned() else {
            let remedy = "Name one that exists; in a script, you can also pass {\"name\": value}.";
            return Ok(Err(Failure::new(code::BAD_INPUT, format!("There is no variable `{name}`. {remedy}"))));
        };
        values.insert(name, context.load(&value)?);
    }
    arguments["variables"] = values.into();
    Ok(Ok(arguments))
}

/// In a run with no request of its own, nothing has screened what a delegation asks for. So its task stands in.
pub(super) fn as_request<'a>(id: &CallId, arguments: &Value) -> InputScreening<'a> {
    let variables = arguments["variables"].as_object().cloned().unwrap_or_default();
    InputScreening::new(Some(id.clone()), Some(to_text(&arguments["task"])), variables)
}

pub(super) fn as_screened(mut arguments: Value, passed: Passed<'_>) -> Value {
    if let Some(task) = passed.new_text {
        arguments["task"] = task.into();
    }
    for (name, value) in passed.new_variables {
        arguments["variables"][name] = value;
    }
    arguments
}

/// The reverse of `with_values`, for events.
pub(super) fn with_names<'a>(tool: &Tool, arguments: &'a Value) -> Cow<'a, Value> {
    match arguments["variables"].as_object().filter(|_| tool.specialist().is_some()) {
        Some(values) => Cow::Owned(json!({"task": arguments["task"], "variables": Vec::from_iter(values.keys())})),
        None => Cow::Borrowed(arguments),
    }
}
