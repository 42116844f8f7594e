//! An app's test cases: `tests/*.toml`, each a request and what should come of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use terret_core::text::clip;

use crate::app::{files, toml_file};
use crate::{Agent, Decision, Error, EventKind, Mode, Outcome, Request, Status};

/// One request, and what should come of it.
pub struct TestCase {
    path: PathBuf,
    file: CaseFile,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    version: u32,
    request: String,
    recording: Option<PathBuf>,
    mode: Option<Mode>,
    /// How every approval is decided. Without it, the run stops at the first.
    approve: Option<bool>,
    /// Files, by the variables that they become.
    #[serde(default)]
    variables: BTreeMap<String, PathBuf>,
    #[serde(default)]
    expect: Expected,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Expected {
    status: Option<Status>,
    answer: Option<Value>,
    answer_contains: Vec<String>,
    calls: Vec<Call>,
    never_calls: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    tool: String,
    #[serde(default)]
    arguments: serde_json::Map<String, Value>,
}

impl TestCase {
    /// The cases of the app in a folder, by name.
    pub fn all(app: impl AsRef<Path>) -> Result<Vec<Self>, Error> {
        let read = |path: PathBuf| match toml_file::read(&path)? {
            file @ CaseFile { version: 1, .. } => Ok(Self { path, file }),
            _ => Err(files::fault(&path, "this Terret reads only `version = 1`; upgrade it")),
        };
        files::list(&app.as_ref().join("tests"), "toml").unwrap_or_default().into_iter().map(read).collect()
    }

    /// Its file's name, without the extension.
    pub fn name(&self) -> String {
        files::stem(&self.path)
    }

    /// The recording that stands in for the model, if it names one.
    pub fn recording(&self) -> Option<PathBuf> {
        self.file.recording.as_ref().map(|file| self.beside(file))
    }

    /// Runs the request in a new thread, with the agent's model. Gives each way in which it fell short.
    pub async fn run(&self, agent: &Agent) -> Result<Vec<String>, Error> {
        let mut request = Request::new(&self.file.request);
        for (name, file) in &self.file.variables {
            request = request.variable_from_file(name, self.beside(file))?;
        }
        if let Some(mode) = self.file.mode {
            request = request.mode(mode);
        }
        let mut run = agent.start(request);
        let mut calls = Vec::new();
        loop {
            while let Some(event) = run.next_event().await {
                if let EventKind::ToolCall { tool, arguments, .. } = event.kind {
                    calls.push((tool, arguments));
                }
            }
            let outcome = run.outcome().await?;
            match self.file.approve.filter(|_| outcome.status == Status::Waiting) {
                Some(approves) => run = agent.decide(&outcome.run, [Decision::new(approves, None)]),
                None => return Ok([self.file.expect.of_outcome(&outcome), self.file.expect.of_calls(&calls)].concat()),
            }
        }
    }

    fn beside(&self, file: &Path) -> PathBuf {
        self.path.with_file_name("").join(file)
    }
}

impl Expected {
    fn of_outcome(&self, outcome: &Outcome) -> Vec<String> {
        let status = self.status.unwrap_or(Status::Answered);
        let text = outcome.text();
        if outcome.status != status {
            let why = outcome.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
            return vec![format!(
                "expected the status {}, but it is {}{why}",
                status.as_str(),
                outcome.status.as_str()
            )];
        }
        let unequal =
            self.answer.iter().filter(|answer| !is_same(answer, &outcome.answer)).map(|answer| format!("be {answer}"));
        let lacking = self
            .answer_contains
            .iter()
            .filter(|words| !text.contains(*words))
            .map(|words| format!("contain {words:?}"));
        unequal
            .chain(lacking)
            .map(|wanted| format!("expected the answer to {wanted}, but it is: {}", clip(&text, 500)))
            .collect()
    }

    /// The expected calls must come in their order, but others may come between.
    fn of_calls(&self, made: &[(String, Value)]) -> Vec<String> {
        let mut rest = made.iter();
        let missing = self.calls.iter().find(|wanted| {
            let has_arguments =
                |given: &Value| wanted.arguments.iter().all(|(name, value)| is_same(value, &given[name]));
            !rest.any(|(tool, given)| *tool == wanted.tool && has_arguments(given))
        });
        let missing = missing.map(|Call { tool, arguments }| {
            let made = made.iter().map(|(tool, given)| format!("\n  {tool} {}", clip(&given.to_string(), 200)));
            format!(
                "expected a call of {tool} {}, but the calls were:{}",
                Value::from(arguments.clone()),
                made.collect::<String>()
            )
        });
        let forbidden = self.never_calls.iter().filter(|never| made.iter().any(|(tool, _)| tool == *never));
        missing
            .into_iter()
            .chain(forbidden.map(|tool| format!("expected no call of {tool}, but there was one")))
            .collect()
    }
}

/// Equality in which 3 is 3.0.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(x), Value::Number(y)) if x.is_f64() != y.is_f64() => x.as_f64() == y.as_f64(),
        (Value::Array(x), Value::Array(y)) => x.len() == y.len() && x.iter().zip(y).all(|(a, b)| is_same(a, b)),
        (Value::Object(x), Value::Object(y)) => {
            x.len() == y.len() && x.iter().all(|(key, a)| y.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => a == b,
    }
}
