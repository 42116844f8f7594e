//! Asks the model for its next step, and makes its reply fit to keep.

use std::collections::HashSet;

use terret_core::model::{ModelError, ModelRequest, Protocol, Purpose, Reply, ToolCall};
use terret_core::tool::RUN_PYTHON;

use super::{compaction, lapses};
use crate::context::Context;
use crate::effect::{Effect, EffectId, EffectResult, LiveEvents, wrong_result};
use crate::gate::checked::Checked;
use crate::halt::Halt;
use crate::output;
use crate::prompting::PromptLog;
use crate::record::{self, AskedCall, Record};
use crate::settings::Mode;
use crate::state::RunState;
use crate::tools::Toolbox;
use crate::tools::names::fit_for_providers;

pub(super) enum Outcome {
    Recorded,
    /// The request did not fit the model's window, so this many messages must go.
    MustCompact(usize),
}

pub(super) fn ask(context: &mut Context<'_, '_>) -> EffectId {
    let state = context.state();
    let offered = &context.offer().tools;
    let request = ModelRequest {
        agent: state.agent_path(),
        purpose: Purpose::Step,
        position: state.replies_for(Purpose::Step),
        system: context.agent().system_prompt.clone(),
        messages: state.conversation.messages.clone(),
        tools: match state.output_schema() {
            Some(schema) => offered.iter().cloned().chain([output::tool(schema, &context.agent().toolbox)]).collect(),
            None => offered.clone(),
        },
        functions: context.offer().functions.clone(),
        images: Default::default(),
        ends_at: None,
    };
    // An answer that is yet to be fitted, checked or screened may be withdrawn.
    let shows_text = state.mode != Mode::Accurate && !state.screening.hides_text && state.output.is_none();
    let live = Some(LiveEvents { delegation: state.delegation.clone(), shows_text });
    context.perform(Effect::AskModel { request, live })
}

pub(super) fn record(id: EffectId, prompts: &mut PromptLog, context: &mut Context<'_, '_>) -> Result<Outcome, Halt> {
    let EffectResult::Replied(request, reply) = context.result(id)? else { wrong_result() };
    prompts.record(&request, &reply, context);
    match reply {
        Ok(reply) => {
            context.append(Record::Replied(fit_to_keep(reply, context)));
            Ok(Outcome::Recorded)
        }
        Err(ModelError::Failed(error)) => Err(Halt::fail(error)),
        Err(ModelError::Overflow(error)) => {
            let remedy =
                "shorten the request or the instructions, offer fewer tools, or use a model with a larger window";
            let dropped = compaction::after_overflow(context.state());
            dropped.map(Outcome::MustCompact).ok_or_else(|| Halt::fail(format!("{error}\n  {remedy}")))
        }
    }
}

fn fit_to_keep(reply: Reply, context: &Context<'_, '_>) -> record::Reply {
    let Reply { text, mut calls, reasoning, cut_off, tokens, protocol, .. } = reply;
    let toolbox = &context.agent().toolbox;
    // To call `final_answer` is only a way of replying, so it is kept as the reply's text.
    let typed = context.state().output_schema().and_then(|schema| output::take_answer(&mut calls, schema, toolbox));
    let has_scripts = context.offer().tools.iter().any(|tool| tool.name == RUN_PYTHON);
    let lapse = protocol
        .filter(|_| calls.is_empty() && typed.is_none() && !cut_off && has_scripts)
        .and_then(|protocol| lapses::find(&text, protocol, context.state(), toolbox));
    record::Reply {
        calls: tidy(calls, toolbox, context.state()),
        is_code: protocol == Some(Protocol::Code),
        sent_back: lapse.map(str::to_owned),
        text: typed.unwrap_or(text),
        reasoning,
        cut_off,
        tokens,
    }
}

/// Gives every call an id of its own and a name that providers will take back in the history.
fn tidy(calls: Vec<ToolCall>, toolbox: &Toolbox, state: &RunState) -> Vec<AskedCall> {
    let mut taken = HashSet::new();
    let tidy_one = |mut written: ToolCall| {
        let id = state.free_call_id(&written.id, &mut taken);
        written.id = id.to_string();
        let checked = Checked::new(id, &written.name, &written.arguments, toolbox);
        written.name = match toolbox.resolve(&written.name) {
            Ok(tool) => tool.wire_name.clone(),
            Err(_) => fit_for_providers(&written.name),
        };
        let variable_stem = checked.tool.map(|tool| tool.script_name.clone());
        // A block may act through a function that an earlier one defined.
        let earlier = state.conversation.definitions_used_by(checked.script().unwrap_or_default()).join("\n");
        let may_change_things =
            checked.may_change_things(toolbox) || toolbox.named_in(&earlier).any(|tool| !tool.spec.is_read_only());
        AskedCall { written, variable_stem, may_change_things }
    };
    calls.into_iter().map(tidy_one).collect()
}
