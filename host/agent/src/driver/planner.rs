//! Asks the model for its next step, and makes its reply fit to keep.

use std::collections::HashSet;

use terret_core::event::EventKind;
use terret_core::model::{Delta, ModelRequest, Purpose, Reply, ToolCall};

use super::{Halt, Run};
use crate::journal::record::{AskedCall, Record};
use crate::state::RunState;
use crate::tools::{self, Toolbox};

impl Run<'_> {
    pub(super) async fn ask_planner(&self) -> Result<(), Halt> {
        let request = {
            let state = self.journal.state().await;
            ModelRequest {
                agent: String::new(),
                purpose: Purpose::Step,
                position: state.usage.steps as usize,
                system: self.harness.system.clone(),
                messages: state.conversation.messages.clone(),
                tools: self.harness.toolbox.offered(),
            }
        };
        let reply = self.model.reply(&request, &|delta| self.stream(delta)).await;
        let Reply { text, calls, cut_off, tokens } = reply.map_err(|error| Halt::fail(error.to_string()))?;
        let calls = tidy(calls, &self.harness.toolbox, &*self.journal.state().await);
        Ok(self.journal.append(Record::Replied { text, calls, cut_off, tokens }).await?)
    }

    fn stream(&self, delta: Delta<'_>) {
        self.journal.show(match delta {
            Delta::Text("") | Delta::Reasoning("") => return,
            Delta::Text(text) => EventKind::TextDelta { text: text.into(), reasoning: false },
            Delta::Reasoning(text) => EventKind::TextDelta { text: text.into(), reasoning: true },
            Delta::Retry(reason) => EventKind::Retry { reason: reason.into() },
        });
    }
}

/// Gives every call an id of its own and a name that providers will take back in the history.
fn tidy(calls: Vec<ToolCall>, toolbox: &Toolbox, state: &RunState) -> Vec<AskedCall> {
    let mut taken = HashSet::new();
    let tidy_one = |mut written: ToolCall| {
        let mut number = state.calls.len() + taken.len();
        while !is_fit_id(&written.id)
            || state.calls.contains_key(&written.id)
            || state.conversation.has_call(&written.id)
            || !taken.insert(written.id.clone())
        {
            number += 1;
            written.id = format!("call_{number}");
        }
        let tool = toolbox.resolve(&written.name).ok();
        written.name = tool.map_or_else(|| tools::fit_for_providers(&written.name), |tool| tool.wire_name.clone());
        AskedCall { written, variable_stem: tool.map(|tool| tool.script_name.clone()) }
    };
    calls.into_iter().map(tidy_one).collect()
}

/// A slash is kept for the ids of calls that other calls make.
fn is_fit_id(id: &str) -> bool {
    (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'/')
}
