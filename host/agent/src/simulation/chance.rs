//! Makes up what models, tools and policies say.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use fastrand::Rng;
use serde_json::{Value, json};
use terret_core::envelope::Failure;
use terret_core::event::Approval;
use terret_core::model::{ModelError, ModelRequest, Protocol, Purpose, Reply, ToolCall};
use terret_core::policy::{Doubt, Match, Stage, Verdict};
use terret_core::remote::{RemoteReply, RemoteTask};
use terret_core::tool::RUN_PYTHON;

use super::app::{NOTE, PAY, PUT, READ};
use crate::effect::{Effect, EffectResult};

pub(super) struct Chance {
    rng: Rng,
    /// Every call that is made up has a number of its own, so that one which runs twice is known.
    tickets: u64,
}

impl Chance {
    pub(super) fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), tickets: 0 }
    }

    pub(super) fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    pub(super) fn below(&mut self, limit: usize) -> usize {
        self.rng.usize(..limit)
    }

    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub(super) fn result_of(&mut self, effect: Effect<'_>) -> EffectResult {
        match effect {
            Effect::AskModel { request, .. } => EffectResult::Replied(request.clone(), self.reply(&request)),
            Effect::TestTriggers { answer: Some(_), .. } => EffectResult::Matched(Vec::new()),
            Effect::TestTriggers { .. } => EffectResult::Matched(self.matches()),
            Effect::CheckPolicy { stage, subject, .. } => EffectResult::Judged(self.verdict(stage, subject), None),
            Effect::StartScript { interpreter, script, .. } => {
                EffectResult::Stepped(at_once(interpreter.start(script)))
            }
            Effect::ResumeScript { script, .. } => EffectResult::Stepped(at_once(script.resume(Vec::new()))),
            Effect::SendToRemote { .. } if self.one_in(8) => EffectResult::Sent(Err(failure())),
            Effect::SendToRemote { .. } => {
                let task = RemoteTask { context: Some("context".into()), task: Some("task".into()) };
                EffectResult::Sent(Ok((task, Box::pin(std::future::pending()))))
            }
            Effect::AwaitRemote(_) => EffectResult::RemoteReplied(self.remote_reply()),
            Effect::CancelRemoteTasks(_) => EffectResult::Done,
            Effect::RunTool { .. } | Effect::Load(_) => unreachable!("the host deals with these"),
            Effect::Search { .. } | Effect::ReadSkillFile { .. } | Effect::Recall { .. } => {
                unreachable!("the app has few tools, no skills and no memory")
            }
        }
    }

    pub(super) fn tool_result(&mut self) -> EffectResult {
        let result = match self.below(12) {
            0 => Err(failure()),
            1 => Ok(json!([])),
            2 => Ok(json!("x".repeat(9000))),
            _ => Ok(json!({"total": 7})),
        };
        EffectResult::Returned(result.into())
    }

    pub(super) fn leaf_call(&mut self) -> (&'static str, Value) {
        self.tickets += 1;
        match self.pick(&[
            READ,
            READ,
            READ,
            PUT,
            NOTE,
            NOTE,
            PAY,
            PAY,
            "delegate_to_clerk",
            "delegate_to_far",
            "ask_user",
            "missing",
        ]) {
            tool @ "ask_user" => (tool, json!({"question": "Which?"})),
            tool if tool.starts_with("delegate") => (tool, json!({"task": "Help."})),
            tool if self.one_in(20) => (tool, json!({"ticket": "not a number"})),
            tool => (tool, json!({"ticket": self.tickets})),
        }
    }

    fn reply(&mut self, request: &ModelRequest) -> Result<Reply, ModelError> {
        let mut reply = Reply { protocol: Some(Protocol::Calls), ..Reply::default() };
        match self.below(40) {
            0 => return Err(ModelError::Failed("down".into())),
            1 => return Err(ModelError::Overflow("too long".into())),
            2 => reply.cut_off = true,
            3 => {}
            _ if request.purpose != Purpose::Step => reply.text = self.pick(&["OK", "OK", "NO: wrong", "Hmm"]).into(),
            4..18 => reply.text = "It is 7.".into(),
            18..21 => {
                reply.protocol = Some(Protocol::Code);
                reply.calls = vec![self.script()];
            }
            _ => reply.calls = (0..=self.below(3)).map(|_| self.call()).collect(),
        }
        Ok(reply)
    }

    fn call(&mut self) -> ToolCall {
        if self.one_in(6) {
            return self.script();
        }
        let (name, arguments) = self.leaf_call();
        // Models leave ids out, and use them twice.
        ToolCall { id: self.pick(&["", "call_1", "same"]).into(), name: name.into(), arguments: arguments.to_string() }
    }

    fn script(&mut self) -> ToolCall {
        let pauses: Vec<Vec<_>> =
            (0..=self.below(3)).map(|_| (0..=self.below(2)).map(|_| self.leaf_call()).collect()).collect();
        let arguments = json!({"code": json!(pauses).to_string()}).to_string();
        ToolCall { id: String::new(), name: RUN_PYTHON.into(), arguments }
    }

    /// By the positions of the app's policies.
    fn matches(&mut self) -> Vec<Match> {
        let found = |policy, doubt| Match { policy, fires: true, trigger: "chance".into(), score: Some(0.5), doubt };
        let borderline = || Doubt::Borderline { examples: Vec::new(), passage: String::new() };
        let guard = self.one_in(25).then(|| found(0, self.one_in(2).then(borderline)));
        let formatter = self.one_in(5).then(|| found(3, None));
        [guard, Some(found(2, None)), formatter].into_iter().flatten().collect()
    }

    fn verdict(&mut self, stage: Stage, mut subject: Value) -> Verdict {
        match self.below(24) {
            0 => Verdict::Deny("Denied.".into()),
            1 => Verdict::Ask("Sure?".into()),
            2 | 3 => {
                match stage {
                    Stage::ToolCall => subject["arguments"]["replaced"] = true.into(),
                    Stage::ToolResult => subject["result"] = json!({"ok": true, "data": "y".repeat(3000)}),
                    Stage::Input | Stage::Answer => subject["text"] = "Replaced.".into(),
                }
                Verdict::Replace(subject)
            }
            _ => Verdict::Allow,
        }
    }

    fn remote_reply(&mut self) -> Result<RemoteReply, Failure> {
        match self.below(6) {
            0 => Err(failure()),
            1 => Ok(RemoteReply::Question("Which?".into())),
            2 => Ok(RemoteReply::Approvals(vec![Approval::default()])),
            _ => Ok(RemoteReply::Answer(json!("Done."))),
        }
    }
}

fn failure() -> Failure {
    Failure::new("broken", "It broke.")
}

fn at_once<T>(mut future: Pin<Box<dyn Future<Output = T> + Send + '_>>) -> T {
    match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("the simulated interpreter never waits"),
    }
}
