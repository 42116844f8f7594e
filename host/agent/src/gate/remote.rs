//! A delegation to an agent on another host. It is like any tool's call, except that it can stop for that agent's
//! approvals.

use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::ids::CallId;
use terret_core::remote::{RemoteAgent, RemoteDecision, RemoteMessage, RemoteReply, RemoteTask};

use crate::context::Context;
use crate::effect::{Effect, EffectId, EffectResult, wrong_result};
use crate::halt::Halt;
use crate::policies::approval;
use crate::record::{Record, Wait};
use crate::state::RemoteCall;

pub(super) struct RemoteDelegation<'a> {
    call: CallId,
    name: &'a str,
    agent: &'a dyn RemoteAgent,
    /// The task to give, until it is sent.
    message: Option<RemoteMessage>,
    /// The agent's own ids for the conversation and the task.
    task: RemoteTask,
    stage: Stage,
}

#[derive(Clone, Copy)]
enum Stage {
    Beginning,
    /// An earlier task whose end was never heard may still hold the conversation.
    CancellingAbandoned(EffectId),
    Sending(EffectId),
    AwaitingReply(EffectId),
}

impl<'a> RemoteDelegation<'a> {
    pub(super) fn new(call: CallId, name: &'a str, agent: &'a dyn RemoteAgent, message: RemoteMessage) -> Self {
        Self { call, name, agent, message: Some(message), task: RemoteTask::default(), stage: Stage::Beginning }
    }

    pub(super) fn advance(&mut self, context: &mut Context<'_, 'a>) -> Result<Result<Value, Failure>, Halt> {
        loop {
            self.stage = match self.stage {
                Stage::Beginning => self.begin(context)?,
                Stage::CancellingAbandoned(id) => {
                    context.result(id)?;
                    self.send(context)
                }
                Stage::Sending(id) => {
                    let EffectResult::Sent(sent) = context.result(id)? else { wrong_result() };
                    if let Ok((task, _)) = &sent {
                        self.task = task.clone();
                    }
                    // Also after a failure: it may have forgotten its task, and must not be sent that again.
                    self.record(None, context);
                    match sent {
                        Ok((_, reply)) => Stage::AwaitingReply(context.perform(Effect::AwaitRemote(reply))),
                        Err(failure) => return Ok(Err(failure)),
                    }
                }
                Stage::AwaitingReply(id) => {
                    let EffectResult::RemoteReplied(reply) = context.result(id)? else { wrong_result() };
                    return match reply {
                        Ok(reply) => self.take_reply(reply, context),
                        Err(failure) => Ok(Err(failure)),
                    };
                }
            }
        }
    }

    fn begin(&mut self, context: &mut Context<'_, 'a>) -> Result<Stage, Halt> {
        if let Some(so_far) = self.so_far(context) {
            self.task = so_far.task.clone();
            self.message = Some(self.decisions(so_far, context)?);
            return Ok(self.send(context));
        }
        let state = context.state();
        // A conversation takes one task at a time, so a delegation beside another begins its own.
        let is_alone = state.earlier_calls(&self.call).all(|call| call.result().is_some());
        self.task = state.conversation.remotes.get(self.name).filter(|_| is_alone).cloned().unwrap_or_default();
        Ok(match state.conversation.abandoned.get(self.name).cloned() {
            Some(task) => {
                Stage::CancellingAbandoned(context.perform(Effect::CancelRemoteTasks(vec![(self.agent, task)])))
            }
            None => self.send(context),
        })
    }

    fn send(&mut self, context: &mut Context<'_, 'a>) -> Stage {
        let message = self.message.take().expect("a delegation sends one message in a stretch of its run");
        context.append_synced(Record::CallStarted { id: self.call.clone() });
        Stage::Sending(context.perform(Effect::SendToRemote { agent: self.agent, to: self.task.clone(), message }))
    }

    fn take_reply(&self, reply: RemoteReply, context: &mut Context<'_, 'a>) -> Result<Result<Value, Failure>, Halt> {
        match reply {
            RemoteReply::Answer(answer) => Ok(Ok(answer)),
            RemoteReply::Question(question) => {
                self.record(Some(Wait::Input), context);
                let error = format!("To reply, delegate to `{}` again. It asks: {question}", self.name);
                Ok(Err(Failure::new(code::INPUT_REQUIRED, error)))
            }
            RemoteReply::Approvals(approvals) => {
                self.record(Some(Wait::Approvals(approvals)), context);
                self.decisions(self.so_far(context).unwrap_or_default(), context)?;
                Err(Halt::Waiting)
            }
        }
    }

    /// Puts the agent's approvals to a person, and halts until every one is answered.
    fn decisions(&self, so_far: RemoteCall, context: &mut Context<'_, 'a>) -> Result<RemoteMessage, Halt> {
        let asked = so_far.approvals.len();
        let mut decisions = Vec::new();
        for (number, mut approval) in so_far.approvals.into_iter().enumerate() {
            let their_id = Some(approval.id.clone());
            approval.agent = Some(self.name.into());
            approval.call = Some(context.state().full_id(&self.call).to_string());
            let key = self.call.child(format!("{}.{number}", so_far.round));
            if let Some((approve, reason)) = approval::relay(key, approval, context) {
                decisions.push(RemoteDecision { id: their_id, approve, reason });
            }
        }
        if decisions.len() == asked { Ok(RemoteMessage::Decisions(decisions)) } else { Err(Halt::Waiting) }
    }

    fn so_far(&self, context: &Context<'_, 'a>) -> Option<RemoteCall> {
        context.state().calls.get(&self.call)?.remote.clone()
    }

    fn record(&self, waits: Option<Wait>, context: &mut Context<'_, 'a>) {
        context.append(Record::Remote {
            id: self.call.clone(),
            agent: self.name.into(),
            task: self.task.clone(),
            waits,
        });
    }
}
