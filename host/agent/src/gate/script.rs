//! A script is a container of calls. They are numbered in the order made, so running the script
//! again meets the journal's results in place of the tools.

use serde_json::Value;
use terret_core::envelope::{Envelope, Failure};
use terret_core::json::{self, JsonError};
use terret_core::model::ToolCall;
use terret_core::script::{Script, Step};

use super::{Completion, diverged};
use crate::driver::{Halt, Run, close_open_calls};
use crate::tools::is_named_in;
use crate::values::{Kept, Room};

impl Run<'_> {
    pub(super) async fn run_script(&self, id: &str, code: &str) -> Result<Completion, Halt> {
        let completion = match self.play(id, code).await {
            Err(Halt::Diverged) => Err(diverged()).into(),
            completion => completion?,
        };
        // Only a replay that stopped short can have left some of its calls open.
        close_open_calls(&self.journal, &format!("{id}/"), false).await?;
        Ok(completion)
    }

    async fn play(&self, id: &str, code: &str) -> Result<Completion, Halt> {
        let mut step = self.harness.interpreter.start(self.script(id, code).await?).await;
        let mut ids = (1..).map(|number| format!("{id}/{number}"));
        loop {
            match step {
                Err(failure) => return Ok(Err(failure).into()),
                Ok(Step::Calls(paused, wanted)) => {
                    let calls = wanted.into_iter().zip(&mut ids).map(|((name, arguments), id)| ToolCall {
                        id,
                        name,
                        arguments,
                    });
                    let calls: Vec<_> = calls.collect();
                    self.pass_all(&calls).await?;
                    step = paused.resume(self.envelopes(&calls).await?).await;
                }
                Ok(Step::Finished { printed, variables, answer }) => {
                    if self.journal.state().await.calls.contains_key(&ids.next().unwrap_or_default()) {
                        return Err(Halt::Diverged);
                    }
                    return Ok(self.harvest(printed, variables, answer).unwrap_or_else(|failure| Err(failure).into()));
                }
            }
        }
    }

    /// Nothing else runs beside a script and its variables commit at its end, so a replay finds
    /// them as they were at its start.
    async fn script(&self, id: &str, code: &str) -> Result<Script, Halt> {
        let (toolbox, limits) = (&self.harness.toolbox, self.harness.settings.limits);
        let (now, named): (i64, Vec<_>) = {
            let state = self.journal.state().await;
            let named = state
                .conversation
                .variables
                .iter()
                .filter(|(name, _)| is_named_in(code, name) && !toolbox.has_function(name));
            (
                state.calls.get(id).map_or(0, |call| call.at),
                named.map(|(name, value)| (name.clone(), value.clone())).collect(),
            )
        };
        let mut variables = Vec::new();
        for (name, value) in named {
            variables.push((name, value.load_json(&*self.journal.store).await?));
        }
        let tools = toolbox
            .named_in(code)
            .map(|tool| (tool.script_name.clone(), tool.spec.parameters().map(str::to_owned).collect()));
        Ok(Script {
            code: code.to_owned(),
            tools: tools.collect(),
            variables,
            now,
            timeout: limits.script_timeout,
            memory: limits.script_memory,
        })
    }

    async fn envelopes(&self, calls: &[ToolCall]) -> Result<Vec<String>, Halt> {
        let mut envelopes = Vec::new();
        for call in calls {
            let result = self.journal.state().await.result_of(&call.id).cloned();
            envelopes.push(match result.ok_or(Halt::Diverged)? {
                Ok(data) => format!(r#"{{"ok":true,"data":{}}}"#, data.load_json(&*self.journal.store).await?),
                Err(failure) => Envelope::Failed(failure).into_json().to_string(),
            });
        }
        Ok(envelopes)
    }

    fn harvest(
        &self,
        printed: String,
        variables: Vec<(String, Option<String>)>,
        answer: Option<String>,
    ) -> Result<Completion, Failure> {
        let mut completion = Completion::from(Ok(Value::String(printed)));
        let mut keep = |json: Option<String>| {
            let value = json.map(|json| json::parse(&json)).transpose().map_err(JsonError::in_result)?;
            Ok::<_, Failure>(value.map(|value| Kept::new(value, Room::RECORD, &mut completion.blobs)))
        };
        for (name, json) in
            variables.into_iter().filter(|(name, _)| name != "_" && !self.harness.toolbox.has_function(name))
        {
            completion.effects.variables.insert(name, keep(json)?);
        }
        completion.effects.answer = keep(answer)?;
        Ok(completion)
    }
}
