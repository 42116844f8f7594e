//! A component that exports `policy`, as one custom policy.

use async_trait::async_trait;
use serde_json::{Map, Value, json};
use terret_core::envelope::Failure;
use terret_core::json::{self, JsonError};
use terret_core::policy::{Check, Stage, Verdict};
use terret_core::state::StateChange;
use terret_core::text::clip;
use terret_core::tool::{CallContext, ToolSource};
use wasmtime::Store;

use crate::Plugin;
use crate::bindings::exports::terret::plugin::policy;
use crate::budget::is_shortage;
use crate::capabilities::Guest;
use crate::instance::apart;

const TRIES_IN_A_SHORTAGE: usize = 20;

/// A plugin's policy, under the name and with the config that a policy file gives it.
#[derive(Clone)]
pub struct PluginPolicy {
    plugin: Plugin,
    name: String,
    config: Map<String, Value>,
}

impl PluginPolicy {
    pub fn new(plugin: Plugin, name: &str, own: Map<String, Value>) -> Self {
        let mut config = plugin.grants.config.as_object().cloned().unwrap_or_default();
        config.extend(own);
        Self { plugin, name: name.to_owned(), config }
    }

    async fn ask(
        self,
        stage: Stage,
        subject: String,
        request: String,
        context: CallContext,
    ) -> Result<(Verdict, Option<StateChange>), Failure> {
        let more = json!({"config": self.config, "request": request, "policy": self.name});
        let (linked, mut instance, caller) = self.plugin.prepare(context, more).await?;
        let returned = instance
            .enter(async |store: &mut Store<Guest>| {
                let component = self.plugin.instantiate(store, &linked, caller).await?;
                let exports = policy::GuestIndices::new(&linked)?.load(&mut *store, &component)?;
                exports.call_check(store, &stage.as_str().to_owned(), &subject).await
            })
            .await;
        let verdict = returned.and_then(|returned| match returned {
            Ok(policy::Verdict::Allow) => Ok(Verdict::Allow),
            Ok(policy::Verdict::Deny(reason)) => Ok(Verdict::Deny(clip(&reason, 2000).into_owned())),
            Ok(policy::Verdict::Ask(question)) => Ok(Verdict::Ask(clip(&question, 2000).into_owned())),
            Ok(policy::Verdict::Replace(subject)) => {
                json::parse(&subject).map(Verdict::Replace).map_err(JsonError::in_result)
            }
            Err(failure) => Err(Failure::new(failure.code, failure.error)),
        });
        let (verdict, _, state) = instance.store.data_mut().conclude(verdict);
        instance.retire();
        Ok((verdict?, state))
    }
}

#[async_trait]
impl Check for PluginPolicy {
    fn version(&self) -> String {
        json!([self.plugin.digest(), self.config]).to_string()
    }

    async fn check(
        &self,
        stage: Stage,
        subject: &Value,
        request: &str,
        context: CallContext,
    ) -> (Verdict, Option<StateChange>) {
        let ask = || apart(self.clone().ask(stage, subject.to_string(), request.to_owned(), context.clone()));
        let mut verdict = ask().await;
        // A denial lasts, so one that other runs have caused is not accepted at once. Each try first waits for room.
        for _ in 0..TRIES_IN_A_SHORTAGE {
            if !verdict.as_ref().is_err_and(is_shortage) {
                break;
            }
            verdict = ask().await;
        }
        verdict.unwrap_or_else(|failure| {
            // Its message may quote a subject that it was there to keep back, so only the log has it.
            tracing::warn!("the policy {:?} failed: {:?}", self.name, failure.error);
            (Verdict::Deny(format!("The policy `{}` could not be evaluated ({}).", self.name, failure.code)), None)
        })
    }
}
