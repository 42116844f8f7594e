//! What a script can ask of the world outside it: tools, `parallel`, `final_answer` and the clock.

use chrono::{DateTime, Datelike, Timelike};
use monty_types::{ExcType, ExtFunctionResult, MontyDate, MontyDateTime, MontyException, MontyObject, OsFunctionCall};

use crate::convert::to_json;
use crate::errors::type_error;
use crate::source::ASYNCIO;
use crate::{Json, Tool};

type Keywords = Vec<(MontyObject, MontyObject)>;

/// What a call of an outside function comes to.
pub enum Meaning {
    One(String, Json),
    Many(Vec<(String, Json)>),
    Answer(Json),
    /// It needs nothing from the host.
    Settled(ExtFunctionResult),
}

pub fn function(name: &str) -> MontyObject {
    MontyObject::Function { name: name.to_owned(), docstring: None }
}

/// The value of a name that the script has not defined.
pub fn look_up(name: &str) -> Option<MontyObject> {
    match name {
        "__name__" => Some(MontyObject::String("__main__".into())),
        _ => (matches!(name, "parallel" | "final_answer") || name.starts_with(ASYNCIO)).then(|| function(name)),
    }
}

pub fn interpret(
    name: &str,
    mut values: Vec<MontyObject>,
    keywords: Keywords,
    tools: &[Tool],
) -> Result<Meaning, MontyException> {
    if let Some(tool) = tools.iter().find(|tool| tool.name == name) {
        return Ok(Meaning::One(name.to_owned(), arguments(tool, values, keywords)?));
    }
    let settled = |value: MontyObject| Ok(Meaning::Settled(value.into()));
    match name.strip_prefix(ASYNCIO) {
        Some("gather") => return settled(MontyObject::List(values)),
        Some("run" | "create_task" | "ensure_future" | "wait_for") if !values.is_empty() => {
            return settled(values.swap_remove(0));
        }
        Some("sleep") => return settled(MontyObject::None),
        Some(other) => {
            return Err(type_error(format!("asyncio.{other} is not here. Call tools directly, or use parallel()")));
        }
        None => values.extend(keywords.into_iter().map(|(_, value)| value)),
    }
    match (name, values.as_slice()) {
        ("final_answer", [value]) => Ok(Meaning::Answer(to_json(value).map_err(type_error)?)),
        ("final_answer", _) => Err(type_error("final_answer() takes one value")),
        ("parallel", [MontyObject::List(pairs) | MontyObject::Tuple(pairs)]) => {
            pairs.iter().map(pair).collect::<Result<_, _>>().map(Meaning::Many)
        }
        ("parallel", _) => Err(type_error(PARALLEL)),
        _ => Ok(Meaning::Settled(ExtFunctionResult::NotFound(name.to_owned()))),
    }
}

const PARALLEL: &str = "parallel() takes a list of pairs, such as [(tool, {\"argument\": 1})]";

fn pair(pair: &MontyObject) -> Result<(String, Json), MontyException> {
    let (MontyObject::Tuple(parts) | MontyObject::List(parts)) = pair else { return Err(type_error(PARALLEL)) };
    match parts.as_slice() {
        [MontyObject::Function { name, .. } | MontyObject::String(name), arguments @ MontyObject::Dict(_)] => {
            Ok((name.clone(), to_json(arguments).map_err(type_error)?))
        }
        _ => Err(type_error(PARALLEL)),
    }
}

fn arguments(tool: &Tool, values: Vec<MontyObject>, keywords: Keywords) -> Result<Json, MontyException> {
    let is_parameter = |key: &MontyObject| matches!(key, MontyObject::String(key) if tool.parameters.contains(key));
    let arguments = match values.as_slice() {
        [whole @ MontyObject::Dict(fields)]
            if keywords.is_empty() && fields.iter().all(|(key, _)| is_parameter(key)) =>
        {
            whole.clone()
        }
        _ if values.len() > tool.parameters.len() => {
            return Err(type_error(format!(
                "{}() takes these keyword arguments: {}",
                tool.name,
                tool.parameters.join(", ")
            )));
        }
        _ => MontyObject::Dict(
            tool.parameters.iter().cloned().map(MontyObject::String).zip(values).chain(keywords).collect(),
        ),
    };
    to_json(&arguments).map_err(|why| type_error(format!("an argument of {}() cannot be sent: {why}", tool.name)))
}

/// The clock stands at the journalled time, in UTC, so that a replay sees what the first run saw.
pub fn system(call: &OsFunctionCall, now: i64) -> ExtFunctionResult {
    let zone = match call {
        OsFunctionCall::DateTimeNow(zone) => zone.clone(),
        OsFunctionCall::DateToday => None,
        _ => {
            return MontyException::new(
                ExcType::PermissionError,
                Some("scripts have no files or environment; use a tool".into()),
            )
            .into();
        }
    };
    let offset_seconds = zone.as_ref().map(|zone| zone.offset_seconds);
    let time = DateTime::from_timestamp_millis(now + i64::from(offset_seconds.unwrap_or(0)) * 1000).unwrap_or_default();
    let (year, month, day) = (time.year(), time.month() as u8, time.day() as u8);
    if matches!(call, OsFunctionCall::DateToday) {
        return MontyObject::Date(MontyDate { year, month, day }).into();
    }
    let (hour, minute, second) = (time.hour() as u8, time.minute() as u8, time.second() as u8);
    let (microsecond, timezone_name) = (time.timestamp_subsec_micros(), zone.and_then(|zone| zone.name));
    MontyObject::DateTime(MontyDateTime {
        year,
        month,
        day,
        hour,
        minute,
        second,
        microsecond,
        offset_seconds,
        timezone_name,
    })
    .into()
}
