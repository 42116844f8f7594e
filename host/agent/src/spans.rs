//! The spans of runs, tools and policies. Those of model calls are made where the provider is known.

use terret_core::event::Status;
use terret_core::policy::{Policy, Stage};
use terret_core::trace::{SPANS, record_error};
use tracing::field::Empty;
use tracing::{Span, info_span};

use crate::state::RunState;

/// One stretch of an agent's work, until it ends or pauses.
pub(crate) fn agent(name: &str, state: &RunState) -> Span {
    info_span!(
        target: SPANS, "agent", otel.name = format!("invoke_agent {name}"), gen_ai.operation.name = "invoke_agent",
        gen_ai.agent.name = name, gen_ai.conversation.id = state.thread.id, terret.run = state.run.as_str(),
        terret.trigger = state.trigger.as_ref().map(ToString::to_string),
        terret.status = Empty, error.type = Empty, otel.status_code = Empty,
    )
}

pub(crate) fn record_status(span: &Span, status: Status) {
    span.record("terret.status", status.as_str());
    if status == Status::Failed {
        record_error(span, status.as_str());
    }
}

pub(crate) fn tool(name: &str, id: &str) -> Span {
    info_span!(
        target: SPANS, "tool", otel.name = format!("execute_tool {name}"), gen_ai.operation.name = "execute_tool",
        gen_ai.tool.name = name, gen_ai.tool.call.id = id, gen_ai.tool.type = "function",
        gen_ai.tool.call.arguments = Empty, gen_ai.tool.call.result = Empty, error.type = Empty, otel.status_code = Empty,
    )
}

pub(crate) fn policy(policy: &Policy, stage: Stage) -> Span {
    info_span!(
        target: SPANS, "policy", otel.name = format!("policy {}", policy.name), terret.policy.name = policy.name,
        terret.policy.type = policy.rule.kind(), terret.policy.stage = stage.as_str(), terret.policy.decision = Empty,
    )
}
