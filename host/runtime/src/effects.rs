//! Performs one effect. Nothing here decides anything.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::Value;
use terret_agent::{Caller, Effect, EffectResult, StoredValue};
use terret_core::envelope::{Envelope, Failure};
use terret_core::event::Event;
use terret_core::ids::RunId;
use terret_core::model::{ChatModel, Delta};
use terret_core::policy::Texts;
use terret_core::store::{Store, StoreError, ThreadKey};
use terret_core::tool::CallContext;

use crate::plugin_state::ThreadLocker;
use crate::{files, values};

/// What one run's effects act on.
pub(crate) struct World<'a> {
    pub(crate) store: &'a Arc<dyn Store>,
    pub(crate) model: &'a dyn ChatModel,
    pub(crate) observer: &'a (dyn Fn(Event) + Send + Sync),
    pub(crate) run: RunId,
    pub(crate) thread: ThreadKey,
}

impl World<'_> {
    /// Only the store's failure is an error. Any other is a result, which the run deals with.
    pub(crate) async fn perform(&self, effect: Box<Effect<'_>>) -> Result<EffectResult, StoreError> {
        Ok(match *effect {
            Effect::AskModel { mut request, live } => {
                request.images = files::images_in(&request.messages, &**self.store).await?.into();
                let show = |delta: Delta<'_>| live.iter().filter_map(|live| live.event(delta)).for_each(self.observer);
                let reply = self.model.reply(&request, &show).await;
                EffectResult::Replied(request, reply)
            }
            Effect::TestTriggers { triggers, request, variables, earlier, answer } => {
                let texts =
                    Texts { request: &request, variables: &variables, earlier: &earlier, answer: answer.as_deref() };
                EffectResult::Matched(triggers.test(texts).await)
            }
            Effect::CheckPolicy { check, stage, subject, request, caller } => {
                let (verdict, state) = check.check(stage, &subject, &request, self.context(caller)).await;
                EffectResult::Judged(verdict, state)
            }
            Effect::RunTool { permit, caller } => {
                let (source, tool, arguments) = permit.open();
                EffectResult::Returned(source.call(tool, arguments, self.context(caller)).await)
            }
            Effect::ReadSkillFile { skill, path } => {
                EffectResult::Returned(skill.folder.read(&path).await.map(Value::String).into())
            }
            Effect::Search { index, query } => EffectResult::Ranked(index.rank(&query).await),
            Effect::Recall { memory, request } => {
                EffectResult::Recalled(memory.recall(&**self.store, &self.thread.owner, &request).await?)
            }
            Effect::StartScript { interpreter, mut script, variables } => {
                for (name, value) in variables {
                    script.variables.push((name, values::load_json(&value, &**self.store).await?));
                }
                EffectResult::Stepped(interpreter.start(script).await)
            }
            Effect::ResumeScript { script, results } => {
                EffectResult::Stepped(script.resume(self.envelopes(results).await?).await)
            }
            Effect::SendToRemote { agent, to, message } => EffectResult::Sent(agent.send(&to, message).await),
            Effect::AwaitRemote(reply) => EffectResult::RemoteReplied(reply.await),
            Effect::CancelRemoteTasks(tasks) => {
                let cancellations: Vec<_> = tasks.iter().map(|(agent, task)| agent.cancel(task)).collect();
                join_all(cancellations).await;
                EffectResult::Done
            }
            Effect::Load(hash) => EffectResult::Loaded(values::load(&hash, &**self.store).await?),
        })
    }

    fn context(&self, Caller { id, agent, roles, metadata, has_read_untrusted }: Caller) -> CallContext {
        CallContext {
            id,
            agent,
            roles,
            metadata,
            has_read_untrusted,
            user: self.thread.owner.clone(),
            thread: self.thread.id.clone(),
            run: self.run.to_string(),
            facts: self.store.clone(),
            reminders: self.store.clone(),
            state: Arc::new(ThreadLocker { store: self.store.clone(), thread: self.thread.clone() }),
        }
    }

    async fn envelopes(&self, results: Vec<Result<StoredValue, Failure>>) -> Result<Vec<String>, StoreError> {
        let mut envelopes = Vec::new();
        for result in results {
            envelopes.push(match result {
                Ok(data) => format!(r#"{{"ok":true,"data":{}}}"#, values::load_json(&data, &**self.store).await?),
                Err(failure) => Envelope::Failed(failure).into_json().to_string(),
            });
        }
        Ok(envelopes)
    }
}
