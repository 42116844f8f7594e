//! A script is a container of calls. They are numbered in the order made, so running the script
//! again meets the journal's results in place of the tools.

use serde_json::Value;
use terret_core::envelope::{Envelope, Failure, code};
use terret_core::json::{self, JsonError};
use terret_core::model::ToolCall;
use terret_core::policy::Stage;
use terret_core::script::{Block, Finish, Function, Raised, Script, Step};
use terret_core::store::Blob;
use terret_core::text::clip;
use terret_core::tool::RUN_PYTHON;

use super::{Completion, diverged, made_calls};
use crate::driver::{Halt, Run, close_open_calls};
use crate::settings::Mode;
use crate::state::RunState;
use crate::tools::builtin::Builtin;
use crate::tools::{Tool, Toolbox, ids, is_named_in};
use crate::values::{Kept, Room};

impl Run<'_> {
    pub(super) async fn run_script(&self, id: &str, code: &str) -> Result<Completion, Halt> {
        let mut script = self.script(id, code).await?;
        let may_report = script.block.is_some() && self.is_screened_no_more_than(&script.functions).await;
        if let Some(block) = script.block.as_mut().filter(|_| may_report) {
            block.free_to_call = self.free_to_call(&block.readers).await;
        }
        let mut completion = match self.play(id, script).await {
            Err(Halt::Diverged) => Err(diverged()).into(),
            completion => completion?,
        };
        // Only a replay that stopped short can have left some of its calls open.
        close_open_calls(&self.journal, &format!("{id}/"), false).await?;
        if !may_report {
            (completion.effects.report, completion.effects.stand_in) = (None, None);
        }
        if let Err(failure) = &mut completion.outcome.result {
            let state = self.journal.state().await;
            // A report has shown the results of the other calls.
            let texts = [(Some(&mut failure.error), false), (completion.effects.report.as_mut(), true)];
            for (text, changes_only) in texts {
                if let Some((text, made)) =
                    text.zip(made_calls::describe(id, &state, &self.harness.toolbox, changes_only))
                {
                    *text = format!("{text}\n{made}");
                }
            }
        }
        Ok(completion)
    }

    /// A block's report quotes its calls' results, so each policy on its output must have seen those too.
    async fn is_screened_no_more_than(&self, functions: &[Function]) -> bool {
        let on_output = self.policies_for_call(Stage::ToolResult, RUN_PYTHON).await;
        for tool in functions.iter().filter_map(|function| self.harness.toolbox.resolve(&function.name).ok()) {
            let on_result = self.policies_for_call(Stage::ToolResult, &tool.spec.name).await;
            if !on_output.iter().all(|policy| on_result.iter().any(|other| other.key == policy.key)) {
                return false;
            }
        }
        true
    }

    /// Nobody should be asked to approve a call that the model did not make, and fast mode adds no calls at all.
    async fn free_to_call(&self, readers: &[Function]) -> Vec<String> {
        let mut names = Vec::new();
        if self.journal.state().await.mode == Mode::Fast {
            return names;
        }
        for reader in readers {
            let Ok(tool) = self.harness.toolbox.resolve(&reader.name) else { continue };
            let on_call = self.policies_for_call(Stage::ToolCall, &tool.spec.name).await;
            let on_result = self.policies_for_call(Stage::ToolResult, &tool.spec.name).await;
            let is_unguarded = on_call.is_empty() && on_result.is_empty();
            if is_unguarded && self.is_screened_no_more_than(std::slice::from_ref(reader)).await {
                names.push(reader.name.clone());
            }
        }
        names
    }

    async fn play(&self, id: &str, script: Script) -> Result<Completion, Halt> {
        let mut step = self.harness.interpreter.start(script).await;
        let mut made = 0;
        loop {
            match step {
                Err(failure) => return Ok(Err(failure).into()),
                Ok(Step::Raised(Raised { error, report, variables, stand_in })) => {
                    let mut completion = Completion::from(Err(Failure::new(code::SCRIPT_ERROR, error)));
                    if self.keep_variables(variables, &mut completion).is_ok() {
                        completion.effects.report = report;
                        completion.effects.stand_in = stand_in;
                    }
                    return Ok(completion);
                }
                Ok(Step::Calls(paused, wanted)) => {
                    let calls: Vec<_> = {
                        let state = self.journal.state().await;
                        let call =
                            |((name, arguments), number)| ToolCall { id: state.id_within(id, number), name, arguments };
                        wanted.into_iter().zip(made + 1..).map(call).collect()
                    };
                    made += calls.len();
                    self.pass_all(&calls).await?;
                    step = paused.resume(self.envelopes(&calls).await?).await;
                }
                Ok(Step::Finished(finish)) => {
                    let state = self.journal.state().await;
                    if state.calls.contains_key(&state.id_within(id, made + 1)) {
                        return Err(Halt::Diverged);
                    }
                    drop(state);
                    return Ok(self.harvest(finish).unwrap_or_else(|failure| Err(failure).into()));
                }
            }
        }
    }

    /// Nothing else runs beside a script and its variables commit at its end, so a replay finds
    /// them as they were at its start.
    async fn script(&self, id: &str, code: &str) -> Result<Script, Halt> {
        let (toolbox, limits) = (&self.harness.toolbox, self.harness.settings.limits);
        let state = self.journal.state().await;
        let first = state.with_forerunners(id).last().unwrap_or(id);
        let offered = self.offer.functions.iter().filter_map(|function| toolbox.resolve(&function.name).ok());
        let readers = offered.filter(|tool| tool.builtin().is_none() && tool.spec.is_read_only());
        let block = state.step.is_code.then(|| Block {
            request: clip(&state.request, 2000).into_owned(),
            definitions: state.conversation.definitions_used_by(code).into_iter().map(str::to_owned).collect(),
            room: limits.inline_result / 2,
            offered: self.offer.functions.iter().map(|function| function.name.clone()).collect(),
            readers: readers.map(|tool| function(tool, toolbox, first, &state)).collect(),
            free_to_call: Vec::new(),
            earlier_blocks: state.earlier_blocks(),
            repeats_actions: state.repeats_actions(code),
        });
        let all_code =
            block.iter().flat_map(|block| &block.definitions).fold(code.to_owned(), |all, more| all + "\n" + more);
        let named = state.conversation.variables.iter();
        let named = named.filter(|(name, _)| is_named_in(&all_code, name) && !toolbox.has_function(name));
        let named: Vec<_> = named.map(|(name, value)| (name.clone(), value.clone())).collect();
        let mut script = Script {
            code: code.to_owned(),
            functions: toolbox.named_in(&all_code).map(|tool| function(tool, toolbox, first, &state)).collect(),
            variables: Vec::new(),
            block,
            now: state.calls.get(id).map_or(0, |call| call.at),
            seed: blake3::hash(format!("{}/{}", state.run, state.full_id(first)).as_bytes()).into(),
            timeout: limits.script_timeout,
            memory: limits.script_memory,
        };
        drop(state);
        for (name, value) in named {
            script.variables.push((name, value.load_json(&*self.journal.store).await?));
        }
        Ok(script)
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

    fn harvest(&self, finish: Finish) -> Result<Completion, Failure> {
        let Finish { printed, variables, definitions, answer, report, stand_in } = finish;
        let mut completion = Completion::from(Ok(Value::String(printed)));
        self.keep_variables(variables, &mut completion)?;
        completion.effects.answer = keep(answer, &mut completion.blobs)?;
        completion.effects.definitions = definitions.into_iter().filter(|(name, _)| self.is_free_name(name)).collect();
        completion.effects.report = report;
        completion.effects.stand_in = stand_in;
        Ok(completion)
    }

    fn keep_variables(
        &self,
        variables: Vec<(String, Option<String>)>,
        completion: &mut Completion,
    ) -> Result<(), Failure> {
        let free = variables.into_iter().filter(|(name, _)| self.is_free_name(name));
        let kept = free.map(|(name, json)| Ok((name, keep(json, &mut completion.blobs)?)));
        completion.effects.variables = kept.collect::<Result<_, Failure>>()?;
        Ok(())
    }

    fn is_free_name(&self, name: &str) -> bool {
        name != "_" && !self.harness.toolbox.has_function(name)
    }
}

fn keep(json: Option<String>, blobs: &mut Vec<Blob>) -> Result<Option<Kept>, Failure> {
    let value = json.map(|json| json::parse(&json)).transpose().map_err(JsonError::in_result)?;
    Ok(value.map(|value| Kept::new(value, Room::RECORD, blobs)))
}

/// A tool, as the script with this id knows it.
fn function(tool: &Tool, toolbox: &Toolbox, script: &str, state: &RunState) -> Function {
    let began = state.calls.get(script).map_or(0, |call| call.seq);
    let mut earlier = state.calls.values().filter(|call| call.seq < began && call.tool == tool.spec.name);
    let is_required = |name: &str| tool.spec.required().any(|required| required == name);
    Function {
        name: tool.script_name.clone(),
        parameters: tool.spec.parameters().map(str::to_owned).collect(),
        optional: tool.spec.parameters().filter(|name| !is_required(name)).map(str::to_owned).collect(),
        id_finders: toolbox.id_finders(tool),
        search_parameter: ids::search_parameter(&tool.spec).map(str::to_owned),
        is_read_only: tool.spec.is_read_only(),
        is_new: !earlier.any(|call| matches!(call.result(), Some(Ok(_)))),
        is_for_reading: tool.builtin().is_some_and(Builtin::is_never_cut),
    }
}
