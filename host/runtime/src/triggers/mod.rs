//! Runs that start without a person.
//!
//! Each firing has a run id that follows from what fired, and a store takes an id once. So every host may try to
//! start it, before a crash and after one, and there is one run.

mod firing;
mod job;
mod reminder_tools;
mod reminders;
mod schedule;
mod scheduler;
mod timing;
mod warnings;
mod webhook;

use std::collections::BTreeMap;

pub use job::{Fired, Job};
pub use reminder_tools::ReminderTools;
pub use schedule::Schedule;
use terret_core::people::Members;
pub use timing::{Period, Timing, Zone};
pub use webhook::{Delivery, Scheme, Secret, Webhook};

/// All that an app has to start runs with.
#[derive(Default)]
pub struct Triggers {
    /// The app's name, which is part of each firing's run id.
    pub app: String,
    pub schedules: Vec<Schedule>,
    pub webhooks: BTreeMap<String, Webhook>,
    /// Absent unless the app turns them on.
    pub reminders: Option<Reminders>,
}

impl Triggers {
    pub fn schedule(&self, name: &str) -> Option<&Schedule> {
        self.schedules.iter().find(|schedule| schedule.name == name)
    }
}

/// What an app gives the runs of its reminders.
pub struct Reminders {
    /// The targets that hear of them.
    pub notify: Vec<String>,
    pub members: Members,
}
