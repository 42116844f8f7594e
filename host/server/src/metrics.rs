//! What Prometheus is told. No label holds text that a user, a model or a tool chose.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};
use terret_core::envelope::{Envelope, code};
use terret_core::event::{Event, EventKind, Outcome, Status};

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labelled<M> = Family<Vec<(&'static str, String)>, M>;

pub(crate) struct Metrics {
    registry: Registry,
    in_progress: Gauge,
    started: Counter,
    finished: Labelled<Counter>,
    run_seconds: Histogram,
    tokens: Labelled<Counter>,
    calls: Labelled<Counter>,
    call_seconds: Histogram,
    decisions: Labelled<Counter>,
    responses: Labelled<Counter>,
}

fn register<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let mut registry = Registry::with_prefix("terret");
        let all = &mut registry;
        let seconds = || Histogram::new(exponential_buckets(0.001, 4.0, 10));
        Self {
            in_progress: register(all, "runs_in_progress", "Runs that this process is driving", Gauge::default()),
            started: register(all, "runs_started", "Runs begun", Counter::default()),
            finished: register(all, "runs_finished", "Runs that ended or paused", Family::default()),
            run_seconds: register(all, "run_seconds", "The time of ended runs, without pauses", seconds()),
            tokens: register(all, "tokens", "The tokens of ended runs", Family::default()),
            calls: register(all, "tool_calls", "Calls that ended", Family::default()),
            call_seconds: register(all, "tool_call_seconds", "The time of calls", seconds()),
            decisions: register(all, "policy_decisions", "What policies decided", Family::default()),
            responses: register(all, "http_responses", "Responses begun", Family::default()),
            registry,
        }
    }

    pub(crate) fn observe(&self, event: &Event) {
        match &event.kind {
            EventKind::RunStarted { .. } => _ = self.started.inc(),
            EventKind::RunFinished(outcome) => {
                count(&self.finished, &[("status", outcome.status.as_str())], 1);
                // Usage is a running total. A pause is left for the end to count, and a failure has been counted.
                if outcome.status != Status::Waiting {
                    let Outcome { usage, usage_at_failure: counted, .. } = outcome;
                    self.run_seconds.observe((usage.duration_ms - counted.duration_ms) as f64 / 1000.0);
                    count(&self.tokens, &[("direction", "input")], usage.input_tokens - counted.input_tokens);
                    count(&self.tokens, &[("direction", "output")], usage.output_tokens - counted.output_tokens);
                }
            }
            EventKind::ToolResult { tool, result, duration_ms, .. } => {
                let failure = if let Envelope::Failed(failure) = result { Some(failure.code.as_str()) } else { None };
                // With these codes, the name may be one that the model made up.
                let is_doubtful = [code::UNKNOWN_TOOL, code::REPEATED, code::CANCELLED].map(Some).contains(&failure);
                let outcome = if result.is_ok() { "ok" } else { "failed" };
                count(&self.calls, &[("tool", if is_doubtful { "" } else { tool }), ("outcome", outcome)], 1);
                self.call_seconds.observe(duration_ms / 1000.0);
            }
            EventKind::Policy { policy_type, decision, .. } => {
                count(&self.decisions, &[("type", policy_type), ("decision", decision)], 1)
            }
            _ => {}
        }
    }

    pub(crate) fn count_response(&self, route: &str, status: &str) {
        count(&self.responses, &[("route", route), ("status", status)], 1);
    }

    pub(crate) fn render(&self, in_progress: usize) -> String {
        self.in_progress.set(in_progress as i64);
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}

fn count(family: &Labelled<Counter>, labels: &[(&'static str, &str)], by: u64) {
    let fit = |value: &str| value.replace(|letter: char| letter.is_control() || matches!(letter, '"' | '\\'), "_");
    family.get_or_create(&labels.iter().map(|(name, value)| (*name, fit(value))).collect()).inc_by(by);
}
