//! What a run keeps of a script that has ended.

use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::json::{self, JsonError};
use terret_core::script::{Finish, Raised};
use terret_core::store::Blob;

use crate::gate::completion::Completion;
use crate::tools::Toolbox;
use crate::values::{PromptBudget, StoredValue};

pub(super) fn finished(finish: Finish, toolbox: &Toolbox) -> Completion {
    keep_all(finish, toolbox).unwrap_or_else(|failure| Err(failure).into())
}

pub(super) fn raised(Raised { error, report, variables, stand_in }: Raised, toolbox: &Toolbox) -> Completion {
    let mut completion = Completion::from(Err(Failure::new(code::SCRIPT_ERROR, error)));
    if keep_variables(variables, &mut completion, toolbox).is_ok() {
        completion.changes.report = report;
        completion.changes.stand_in = stand_in;
    }
    completion
}

fn keep_all(finish: Finish, toolbox: &Toolbox) -> Result<Completion, Failure> {
    let Finish { printed, variables, definitions, answer, report, stand_in } = finish;
    let mut completion = Completion::from(Ok(Value::String(printed)));
    keep_variables(variables, &mut completion, toolbox)?;
    completion.changes.answer = keep(answer, &mut completion.blobs)?;
    completion.changes.definitions = definitions.into_iter().filter(|(name, _)| is_free_name(name, toolbox)).collect();
    completion.changes.report = report;
    completion.changes.stand_in = stand_in;
    Ok(completion)
}

fn keep_variables(
    variables: Vec<(String, Option<String>)>,
    completion: &mut Completion,
    toolbox: &Toolbox,
) -> Result<(), Failure> {
    let free = variables.into_iter().filter(|(name, _)| is_free_name(name, toolbox));
    let kept = free.map(|(name, json)| Ok((name, keep(json, &mut completion.blobs)?)));
    completion.changes.variables = kept.collect::<Result<_, Failure>>()?;
    Ok(())
}

fn is_free_name(name: &str, toolbox: &Toolbox) -> bool {
    name != "_" && !toolbox.has_function(name)
}

fn keep(json: Option<String>, blobs: &mut Vec<Blob>) -> Result<Option<StoredValue>, Failure> {
    let value = json.map(|json| json::parse(&json)).transpose().map_err(JsonError::in_result)?;
    Ok(value.map(|value| StoredValue::new(value, PromptBudget::RECORD, blobs)))
}
