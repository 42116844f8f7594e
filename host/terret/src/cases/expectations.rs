//! A turn's `[expect]`, held against what happened. Each shortfall shows both.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use terret_core::passage::ids_in;
use terret_core::text::clip;

use crate::{Envelope, EventKind, Outcome, Status};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expected {
    status: Option<Status>,
    answer: Option<Value>,
    answer_contains: Vec<String>,
    answer_lacks: Vec<String>,
    /// A part of a JSON answer.
    answer_has: Option<Value>,
    /// Files that the answer must cite.
    cites: Vec<String>,
    calls: Vec<ExpectedCall>,
    never_calls: Vec<String>,
    /// All that are asked for, by their tools, or by their stages where they have none.
    approvals: Option<Vec<String>>,
    /// Words of each question that is asked, in order.
    questions: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpectedCall {
    tool: String,
    #[serde(default)]
    arguments: Map<String, Value>,
    ok: Option<bool>,
    code: Option<String>,
    /// A part of what it returns.
    data: Option<Value>,
}

pub(super) struct Happened {
    pub(super) outcome: Outcome,
    pub(super) events: Vec<EventKind>,
}

pub(super) struct MadeCall<'a> {
    pub(super) tool: &'a str,
    pub(super) arguments: &'a Value,
    /// There is none while it waits. The text fetches a result that is only a preview.
    pub(super) result: Option<(&'a Envelope, Option<&'a str>)>,
}

impl Happened {
    pub(super) fn calls(&self) -> Vec<MadeCall<'_>> {
        let result_of = |call: &String| {
            self.events.iter().find_map(|event| match event {
                EventKind::ToolResult { id, result, reference, .. } if id == call => {
                    Some((result, reference.as_deref()))
                }
                _ => None,
            })
        };
        let calls = self.events.iter().filter_map(|event| match event {
            EventKind::ToolCall { id, tool, arguments, .. } => {
                Some(MadeCall { tool, arguments, result: result_of(id) })
            }
            _ => None,
        });
        calls.collect()
    }

    pub(super) fn approvals(&self) -> Vec<&str> {
        let asked = self.events.iter().filter_map(|event| match event {
            EventKind::ApprovalRequested(approval) => Some(approval.tool.as_deref().unwrap_or(&approval.stage)),
            _ => None,
        });
        asked.collect()
    }

    fn questions(&self) -> Vec<&str> {
        let asked = self.events.iter().filter_map(|event| match event {
            EventKind::QuestionAsked(question) => Some(question.message.as_str()),
            _ => None,
        });
        asked.collect()
    }
}

impl Expected {
    pub(super) fn shortfalls(&self, happened: &Happened) -> Vec<String> {
        let mut shortfalls = match self.of_status(&happened.outcome) {
            Some(shortfall) => vec![shortfall],
            None => self.of_answer(&happened.outcome),
        };
        shortfalls.extend(self.of_calls(&happened.calls()));
        shortfalls.extend(self.of_approvals(happened.approvals()));
        shortfalls.extend(self.of_questions(&happened.questions()));
        shortfalls
    }

    fn of_status(&self, outcome: &Outcome) -> Option<String> {
        let status = self.status.unwrap_or(Status::Answered);
        let mut details = Vec::from_iter(outcome.error.as_ref().map(|error| format!(": {error}")));
        details.extend(
            outcome.approvals.iter().map(|approval| format!("\n  no `approve` covers: {}", approval.in_words(" "))),
        );
        details
            .extend(outcome.questions.iter().map(|question| format!("\n  no `answers` covers: {}", question.message)));
        let (wanted, found) = (status.as_str(), outcome.status.as_str());
        (outcome.status != status)
            .then(|| format!("expected the status {wanted}, but it is {found}{}", details.concat()))
    }

    fn of_answer(&self, outcome: &Outcome) -> Vec<String> {
        let text = outcome.text();
        let mut wanted = Vec::new();
        wanted.extend(
            self.answer.iter().filter(|answer| !is_same(answer, &outcome.answer)).map(|answer| format!("be {answer}")),
        );
        wanted.extend(
            self.answer_contains
                .iter()
                .filter(|words| !text.contains(*words))
                .map(|words| format!("contain {words:?}")),
        );
        wanted.extend(
            self.answer_lacks.iter().filter(|words| text.contains(*words)).map(|words| format!("lack {words:?}")),
        );
        // An answer with no schema is text, even where that is JSON.
        let as_json = terret_core::json::parse(terret_core::json::unfenced(&text)).unwrap_or(outcome.answer.clone());
        wanted
            .extend(self.answer_has.iter().filter(|part| !has_part(&as_json, part)).map(|part| format!("have {part}")));
        let shortfall = |wanted| format!("expected the answer to {wanted}, but it is: {}", clip(&text, 500));
        let cited = Vec::from_iter(outcome.citations.iter().map(|passage| &passage.file));
        let uncited = self.cites.iter().filter(|file| !cited.contains(file));
        let hint = unknown_citation(outcome).unwrap_or_default();
        let uncited =
            uncited.map(|file| format!("expected the answer to cite {file}, but it cites {}{hint}", json!(cited)));
        wanted.into_iter().map(shortfall).chain(uncited).collect()
    }

    /// The expected calls must come in their order, but others may come between.
    fn of_calls(&self, made: &[MadeCall<'_>]) -> Vec<String> {
        let mut rest = made.iter();
        let missing = self.calls.iter().find(|wanted| !rest.any(|call| wanted.is_met_by(call))).map(|wanted| {
            let made = String::from_iter(made.iter().map(|call| format!("\n  {}", call.in_words())));
            format!(
                "expected a call of {}, but the calls were:{}",
                wanted.in_words(),
                if made.is_empty() { " none" } else { &made }
            )
        });
        let forbidden = self.never_calls.iter().filter_map(|never| made.iter().find(|call| call.tool == never));
        let forbidden =
            forbidden.map(|call| format!("expected no call of {}, but there was one: {}", call.tool, call.in_words()));
        missing.into_iter().chain(forbidden).collect()
    }

    /// In any order, since specialists ask side by side.
    fn of_approvals(&self, mut asked: Vec<&str>) -> Option<String> {
        let mut wanted = self.approvals.clone()?;
        wanted.sort();
        asked.sort_unstable();
        (wanted != asked).then(|| format!("expected the approvals {}, but they were {}", json!(wanted), json!(asked)))
    }

    fn of_questions(&self, asked: &[&str]) -> Option<String> {
        let wanted = self.questions.as_ref()?;
        let is_met =
            wanted.len() == asked.len() && wanted.iter().zip(asked).all(|(words, question)| question.contains(words));
        (!is_met).then(|| format!("expected questions with {}, but they were {}", json!(wanted), json!(asked)))
    }
}

impl ExpectedCall {
    fn is_met_by(&self, call: &MadeCall<'_>) -> bool {
        let result = call.result.map(|(result, _)| result);
        let has_code = |code: &String| matches!(result, Some(Envelope::Failed(failure)) if failure.code == *code);
        let has_data = |part: &Value| matches!(result, Some(Envelope::Ok(data)) if has_part(data, part));
        call.tool == self.tool
            && self.arguments.iter().all(|(name, value)| has_part(&call.arguments[name], value))
            && self.ok.is_none_or(|ok| result.map(Envelope::is_ok) == Some(ok))
            && self.code.as_ref().is_none_or(has_code)
            && self.data.as_ref().is_none_or(has_data)
    }

    fn in_words(&self) -> String {
        let arguments = if self.arguments.is_empty() { String::new() } else { format!(" {}", json!(self.arguments)) };
        let result = match self {
            Self { code: Some(code), .. } => format!(" that fails with {code}"),
            Self { data: Some(data), .. } => format!(" that returns {data}"),
            Self { ok: Some(true), .. } => " that succeeds".into(),
            Self { ok: Some(false), .. } => " that fails".into(),
            Self { ok: None, .. } => String::new(),
        };
        format!("{}{arguments}{result}", self.tool)
    }
}

impl MadeCall<'_> {
    fn in_words(&self) -> String {
        let result = match self.result {
            Some((Envelope::Ok(data), _)) => format!("succeeded with {}", clip(&data.to_string(), 200)),
            Some((Envelope::Failed(failure), _)) => {
                format!("failed with {}", clip(&failure.to_string(), 200).replace('\n', " "))
            }
            None => "has not run".into(),
        };
        format!("{} {} {result}", self.tool, clip(&self.arguments.to_string(), 200))
    }
}

/// A passage's id follows from its text, so a recorded answer loses its source when a document is edited.
fn unknown_citation(outcome: &Outcome) -> Option<String> {
    let text = outcome.text();
    let id = ids_in(&text).into_iter().find(|id| outcome.citations.iter().all(|passage| passage.id != *id))?;
    Some(format!("\n  it names [{id}], which no search returned. If a document has changed, record the case again"))
}

/// An object may have more fields than the part. A list must have just its items.
pub(super) fn has_part(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(fields), Value::Object(wanted)) => {
            wanted.iter().all(|(key, part)| fields.get(key).is_some_and(|field| has_part(field, part)))
        }
        (Value::Array(items), Value::Array(wanted)) => {
            items.len() == wanted.len() && items.iter().zip(wanted).all(|(item, part)| has_part(item, part))
        }
        // 3 is 3.0.
        (Value::Number(x), Value::Number(y)) if x.is_f64() != y.is_f64() => x.as_f64() == y.as_f64(),
        _ => whole == part,
    }
}

fn is_same(a: &Value, b: &Value) -> bool {
    has_part(a, b) && has_part(b, a)
}
