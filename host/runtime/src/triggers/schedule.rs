//! One of an app's schedules.

use terret_agent::Request;
use terret_core::trigger::{ListedSchedule, ScheduleMark, Trigger, TriggerKind};

use super::job::{Job, as_firing};
use super::timing::Timing;
use crate::clock::now_millis;

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub name: String,
    pub timing: Timing,
    pub job: Job,
}

impl Schedule {
    pub fn trigger(&self, due: i64) -> Trigger {
        Trigger::new(TriggerKind::Schedule, &self.name, Some(self.timing.zone.show(due)))
    }

    /// With no time, it is fired by hand.
    pub fn request(&self, app: &str, due: Option<i64>) -> Request {
        let trigger = self.trigger(due.unwrap_or_else(|| now_millis() / 1000 * 1000));
        as_firing(self.job.request(), app, trigger, due.map(|due| due.to_string()).as_deref())
    }

    pub fn listed(&self, after: i64) -> ListedSchedule {
        let mut listed = ListedSchedule::default();
        listed.name.clone_from(&self.name);
        listed.when = self.timing.period.to_string();
        listed.timezone = self.timing.zone.name().into();
        listed.prompt.clone_from(&self.job.prompt);
        listed.user.clone_from(&self.job.user.name);
        listed.next = self.timing.upcoming(after).take(5).collect();
        listed
    }

    pub(super) fn mark(&self, settled_until: i64) -> ScheduleMark {
        ScheduleMark { name: self.name.clone(), timing: self.timing.to_string(), settled_until }
    }
}
