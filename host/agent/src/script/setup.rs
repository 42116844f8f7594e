//! All that a script is given at its start.
//!
//! Nothing else runs beside a script and its variables commit at its end, so a replay is given the same again.

use terret_core::ids::CallId;
use terret_core::policy::Stage;
use terret_core::script::{Block, Function, Script};
use terret_core::text::clip;
use terret_core::tool::RUN_PYTHON;

use crate::context::Context;
use crate::effect::Effect;
use crate::settings::Mode;
use crate::tools::names::is_named_in;
use crate::tools::{Tool, ids};

pub(super) struct Prepared<'a> {
    pub(super) effect: Effect<'a>,
    /// Whether the planner may be shown the report that a block writes.
    pub(super) may_report: bool,
}

pub(super) fn prepare<'a>(id: &CallId, code: &str, context: &Context<'_, 'a>) -> Prepared<'a> {
    let agent = context.agent();
    let state = context.state();
    let first = state.with_forerunners(id).last().unwrap_or(id);
    let definitions = if state.step.is_code { state.conversation.definitions_used_by(code) } else { Vec::new() };
    let all_code = [&[code], &definitions[..]].concat().join("\n");
    let tools: Vec<_> = agent.toolbox.named_in(&all_code).collect();
    let may_report = state.step.is_code && tools.iter().all(|tool| may_be_quoted(tool, context));
    let block = state.step.is_code.then(|| {
        let offered =
            context.offer().functions.iter().filter_map(|function| agent.toolbox.resolve(&function.name).ok());
        let readers: Vec<_> = offered.filter(|tool| !tool.comes_with_terret() && tool.spec.is_read_only()).collect();
        let free_to_call = readers.iter().filter(|tool| may_report && is_free_to_call(tool, context));
        Block {
            request: clip(&state.request, 2000).into_owned(),
            definitions: definitions.iter().map(|&definition| definition.to_owned()).collect(),
            room: agent.settings.limits.inline_result / 2,
            offered: context.offer().functions.iter().map(|function| function.name.clone()).collect(),
            readers: readers.iter().map(|tool| function(tool, first, context)).collect(),
            free_to_call: free_to_call.map(|tool| tool.script_name.clone()).collect(),
            earlier_blocks: state.earlier_blocks(),
            repeats_actions: state.repeats_actions(code),
        }
    });
    let script = Script {
        code: code.to_owned(),
        functions: tools.iter().map(|tool| function(tool, first, context)).collect(),
        variables: Vec::new(),
        block,
        now: state.calls.get(id).map_or(0, |call| call.at),
        seed: blake3::hash(format!("{}/{}", state.run, state.full_id(first)).as_bytes()).into(),
        timeout: agent.settings.limits.script_timeout,
        memory: agent.settings.limits.script_memory,
        is_under_a_script: state.delegation.as_ref().is_some_and(|delegation| delegation.is_under_a_script),
    };
    let is_used = |name: &str| is_named_in(&all_code, name) && !agent.toolbox.has_function(name);
    let used = state.conversation.variables.iter().filter(|(name, _)| is_used(name));
    let variables = used.map(|(name, value)| (name.clone(), value.clone())).collect();
    Prepared { effect: Effect::StartScript { interpreter: &*agent.interpreter, script, variables }, may_report }
}

/// A block's report quotes its calls' results, so each policy on its output must have seen those too.
fn may_be_quoted(tool: &Tool, context: &Context<'_, '_>) -> bool {
    let on_result = context.policies_for_call(Stage::ToolResult, &tool.spec.name);
    let on_output = context.policies_for_call(Stage::ToolResult, RUN_PYTHON);
    on_output.iter().all(|policy| on_result.iter().any(|other| other.key == policy.key))
}

/// Nobody should be asked to approve a call that the model did not make, and fast mode adds no calls at all.
fn is_free_to_call(tool: &Tool, context: &Context<'_, '_>) -> bool {
    let is_unguarded = |stage| context.policies_for_call(stage, &tool.spec.name).is_empty();
    context.state().mode != Mode::Fast
        && is_unguarded(Stage::ToolCall)
        && is_unguarded(Stage::ToolResult)
        && may_be_quoted(tool, context)
}

/// A tool, as the script with this id knows it.
fn function(tool: &Tool, script: &CallId, context: &Context<'_, '_>) -> Function {
    let calls = &context.state().calls;
    let began = calls.get(script).map_or(0, |call| call.seq);
    let mut earlier = calls.values().filter(|call| call.seq < began && call.tool == tool.spec.name);
    let is_required = |name: &str| tool.spec.required().any(|required| required == name);
    Function {
        name: tool.script_name.clone(),
        parameters: tool.spec.parameters().map(str::to_owned).collect(),
        optional: tool.spec.parameters().filter(|name| !is_required(name)).map(str::to_owned).collect(),
        id_finders: context.agent().toolbox.id_finders(tool),
        search_parameter: ids::search_parameter(&tool.spec).map(str::to_owned),
        is_read_only: tool.spec.is_read_only(),
        is_new: !earlier.any(|call| matches!(call.result(), Some(Ok(_)))),
        is_for_reading: tool.is_never_cut(),
    }
}
