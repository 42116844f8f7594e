//! What a run shows of itself. Every front end reads these same objects.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cost::Cost;
use crate::envelope::Envelope;
use crate::file::File;
use crate::passage::Passage;
use crate::trigger::Trigger;
use crate::unseen::{reveal, reveal_in_prose};

/// One thing that happened in a run.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Event {
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
    /// Counts a run's stored events, from 1. Live events, which are not stored, have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seq: Option<u64>,
    /// The specialist that it happened in. An approval or a question names its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The id of the call that gave that specialist its task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
}

impl Event {
    #[doc(hidden)]
    pub fn new(kind: EventKind, seq: Option<u64>) -> Self {
        Self { kind, seq, agent: None, within: None }
    }
}

/// The kinds of event. Match their fields with `..`, since more may be added.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// The first event of a run.
    RunStarted {
        run: String,
        thread: String,
        /// Empty where a policy may change it. A `Request` then follows.
        input: String,
        /// Whose run it is.
        user: String,
        /// The back end that asked for them.
        #[serde(skip_serializing_if = "Option::is_none")]
        via: Option<String>,
        /// The schedule, webhook or reminder that started it.
        #[serde(skip_serializing_if = "Option::is_none")]
        trigger: Option<Trigger>,
    },
    /// The request, as its policies have left it.
    Request { text: String },
    /// A run that had stopped goes on.
    RunResumed { run: String, thread: String },
    /// Live: more of the model's text.
    TextDelta {
        text: String,
        /// The text is the model's reasoning, and no part of its reply.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        reasoning: bool,
    },
    /// A request to the model failed and is sent again. Discard the deltas since the last event.
    Retry { reason: String },
    /// What the model said beside its calls.
    Text { text: String },
    /// A call reached the gate.
    ToolCall {
        id: String,
        tool: String,
        arguments: Value,
        /// The script or the delegation that made the call.
        #[serde(skip_serializing_if = "Option::is_none")]
        parent: Option<String>,
    },
    /// A call ended.
    ToolResult {
        id: String,
        tool: String,
        result: Envelope,
        /// Where the data is only a preview, this fetches it whole.
        #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
        reference: Option<String>,
        /// The name under which scripts find the data.
        #[serde(skip_serializing_if = "Option::is_none")]
        variable: Option<String>,
        duration_ms: f64,
        /// The end of what the tool printed.
        #[serde(skip_serializing_if = "String::is_empty")]
        output: String,
        /// The images and other files that it returned.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        files: Vec<File>,
        /// It was cut short after it had begun to act, so it may have taken effect although it failed.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        may_have_happened: bool,
    },
    /// A file came with the request, or with an answer.
    Attachment {
        name: String,
        media_type: String,
        bytes: u64,
        /// This fetches an image.
        #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
        reference: Option<String>,
        /// The name under which scripts find what a document says.
        #[serde(skip_serializing_if = "Option::is_none")]
        variable: Option<String>,
    },
    /// The plan, whole, each time that it changes.
    Plan { steps: Vec<PlanStep> },
    /// A second look at the planner's work.
    Reflection {
        /// `step`, `calls` or `answer`.
        subject: String,
        /// The tools of the step or the calls that it is about, in order.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tools: Vec<String>,
        /// `approved`, `objected`, `advised`, or `unavailable` where the model gave no reply.
        verdict: String,
        text: String,
    },
    /// A variable was set by a script or by the request.
    Variable { name: String, description: String },
    /// A tool has changed these keys of its plugin's state.
    State { plugin: String, keys: Vec<String> },
    /// Older history was replaced with a summary.
    Compacted { messages: usize },
    /// A policy's decision.
    Policy {
        policy: String,
        policy_type: String,
        stage: String,
        decision: String,
        trigger: String,
        score: Option<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
        /// The call that it is about.
        #[serde(skip_serializing_if = "Option::is_none")]
        call: Option<String>,
        /// That call's tool. The call itself may not have been shown yet.
        #[serde(skip_serializing_if = "Option::is_none")]
        tool: Option<String>,
    },
    /// A person must decide.
    ApprovalRequested(Approval),
    /// A person has, or its time has run out.
    ApprovalDecided {
        id: String,
        approved: bool,
        reason: Option<String>,
        /// Who decided. Null if it expired, and for a decision from the first release.
        by: Option<String>,
        /// When, in milliseconds since 1970. Null for a decision from the first release.
        at: Option<i64>,
        /// The back end that acted for them, or `store` for the command and the library.
        #[serde(skip_serializing_if = "Option::is_none")]
        via: Option<String>,
        /// Nobody decided in time.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        expired: bool,
        /// The arguments that the requester put in place of the call's.
        #[serde(skip_serializing_if = "Option::is_none")]
        new_arguments: Option<Value>,
    },
    /// The agent has a question for its user.
    QuestionAsked(Question),
    /// The user has replied. Their words are in the call's result, once policies have passed them.
    QuestionAnswered { id: String },
    /// The last event of a run, or of its part before a pause.
    RunFinished(Outcome),
}

/// One step of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PlanStep {
    /// What is to be done.
    pub text: String,
    /// Whether the planner says that it is.
    pub done: bool,
}

impl PlanStep {
    /// Reads a line of a list, such as `2. [x] Find the invoice`.
    #[doc(hidden)]
    pub fn parse(line: &str) -> Self {
        let line = line.trim();
        let is_bullet = |word: &str| {
            matches!(word, "-" | "*")
                || word.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok())
        };
        let line =
            line.split_once(' ').filter(|(first, _)| is_bullet(first)).map_or(line, |(_, rest)| rest.trim_start());
        let ticked = line.strip_prefix("[x]").or(line.strip_prefix("[X]"));
        let text = ticked.or(line.strip_prefix("[ ]")).unwrap_or(line).trim();
        Self { text: crate::text::clip(text, 300).into_owned(), done: ticked.is_some() }
    }
}

impl std::fmt::Display for PlanStep {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "[{}] {}", if self.done { 'x' } else { ' ' }, self.text)
    }
}

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// A process is driving it.
    Running,
    /// Its process died.
    Interrupted,
    /// It needs a person's approval or answer.
    Waiting,
    /// It has an answer.
    Answered,
    /// A policy refused it.
    Blocked,
    /// It met an error or a limit.
    Failed,
    /// Somebody ended it.
    Cancelled,
}

impl Status {
    /// The word that JSON uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Interrupted => "interrupted",
            Self::Waiting => "waiting",
            Self::Answered => "answered",
            Self::Blocked => "blocked",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }
}

/// How a run ended or paused.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "Ending")]
#[non_exhaustive]
pub struct Outcome {
    /// The run's id.
    pub run: String,
    /// Its thread's id.
    pub thread: String,
    /// Where it stands.
    pub status: Status,
    /// Text, or the value given to `final_answer`. Null where there is none.
    pub answer: Value,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The approvals that it waits for.
    pub approvals: Vec<Approval>,
    /// The questions that it waits for an answer to.
    pub questions: Vec<Question>,
    /// The images and other files that its tools have returned.
    pub files: Vec<File>,
    /// The passages that its answer cites. A search in its thread has returned each.
    pub citations: Vec<Passage>,
    /// What it cost.
    pub usage: Usage,
    /// The models that replied, in the order of their first replies.
    pub models: Vec<String>,
    /// The part of its usage that was reported when it failed, if it has been resumed since.
    #[doc(hidden)]
    #[serde(skip)]
    pub usage_at_failure: Usage,
}

impl Outcome {
    #[doc(hidden)]
    pub fn new(run: String, thread: String, status: Status, usage: Usage) -> Self {
        Self {
            run,
            thread,
            status,
            answer: Value::Null,
            error: None,
            approvals: Vec::new(),
            questions: Vec::new(),
            files: Vec::new(),
            citations: Vec::new(),
            usage,
            models: Vec::new(),
            usage_at_failure: Usage::default(),
        }
    }

    /// The answer as a Rust value, for a run that was given that type's schema. It fails if there is no answer.
    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        if self.status != Status::Answered {
            let why = self.error.as_deref().unwrap_or(self.status.as_str());
            return Err(serde::de::Error::custom(format!("the run has no answer: {why}")));
        }
        T::deserialize(&self.answer)
    }

    /// The answer as text: itself if it is text, and otherwise its JSON.
    pub fn text(&self) -> String {
        if self.answer.is_null() && self.status != Status::Answered {
            String::new()
        } else {
            crate::json::to_text(&self.answer)
        }
    }
}

/// Something that an agent has asked its user.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Question {
    /// Unique in its run.
    pub id: String,
    /// The question.
    pub message: String,
    /// Answers to offer. Any other will do too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    /// The specialist that asks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
}

impl Question {
    /// The question and its choices, for a person to read. Nothing in them is left invisible.
    #[doc(hidden)]
    pub fn in_words(&self) -> String {
        let choices: String = self.choices.iter().map(|choice| format!("\n- {choice}")).collect();
        reveal_in_prose(&format!("{}{choices}", self.message))
    }
}

/// Something that a person must approve or deny before a run goes on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Approval {
    /// Unique in its run.
    pub id: String,
    /// `input`, `tool-call`, `tool-result` or `answer`.
    pub stage: String,
    /// The question.
    pub message: String,
    /// The specialist that needs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The id of the call, at the stages of one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// The tool, at the stages of a call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The exact arguments, at the stages of a call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
    /// Someone other than the requester must decide it, with a role from each of these lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approvers: Vec<Vec<String>>,
    /// When it is denied if nobody has decided, in milliseconds since 1970.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<i64>,
    /// Why the guard against untrusted content asks, a sentence each. They end the `message` too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untrusted: Vec<String>,
}

impl Approval {
    #[doc(hidden)]
    pub fn has_expired(&self, now: std::time::Duration) -> bool {
        self.expires_at.is_some_and(|time| time <= now.as_millis() as i64)
    }

    /// The question and the call, for a person to read. Nothing in them is left invisible.
    #[doc(hidden)]
    pub fn in_words(&self, separator: &str) -> String {
        let question = reveal_in_prose(&self.message);
        match (&self.tool, &self.arguments) {
            (Some(tool), Some(arguments)) => format!("{question}{separator}{}", reveal(&format!("{tool} {arguments}"))),
            _ => question,
        }
    }
}

/// A run's receipt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    /// Times that the model was asked what to do next.
    pub steps: u64,
    /// Calls that reached the gate.
    pub tool_calls: u64,
    /// Tokens sent, for every purpose.
    pub input_tokens: u64,
    /// The part of those that a provider read from its cache.
    #[serde(default)]
    pub cached_tokens: u64,
    /// Tokens received.
    pub output_tokens: u64,
    /// What the tokens cost. Null unless every model that replied has a price.
    #[serde(default)]
    pub cost: Option<Cost>,
    /// Time spent running, without pauses.
    pub duration_ms: u64,
}
