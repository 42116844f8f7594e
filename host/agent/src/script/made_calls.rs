//! Tells the planner which calls a script had made when it failed, so that it does not make them twice.

use terret_core::envelope::code;
use terret_core::ids::CallId;
use terret_core::text::{clip, counted};

use crate::state::{CallState, RunState};
use crate::tools::Toolbox;

/// Of a long list, this many calls from each end are named.
const NAMED_AT_EACH_END: usize = 8;
const ARGUMENT_CHARACTERS: usize = 120;
const RESULT_CHARACTERS: usize = 60;
/// A call that failed so never reached its tool.
const REFUSALS: [&str; 4] = [code::DENIED, code::BAD_INPUT, code::UNKNOWN_TOOL, code::REPEATED];

/// Calls that may have changed something are named, and the rest counted. With `changes_only`, the rest are left out.
pub(super) fn describe(script: &CallId, state: &RunState, toolbox: &Toolbox, changes_only: bool) -> Option<String> {
    let made = (1..).map_while(|number| state.calls.get(&state.id_within(script, number)));
    let ran = made.filter(|call| !matches!(call.result(), Some(Err(failure)) if REFUSALS.contains(&&*failure.code)));
    let (reads, changes): (Vec<_>, Vec<_>) =
        ran.partition(|call| toolbox.resolve(&call.tool).is_ok_and(|tool| tool.spec.is_read_only()));
    let mut lines = Vec::new();
    if !changes.is_empty() {
        lines.push("It had already made these calls. Do not make again those that succeeded:".to_owned());
        lines.extend(changes.iter().take(NAMED_AT_EACH_END).map(|call| line(call)));
        let last = changes.len().saturating_sub(NAMED_AT_EACH_END).max(NAMED_AT_EACH_END);
        if let Some(between) = changes.get(NAMED_AT_EACH_END..last).filter(|between| !between.is_empty()) {
            let failed = between.iter().filter(|call| !matches!(call.result(), Some(Ok(_)))).count();
            lines.push(format!("- … {} more, of which {failed} failed", between.len()));
        }
        lines.extend(changes.iter().skip(last).map(|call| line(call)));
    }
    if !reads.is_empty() && !changes_only {
        let mut tools: Vec<_> = reads.iter().map(|call| call.tool.as_str()).collect();
        tools.sort_unstable();
        tools.dedup();
        let names = tools.join(", ");
        lines.push(format!("It had made {}, of {}.", counted(reads.len(), "read-only call"), clip(&names, 200)));
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn line(call: &CallState) -> String {
    // A policy may have taken something out of the arguments.
    let arguments = call.announced.as_ref().map(|arguments| arguments.shown.to_string()).unwrap_or_default();
    let outcome = match call.result() {
        Some(Ok(data)) => format!("succeeded: {}", clip(&data.shown.to_string(), RESULT_CHARACTERS)),
        Some(Err(failure)) => format!("failed: {}", clip(&failure.to_string(), 2 * RESULT_CHARACTERS)),
        None => "may have happened".into(),
    };
    format!("- {} {} {outcome}", call.tool, clip(&arguments, ARGUMENT_CHARACTERS))
}
