//! Asks the model for its next step, and makes its reply fit to keep.

use std::collections::HashSet;

use terret_core::event::EventKind;
use terret_core::model::{Delta, ModelError, ModelRequest, Protocol, Purpose, Reply, ToolCall};
use terret_core::tool::RUN_PYTHON;

use super::{Halt, Run};
use crate::gate::Checked;
use crate::journal::record::{self, AskedCall, Record};
use crate::settings::Mode;
use crate::state::RunState;
use crate::tools::{self, Toolbox};
use crate::{compaction, lapses};

impl Run<'_> {
    pub(super) async fn ask_planner(&self) -> Result<(), Halt> {
        let (request, streams) = {
            let state = self.journal.state().await;
            let request = ModelRequest {
                agent: state.voice(),
                purpose: Purpose::Step,
                position: state.asked(Purpose::Step),
                system: self.harness.system.clone(),
                messages: state.conversation.messages.clone(),
                tools: self.offer.tools.clone(),
                functions: self.offer.functions.clone(),
                ends_at: None,
            };
            // An answer that is yet to be checked or screened may be withdrawn.
            (request, state.mode != Mode::Accurate && !state.screening.hides_text)
        };
        let Reply { text, calls, reasoning, cut_off, tokens, protocol } = match self
            .model
            .reply(&request, &|delta| self.stream(delta, streams))
            .await
        {
            Ok(reply) => reply,
            Err(ModelError::Failed(error)) => return Err(Halt::fail(error)),
            Err(ModelError::Overflow(error)) => {
                let dropped = compaction::after_overflow(&*self.journal.state().await);
                let remedy =
                    "shorten the request or the instructions, offer fewer tools, or use a model with a larger window";
                return self.compact(dropped.ok_or_else(|| Halt::fail(format!("{error}\n  {remedy}")))?).await;
            }
        };
        let reply = {
            let state = self.journal.state().await;
            let is_answer = calls.is_empty() && !cut_off && self.offer.tools.iter().any(|tool| tool.name == RUN_PYTHON);
            let lapse = protocol
                .filter(|_| is_answer)
                .and_then(|protocol| lapses::find(&text, protocol, &state, &self.harness.toolbox));
            record::Reply {
                calls: tidy(calls, &self.harness.toolbox, &state),
                is_code: protocol == Some(Protocol::Code),
                sent_back: lapse.map(str::to_owned),
                text,
                reasoning,
                cut_off,
                tokens,
            }
        };
        Ok(self.journal.append(Record::Replied(reply)).await?)
    }

    fn stream(&self, delta: Delta<'_>, shows_text: bool) {
        self.journal.show(match delta {
            Delta::Text("") | Delta::Reasoning("") => return,
            Delta::Text(_) | Delta::Reasoning(_) if !shows_text => return,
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
        written.id = state.free_call_id(&written.id, &mut taken);
        let (checked, tool) = (Checked::new(&written, toolbox), toolbox.resolve(&written.name).ok());
        written.name = tool.map_or_else(|| tools::fit_for_providers(&written.name), |tool| tool.wire_name.clone());
        let variable_stem = checked.tool.map(|tool| tool.script_name.clone());
        // A block may act through a function that an earlier one defined.
        let earlier = state.conversation.definitions_used_by(checked.script().unwrap_or_default()).join("\n");
        let may_change_things =
            checked.may_change_things(toolbox) || toolbox.named_in(&earlier).any(|tool| !tool.spec.is_read_only());
        AskedCall { written, variable_stem, may_change_things }
    };
    calls.into_iter().map(tidy_one).collect()
}
