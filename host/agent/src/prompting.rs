//! Journals what a model was sent, so that an old run can be read without today's prompts.
//!
//! The planner's history is in the journal already. The rest of its request is stored once in a thread, by hash.

use serde_json::json;
use terret_core::ids::BlobHash;
use terret_core::model::{Framing, ModelError, ModelRequest, Prompt, Purpose, Reply};
use terret_core::store::Append;

use crate::context::Context;
use crate::record::Record;
use crate::values::blob_of;

/// What one stretch of a run has recorded of its planner's prompt.
#[derive(Default)]
pub(crate) struct PromptLog {
    /// Within a stretch the prompt changes only with its framing, as when a fallback has another protocol.
    recorded: Option<Option<Framing>>,
}

impl PromptLog {
    pub(crate) fn record(
        &mut self,
        request: &ModelRequest,
        reply: &Result<Reply, ModelError>,
        context: &mut Context<'_, '_>,
    ) {
        let framing = match (reply, &self.recorded) {
            (Ok(reply), _) => reply.framing.as_ref(),
            (Err(_), recorded) => recorded.as_ref().and_then(Option::as_ref),
        };
        if self.recorded.as_ref().is_none_or(|recorded| recorded.as_ref() != framing) {
            append(prompt_of(request, framing), |prompt| Record::Prompted { prompt }, context);
            self.recorded = Some(framing.cloned());
        }
        if let Err(error) = reply {
            context.append(Record::Unanswered { error: error.to_string() });
        }
    }
}

/// Records a request beside the planner's own.
pub(crate) fn record_aside(request: &ModelRequest, reply: &Result<Reply, ModelError>, context: &mut Context<'_, '_>) {
    // The code protocol asks for no plan, and sends nothing.
    if request.purpose == Purpose::Plan && reply.as_ref().is_ok_and(|reply| *reply == Reply::default()) {
        return;
    }
    let prompt = Prompt { messages: request.messages.clone(), ..prompt_of(request, None) };
    let model = reply.as_ref().map(|reply| reply.tokens.model.clone()).unwrap_or_default();
    let error = reply.as_ref().err().map(ToString::to_string);
    let reply = reply.as_ref().ok().map(|reply| reply.text.clone());
    append(prompt, |prompt| Record::AskedAside { purpose: request.purpose, prompt, model, reply, error }, context);
}

fn prompt_of(request: &ModelRequest, framing: Option<&Framing>) -> Prompt {
    if let Some(Framing { protocol, system, example }) = framing.cloned() {
        return Prompt { system, tools: Vec::new(), messages: example, protocol: Some(protocol) };
    }
    let tools = request
        .tools
        .iter()
        .map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}));
    Prompt { system: request.system.clone(), tools: tools.collect(), messages: Vec::new(), protocol: None }
}

fn append(prompt: Prompt, record: impl FnOnce(BlobHash) -> Record, context: &mut Context<'_, '_>) {
    let blob = blob_of(serde_json::to_string(&prompt).expect("a prompt's maps have text keys"));
    context.append_with(record(blob.hash.clone()), Append { blobs: vec![blob], ..Append::default() });
}
