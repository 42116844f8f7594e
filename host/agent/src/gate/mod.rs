//! The one path that every tool call takes: resolve, coerce, validate, journal, run, journal.
//!
//! Each stage first looks at what the journal holds for the call, so passing a call again after a
//! crash picks up where it stopped.

mod coerce;
mod context;

use std::time::Instant;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::json;
use terret_core::model::ToolCall;
use terret_core::store::Append;
use terret_core::tool::ToolOutcome;

use crate::driver::{Halt, Run, keep};
use crate::journal::record::Record;
use crate::settings::limit_reached;
use crate::state::Progress;
use crate::tools::{Runner, Tool, Toolbox};
use crate::values::{Kept, Room};

/// Each call in flight may hold its plugin's whole memory cap.
const SIDE_BY_SIDE: usize = 16;
/// How much of what a tool printed is kept, from the end.
const OUTPUT_KEPT: usize = 16 * 1024;

/// A call whose tool has been looked up and whose arguments have been checked.
struct Checked<'a> {
    id: String,
    name: String,
    arguments: Value,
    /// The tool to run, or why the call cannot run.
    tool: Result<&'a Tool, Failure>,
}

impl<'a> Checked<'a> {
    fn new(call: ToolCall, toolbox: &'a Toolbox) -> Self {
        let tool = toolbox.resolve(&call.name);
        let name = tool.as_ref().map_or(call.name, |tool| tool.spec.name.clone());
        let (mut arguments, tool) = match json::unwrap_arguments(&call.arguments) {
            Ok(arguments) => (arguments, tool),
            Err(error) => {
                let failure =
                    Failure::new(code::BAD_INPUT, format!("The arguments must be a JSON object, but this {error}."));
                (call.arguments.into(), tool.and(Err(failure)))
            }
        };
        let tool = tool.and_then(|tool| {
            coerce::coerce(&mut arguments, &tool.spec.input_schema);
            tool.check_arguments(&arguments).map(|()| tool)
        });
        Self { id: call.id, name, arguments, tool }
    }

    fn changes_nothing(&self) -> bool {
        self.tool.as_ref().map_or(true, |tool| tool.spec.is_read_only())
    }
}

impl Run<'_> {
    /// Read-only calls that are next to each other run side by side, and the others in order.
    pub(crate) async fn pass_all(&self, calls: Vec<ToolCall>) -> Result<(), Halt> {
        let calls: Vec<_> = calls.into_iter().map(|call| Checked::new(call, &self.harness.toolbox)).collect();
        for group in calls.chunk_by(|a, b| a.changes_nothing() && b.changes_nothing()) {
            for call in group {
                self.request(call).await?;
            }
            let passes: Vec<_> = group.iter().map(|call| self.pass(call)).collect();
            stream::iter(passes).buffer_unordered(SIDE_BY_SIDE).try_collect::<()>().await?;
        }
        Ok(())
    }

    async fn request(&self, call: &Checked<'_>) -> Result<(), Halt> {
        {
            let (state, limit) = (self.journal.state().await, self.harness.settings.limits.tool_calls);
            if state.calls.contains_key(&call.id) {
                return Ok(());
            }
            if state.usage.tool_calls >= limit {
                return Err(Halt::fail(limit_reached("tool_calls", limit)));
            }
        }
        let (arguments, with) = keep(call.arguments.clone());
        let record = Record::CallRequested { id: call.id.clone(), tool: call.name.clone(), arguments };
        Ok(self.journal.append_with(record, with).await?)
    }

    async fn pass(&self, call: &Checked<'_>) -> Result<(), Halt> {
        let was_in_flight = match self.journal.state().await.calls.get(&call.id).map(|known| &known.progress) {
            Some(Progress::Finished(_)) => return Ok(()),
            progress => matches!(progress, Some(Progress::Started)),
        };
        let start = Instant::now();
        let outcome = match &call.tool {
            Ok(tool) if !was_in_flight || tool.spec.is_repeatable() => self.run_tool(call, tool).await?,
            Err(failure) if !was_in_flight => Err(failure.clone()).into(),
            _ => Err(interrupted()).into(),
        };
        self.conclude(&call.id, outcome, start).await
    }

    async fn run_tool(&self, call: &Checked<'_>, tool: &Tool) -> Result<ToolOutcome, Halt> {
        if !tool.spec.is_read_only() {
            let with = Append { sync: true, ..Append::default() };
            self.journal.append_with(Record::CallStarted { id: call.id.clone() }, with).await?;
        }
        let Runner::Source { source, name } = &tool.runner;
        let mut outcome = source.call(name, call.arguments.clone(), self.context(&call.id).await).await;
        outcome.result = outcome.result.and_then(|data| tool.check_result(&data).map(|()| data));
        Ok(outcome)
    }

    async fn conclude(&self, id: &str, outcome: ToolOutcome, start: Instant) -> Result<(), Halt> {
        let micros = start.elapsed().as_micros() as u64;
        let ToolOutcome { result, mut output, state } = outcome;
        output.drain(..output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_KEPT)));
        let mut with = Append { state: state.filter(|_| result.is_ok()), ..Append::default() };
        let room = self.room().await;
        let result = result.map(|data| Kept::new(data, room, &mut with.blobs));
        Ok(self.journal.append_with(Record::CallFinished { id: id.to_owned(), result, micros, output }, with).await?)
    }

    /// Long prose shares one allowance over the run, so that many articles cost little more than one.
    async fn room(&self) -> Room {
        let whole = self.harness.settings.limits.inline_result;
        Room { whole, prose: whole.saturating_sub(self.journal.state().await.prose_shown).min(whole / 2) }
    }
}

pub(crate) fn interrupted() -> Failure {
    Failure::new(
        code::INTERRUPTED,
        "The host stopped during this call, so it may have happened. Check before you repeat it.",
    )
}
