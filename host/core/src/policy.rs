//! Policies as the gate enforces them, and the seams to their triggers and their code.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::state::StateChange;
use crate::tool::CallContext;

/// Where a policy is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Input,
    ToolCall,
    ToolResult,
    Answer,
}

impl Stage {
    pub const ALL: [Self; 4] = [Self::Input, Self::ToolCall, Self::ToolResult, Self::Answer];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::ToolCall => "tool-call",
            Self::ToolResult => "tool-result",
            Self::Answer => "answer",
        }
    }
}

/// What a policy says of a subject.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict<Subject = Value> {
    Allow,
    Deny(String),
    Ask(String),
    Replace(Subject),
}

impl<A> Verdict<A> {
    /// The word that events use.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Allow => "allowed",
            Self::Deny(_) => "denied",
            Self::Ask(_) => "asked",
            Self::Replace(_) => "replaced",
        }
    }

    pub fn map<B>(self, convert: impl FnOnce(A) -> B) -> Verdict<B> {
        match self {
            Self::Allow => Verdict::Allow,
            Self::Deny(reason) => Verdict::Deny(reason),
            Self::Ask(question) => Verdict::Ask(question),
            Self::Replace(subject) => Verdict::Replace(convert(subject)),
        }
    }
}

/// A custom policy's code.
#[async_trait]
pub trait Check: Send + Sync {
    /// Changes whenever its code or its configuration does.
    fn version(&self) -> String;

    /// A policy that fails has denied. Its writes come back only if it did not fail.
    async fn check(
        &self,
        stage: Stage,
        subject: &Value,
        request: &str,
        context: CallContext,
    ) -> (Verdict, Option<StateChange>);
}

pub struct Policy {
    /// Unique in an app, which a name need not be.
    pub key: String,
    pub name: String,
    /// Changes whenever the policy does, so that what an earlier version decided is not relied on.
    pub fingerprint: String,
    pub timing: Timing,
    pub rule: Rule,
    pub terms: Terms,
}

/// Who must decide what a policy asks, and how soon.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terms {
    /// Roles, of which the decider needs one. With none, the requester decides.
    pub approvers: Vec<String>,
    pub expires: Option<Duration>,
}

impl Policy {
    pub fn is_custom_at(&self, stage: Stage) -> bool {
        matches!(&self.rule, Rule::Custom { stages, .. } if stages.contains(&stage))
    }
}

/// When it can be known whether a policy's triggers fire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    Always,
    Request,
    Answer,
}

/// What a policy does. Tools are named as the app names them.
pub enum Rule {
    Guard {
        refusal: String,
        only_records: bool,
    },
    Playbook {
        text: String,
        steps: Vec<String>,
    },
    Guide {
        text: String,
        tools: BTreeSet<String>,
        prepend: bool,
    },
    Approval {
        message: String,
        tools: BTreeSet<String>,
    },
    Formatter(Format),
    /// With `tools`, it is asked only about their calls.
    Custom {
        check: Arc<dyn Check>,
        stages: Vec<Stage>,
        tools: Option<BTreeSet<String>>,
    },
}

/// How an answer is to be given.
pub enum Format {
    /// A model rewrites it by these instructions.
    Rewrite(String),
    /// The same, as data for a program to read, which must not be in a fenced block.
    Data(String),
    /// A model rewrites it as JSON that fits the schema.
    Json { instructions: String, schema: Value },
    /// This replaces it.
    Direct(String),
}

impl Rule {
    /// Whether it can stop something, where the others only advise or format.
    pub fn protects(&self) -> bool {
        matches!(self, Self::Guard { .. } | Self::Approval { .. } | Self::Custom { .. })
    }

    /// The policy's type, as files and events name it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Guard { .. } => "intent_guard",
            Self::Playbook { .. } => "playbook",
            Self::Guide { .. } => "tool_guide",
            Self::Approval { .. } => "tool_approval",
            Self::Formatter(_) => "output_formatter",
            Self::Custom { .. } => "custom",
        }
    }
}

/// The texts that triggers look at.
#[derive(Clone, Copy, Default)]
pub struct Texts<'a> {
    pub request: &'a str,
    /// The words of each variable that came with it. Only policies that protect look at them.
    pub variables: &'a [String],
    /// What the user and the agent said before it.
    pub earlier: &'a str,
    /// With an answer, only policies of [`Timing::Answer`] are tested, and without one only the others.
    pub answer: Option<&'a str>,
}

/// A policy whose triggers fire, or might.
#[derive(Clone, Debug)]
pub struct Match {
    /// Its place among the app's policies.
    pub policy: usize,
    pub fires: bool,
    /// Such as `keyword "refund"`.
    pub trigger: String,
    pub score: Option<f32>,
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Debug)]
pub enum Doubt {
    /// The score is close to the threshold. `passage` is the text that came nearest to the examples.
    Borderline { examples: Vec<String>, passage: String },
    /// The embedder failed, for this reason.
    Untested(String),
}

#[async_trait]
pub trait Triggers: Send + Sync {
    /// In the order of the policies.
    async fn test(&self, texts: Texts<'_>) -> Vec<Match>;
}

/// An app's policies, by priority and then by name.
pub struct Policies {
    pub all: Vec<Policy>,
    pub triggers: Arc<dyn Triggers>,
}

/// A score as JSON should show it, without the noise of widening.
pub fn shown_score(score: f32) -> f64 {
    (f64::from(score) * 1000.0).round() / 1000.0
}
