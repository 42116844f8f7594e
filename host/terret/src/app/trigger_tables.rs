//! The `[schedules.NAME]`, `[webhooks.NAME]` and `[notify.NAME]` tables, as they are written.

use schemars::JsonSchema;
use serde::Deserialize;
use terret_core::event::Status;
use terret_runtime::Scheme;

use super::values::TimeLimit;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScheduleTable {
    /// When to run, such as "0 8 * * mon-fri". Give this or `every`.
    pub(super) cron: Option<String>,
    /// An interval, such as "5m".
    pub(super) every: Option<String>,
    /// Such as "Europe/Oslo". The default is UTC.
    pub(super) timezone: Option<String>,
    /// The request that each run begins with.
    pub(super) prompt: String,
    /// The [notify.NAME] tables that hear of each run.
    #[serde(default)]
    pub(super) notify: Vec<String>,
    /// Whom the runs belong to. The default is `trigger:NAME`.
    pub(super) user: Option<String>,
    /// One thread for all of the runs. By default each has a new one.
    pub(super) thread: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct WebhookTable {
    /// How the sender proves who it is. The default is `standard`.
    #[serde(default)]
    pub(super) scheme: Scheme,
    /// Required. Write it as `${VARIABLE}`.
    pub(super) secret: Option<String>,
    /// The request that each run begins with.
    pub(super) prompt: String,
    /// The [notify.NAME] tables that hear of each run.
    #[serde(default)]
    pub(super) notify: Vec<String>,
    /// Whom the runs belong to. The default is `trigger:NAME`.
    pub(super) user: Option<String>,
    /// One thread for all of the runs. By default each has a new one.
    pub(super) thread: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NotifyTable {
    /// Where to post. It may hold `${VARIABLE}`.
    pub(super) url: String,
    /// It hears of any run that ends or pauses with one of these statuses.
    #[serde(default)]
    pub(super) on: Vec<Ending>,
    /// It hears of every run that a reminder starts.
    #[serde(default)]
    pub(super) reminders: bool,
    /// Signs each notification, as Standard Webhooks does.
    pub(super) secret: Option<String>,
    /// How long to keep trying. The default is "24h".
    pub(super) give_up_after: Option<TimeLimit>,
}

/// The statuses that a run ends or pauses with.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    Waiting,
    Answered,
    Blocked,
    Failed,
    Cancelled,
}

impl NotifyTable {
    pub(super) fn statuses(&self) -> Vec<Status> {
        let status = |ending: &Ending| match ending {
            Ending::Waiting => Status::Waiting,
            Ending::Answered => Status::Answered,
            Ending::Blocked => Status::Blocked,
            Ending::Failed => Status::Failed,
            Ending::Cancelled => Status::Cancelled,
        };
        self.on.iter().map(status).collect()
    }
}
