//! Runs that start without a person: by a schedule, a webhook or a reminder.

use std::fmt;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ids::RunId;
use crate::store_error::StoreError;

/// With a schedule's or a webhook's name after it, the user whose runs those are unless the app names another.
pub const TRIGGER_USER: &str = "trigger:";

/// The variable that holds a webhook's body.
pub const EVENT_VARIABLE: &str = "event";

/// What started a run that no person asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Trigger {
    /// What sort of thing it is.
    pub kind: TriggerKind,
    /// The name of its table in `agent.toml`, or a reminder's id.
    pub name: String,
    /// When it was due, or was fired by hand, in RFC 3339. A webhook has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub due: Option<String>,
}

/// The sorts of [`Trigger`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TriggerKind {
    /// A `[schedules.NAME]` table.
    Schedule,
    /// A `[webhooks.NAME]` table.
    Webhook,
    /// A call of `remind`.
    Reminder,
}

impl TriggerKind {
    /// The word that JSON uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Schedule => "schedule",
            Self::Webhook => "webhook",
            Self::Reminder => "reminder",
        }
    }
}

impl Trigger {
    #[doc(hidden)]
    pub fn new(kind: TriggerKind, name: &str, due: Option<String>) -> Self {
        Self { kind, name: name.into(), due }
    }
}

/// Such as `schedule:digest`.
impl fmt::Display for Trigger {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.kind.as_str(), self.name)
    }
}

/// Whether no person stands behind a run, so that an admin replies to it in their place. A person does stand behind
/// a reminder that was set in their own thread.
pub fn is_unattended(user: &str, trigger: Option<&Trigger>) -> bool {
    user.starts_with(TRIGGER_USER) || trigger.is_some_and(|trigger| trigger.kind != TriggerKind::Reminder)
}

/// A schedule, as listings show it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ListedSchedule {
    /// The name of its table in `agent.toml`.
    pub name: String,
    /// Its cron expression, or an interval such as `every 5m`.
    pub when: String,
    /// The zone that its times are in.
    pub timezone: String,
    /// The request that it makes.
    pub prompt: String,
    /// Whom its runs belong to.
    pub user: String,
    /// The next five times that it is due, in RFC 3339.
    pub next: Vec<String>,
}

/// How far a schedule has got.
#[derive(Clone, Debug, Serialize)]
pub struct ScheduleMark {
    pub name: String,
    /// Its expression and its zone. Under other ones it is a new schedule, which has missed nothing.
    pub timing: String,
    /// Nothing that was due by this time is left to fire. In milliseconds since 1970.
    pub settled_until: i64,
}

/// What a store keeps of schedules.
#[async_trait]
pub trait ScheduleStore: Send + Sync {
    /// Makes these the app's schedules, and gives each one's mark. One that the store knows already keeps its own,
    /// unless that is later: a clock that was once ahead must not silence it.
    async fn register_schedules(&self, marks: Vec<ScheduleMark>) -> Result<Vec<ScheduleMark>, StoreError>;

    /// A mark never moves back.
    async fn advance_schedule(&self, mark: ScheduleMark) -> Result<(), StoreError>;

    /// The newest run that a trigger of this kind and name has started.
    async fn last_firing(&self, trigger: &Trigger) -> Result<Option<RunId>, StoreError>;
}
