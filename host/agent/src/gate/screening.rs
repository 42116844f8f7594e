//! The gate's two rounds of policies: before a call runs, and on whatever came of it.

use serde_json::{Value, json};
use terret_core::envelope::{Envelope, Failure, code};
use terret_core::policy::Stage;
use terret_core::store::Append;

use super::Checked;
use super::delegation::with_names;
use crate::driver::{Halt, Run, keep};
use crate::journal::record::{Effects, Record, Returned};
use crate::policies::Subject;
use crate::state::Progress;
use crate::tools::Tool;
use crate::values::Kept;

/// Leave to run a tool with exactly these arguments. Only the policies' round can make one.
pub(super) struct Permit<'a> {
    tool: &'a Tool,
    arguments: Value,
}

impl<'a> Permit<'a> {
    pub(super) fn open(self) -> (&'a Tool, Value) {
        (self.tool, self.arguments)
    }
}

impl Run<'_> {
    pub(super) async fn screen_call<'t>(
        &self,
        call: &Checked<'_>,
        tool: &'t Tool,
    ) -> Result<Result<Permit<'t>, Failure>, Halt> {
        let subject = Subject { stage: Stage::ToolCall, call: Some(&call.id), tool: Some(tool) };
        let policies = self.policies_for_call(Stage::ToolCall, &call.name).await;
        let arguments = match self.with_values(tool, &call.arguments).await? {
            Ok(arguments) => arguments,
            Err(failure) => return self.announce(&call.id, &call.arguments).await.map(|()| Err(failure)),
        };
        let mut screened = self.screen(&subject, json!({"tool": call.name, "arguments": arguments}), &policies).await?;
        self.announce(&call.id, &with_names(tool, &screened.value["arguments"])).await?;
        Ok(match self.settle(&subject, &screened).await? {
            Some(reason) => Err(Failure::new(code::DENIED, reason)),
            None => Ok(Permit { tool, arguments: screened.value["arguments"].take() }),
        })
    }

    /// Shows a call that was kept out of the events until its policies had seen it.
    pub(super) async fn announce(&self, id: &str, arguments: &Value) -> Result<(), Halt> {
        if self.journal.state().await.calls.get(id).is_some_and(|call| call.announced.is_none()) {
            let (arguments, with) = keep(arguments.clone());
            self.journal.append_with(Record::CallAnnounced { id: id.to_owned(), arguments }, with).await?;
        }
        Ok(())
    }

    /// Finishes a call whose outcome is in the journal, once its policies have seen that.
    pub(super) async fn screen_result(&self, call: &Checked<'_>, mut returned: Returned) -> Result<(), Halt> {
        let subject = Subject { stage: Stage::ToolResult, call: Some(&call.id), tool: call.tool };
        let outcome = self.outcome_subject(&call.id, &returned).await?;
        let policies = self.policies_for_call(Stage::ToolResult, &call.name).await;
        let screened = self.screen(&subject, outcome.clone(), &policies).await?;
        let refusal = self.settle(&subject, &screened).await?;
        let mut value = screened.value;
        let mut with = Append::default();
        let changed = match refusal {
            // Nothing ran, so there is nothing to keep back.
            Some(_) if !returned.ran => None,
            Some(reason) => {
                Some(Err(Failure::new(code::WITHHELD, format!("The call ran, but its result is kept back: {reason}"))))
            }
            None if value == outcome => None,
            None => Envelope::from_json(value["result"].take()).map(Result::from),
        };
        if let Some(result) = changed {
            let room = self.room(call).await;
            returned.result = result.map(|data| Kept::new(data, room, &mut with.blobs));
            // What the tool printed may hold the very thing that was taken out.
            returned.output.clear();
            returned.effects.report = None;
            returned.effects.stand_in = None;
            returned.wrote.iter_mut().for_each(|(_, keys)| keys.clear());
            if returned.result.is_err() {
                returned.effects = Effects::default();
            }
        }
        Ok(self.journal.append_with(Record::CallFinished { id: call.id.clone(), returned }, with).await?)
    }

    /// Lets policies see the calls that a run's end cuts short, so that they release what they reserved.
    pub(crate) async fn report_open_calls(&self) -> Result<(), Halt> {
        let open: Vec<_> = {
            let state = self.journal.state().await;
            let open = state.calls.iter().filter(|(_, call)| call.result().is_none());
            open.map(|(id, call)| (id.clone(), call.tool.clone(), call.progress.clone())).collect()
        };
        for (id, tool, progress) in open {
            let policies = self.policies_for_call(Stage::ToolResult, &tool).await;
            if policies.is_empty() {
                continue;
            }
            let cancelled = Returned::failure(Failure::new(code::CANCELLED, "The run ended before this call did."));
            let returned = match progress {
                Progress::Returned(returned) => *returned,
                progress => Returned { ran: matches!(progress, Progress::Started), ..cancelled },
            };
            let subject = Subject { stage: Stage::ToolResult, call: Some(&id), tool: None };
            self.screen(&subject, self.outcome_subject(&id, &returned).await?, &policies).await?;
        }
        Ok(())
    }

    async fn outcome_subject(&self, id: &str, returned: &Returned) -> Result<Value, Halt> {
        let known = self
            .journal
            .state()
            .await
            .calls
            .get(id)
            .map(|call| (call.tool.clone(), call.announced.clone().unwrap_or(call.arguments.clone())));
        let ((tool, arguments), store) = (known.ok_or(Halt::Diverged)?, &*self.journal.store);
        let result = match &returned.result {
            Ok(data) => Envelope::Ok(data.load(store).await?),
            Err(failure) => Envelope::Failed(failure.clone()),
        };
        Ok(json!({
            "tool": tool,
            "arguments": arguments.load(store).await?,
            "result": result.into_json(),
            "ran": returned.ran,
            "succeeded": returned.result.is_ok(),
        }))
    }
}
