//! The gate's last stages: what came of a call is journalled, put before its policies, and journalled as they leave it.

use std::time::Duration;

use serde_json::{Value, json};
use terret_core::envelope::{Envelope, Failure, code};
use terret_core::file::File;
use terret_core::ids::CallId;
use terret_core::policy::Stage;
use terret_core::store::{Append, Blob};
use terret_core::tool::ToolOutcome;

use super::checked::Checked;
use super::completion::Completion;
use super::files;
use crate::context::Context;
use crate::halt::Halt;
use crate::policies::approval;
use crate::policies::round::{Round, Subject};
use crate::record::{Changes, Record, Returned};
use crate::tools::Tool;
use crate::values::{PromptBudget, StoredValue};

/// How much of what a tool printed is kept, from the end.
const OUTPUT_KEPT: usize = 16 * 1024;

/// Commits what came of a call, with its writes to its plugin's state. Gives it back if policies must still see it.
pub(super) fn record(
    call: &Checked<'_>,
    completion: Completion,
    took: Duration,
    ran: bool,
    context: &mut Context<'_, '_>,
) -> Option<Returned> {
    let Completion { outcome: ToolOutcome { result, mut output, state, media }, changes, mut blobs } = completion;
    output.drain(..output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_KEPT)));
    let guarded = context.guard().zip(call.tool).filter(|_| ran);
    let trust = guarded.and_then(|(guard, tool)| guard.trust_in(tool, result.as_ref().ok()));
    let (result, mut files) = store(result, budget(call, context), &mut blobs);
    files.extend(files::store_beside(media, &mut blobs));
    let state = state.filter(|_| result.is_ok());
    let wrote = state.as_ref().map(|change| (change.lease.key.plugin.clone(), change.writes.keys().cloned().collect()));
    let returned = Returned { result, ran, changes, micros: took.as_micros() as u64, output, wrote, files, trust };
    let with = Append { state, blobs, ..Append::default() };
    let id = call.id.clone();
    if context.policies_for_call(Stage::ToolResult, &call.name).is_empty() {
        context.append_with(Record::CallFinished { id, returned }, with);
        return None;
    }
    context.append_with(Record::CallReturned { id, returned: returned.clone() }, with);
    Some(returned)
}

fn store(
    result: Result<Value, Failure>,
    budget: PromptBudget,
    blobs: &mut Vec<Blob>,
) -> (Result<StoredValue, Failure>, Vec<File>) {
    match result.map(|data| files::store(data, budget, blobs)) {
        Ok((data, files)) => (Ok(data), files),
        Err(failure) => (Err(failure), Vec::new()),
    }
}

fn budget(call: &Checked<'_>, context: &Context<'_, '_>) -> PromptBudget {
    if call.tool.is_some_and(Tool::is_never_cut) {
        PromptBudget::UNLIMITED
    } else if call.id.parent().is_some() {
        PromptBudget::RECORD
    } else {
        PromptBudget::in_prompt(context.agent().settings.limits.inline_result, context.state().prose_shown)
    }
}

/// A call and what came of it, as policies are shown them.
pub(crate) fn outcome_subject(context: &mut Context<'_, '_>, id: &CallId, returned: &Returned) -> Result<Value, Halt> {
    let call = context.state().calls.get(id).expect("a call is requested before it returns");
    let tool = call.tool.clone();
    let arguments = call.announced.as_ref().unwrap_or(&call.arguments).clone();
    let arguments = context.load(&arguments)?;
    let result = match &returned.result {
        Ok(data) => Envelope::Ok(context.load(data)?),
        Err(failure) => Envelope::Failed(failure.clone()),
    };
    Ok(json!({
        "tool": tool,
        "arguments": arguments,
        "result": result.into_json(),
        "ran": returned.ran,
        "succeeded": returned.result.is_ok(),
    }))
}

pub(super) struct ResultScreening<'a> {
    returned: Returned,
    /// What the first policy was shown.
    original: Value,
    round: Round<'a>,
}

impl<'a> ResultScreening<'a> {
    pub(super) fn new(call: &Checked<'a>, returned: &Returned, context: &mut Context<'_, 'a>) -> Result<Self, Halt> {
        let original = outcome_subject(context, &call.id, returned)?;
        let subject = Subject::of_call(Stage::ToolResult, &call.id, call.tool);
        let policies = context.policies_for_call(Stage::ToolResult, &call.name);
        Ok(Self { returned: returned.clone(), round: Round::new(subject, original.clone(), policies), original })
    }

    pub(super) fn advance(&mut self, call: &Checked<'a>, context: &mut Context<'_, 'a>) -> Result<(), Halt> {
        let mut screened = self.round.advance(context)?;
        let mut returned = self.returned.clone();
        let replacement = match approval::settle(&screened, context)? {
            // Nothing ran, so there is nothing to keep back.
            Some(_) if !returned.ran => None,
            Some(reason) => {
                Some(Err(Failure::new(code::WITHHELD, format!("The call ran, but its result is kept back: {reason}"))))
            }
            None if screened.value == self.original => None,
            None => Envelope::from_json(screened.value["result"].take()).map(Result::from),
        };
        let mut with = Append::default();
        if let Some(result) = replacement {
            (returned.result, returned.files) = store(result, budget(call, context), &mut with.blobs);
            remove_traces(&mut returned);
        }
        context.append_with(Record::CallFinished { id: call.id.clone(), returned }, with);
        Ok(())
    }
}

/// What the tool printed or reported may hold the very thing that a policy took out.
fn remove_traces(returned: &mut Returned) {
    returned.output.clear();
    returned.changes.report = None;
    returned.changes.stand_in = None;
    if let Some((_, keys)) = &mut returned.wrote {
        keys.clear();
    }
    if returned.result.is_err() {
        returned.changes = Changes::default();
    }
}
