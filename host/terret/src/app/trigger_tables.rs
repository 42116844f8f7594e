//! The `[schedules.NAME]`, `[webhooks.NAME]` and `[notify.NAME]` tables, as they are written.

use serde::Deserialize;
use terret_core::event::Status;
use terret_runtime::Scheme;

use super::values::TimeLimit;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScheduleTable {
    pub(super) cron: Option<String>,
    pub(super) every: Option<String>,
    pub(super) timezone: Option<String>,
    pub(super) prompt: String,
    #[serde(default)]
    pub(super) notify: Vec<String>,
    pub(super) user: Option<String>,
    pub(super) thread: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WebhookTable {
    #[serde(default)]
    pub(super) scheme: Scheme,
    pub(super) secret: Option<String>,
    pub(super) prompt: String,
    #[serde(default)]
    pub(super) notify: Vec<String>,
    pub(super) user: Option<String>,
    pub(super) thread: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NotifyTable {
    pub(super) url: String,
    #[serde(default)]
    pub(super) on: Vec<Ending>,
    /// It hears of every run that a reminder starts.
    #[serde(default)]
    pub(super) reminders: bool,
    pub(super) secret: Option<String>,
    pub(super) give_up_after: Option<TimeLimit>,
}

/// The statuses that a run ends or pauses with.
#[derive(Clone, Copy, Deserialize)]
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
