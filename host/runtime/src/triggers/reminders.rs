//! Fires reminders when they are due. They stay in the store, which is asked only for those that can start now.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use terret_core::ids::RunId;
use terret_core::people::Person;
use terret_core::reminder::{Reminder, ReminderFilter};
use terret_core::store::StoreError;
use terret_core::trigger::{Trigger, TriggerKind};

use super::Reminders;
use super::job::{as_firing, ids_of};
use super::timing::Zone;
use super::warnings::Warnings;
use crate::clock::now_millis;
use crate::error::RunError;
use crate::history::History;
use crate::supervisor::Supervisor;

const PAUSE: Duration = Duration::from_millis(500);
const IN_A_ROUND: usize = 256;
const AT_ONCE: usize = 16;
/// A reminder's id is unique by itself. Without the app's name, its run is known wherever the store is.
const ANY_APP: &str = "";

fn trigger_of(id: &str, due: Option<String>) -> Trigger {
    Trigger::new(TriggerKind::Reminder, id, due)
}

/// The run that a reminder starts.
fn run_of(id: &str) -> RunId {
    ids_of(ANY_APP, &trigger_of(id, None), id).run
}

impl History {
    /// The soonest first. Whoever runs the app also has those of schedules' and webhooks' own users.
    pub async fn reminders(&self, person: &Person) -> Result<Vec<Reminder>, StoreError> {
        let mut all = self.store().reminders(ReminderFilter::OfUser(person.name.clone())).await?;
        if person.runs_the_app() {
            let of_triggers = self.store().reminders(ReminderFilter::OfTriggers).await?;
            all.extend(of_triggers.into_iter().filter(|reminder| reminder.user != person.name));
            all.sort_by_key(|reminder| reminder.at);
        }
        Ok(all)
    }

    /// Says whether it was among those, and had not fired.
    pub async fn cancel_reminder(&self, person: &Person, id: &str) -> Result<bool, StoreError> {
        let Some(reminder) = self.reminders(person).await?.into_iter().find(|reminder| reminder.id == id) else {
            return Ok(false);
        };
        Ok(self.store().remove_reminder(&reminder.user, id).await? && self.store().run(&run_of(id)).await?.is_none())
    }
}

impl Supervisor {
    /// Goes on until it is dropped.
    pub async fn fire_reminders(&self) {
        let warnings = Warnings::default();
        loop {
            let triggers = self.current_agent().triggers;
            let fired = match &triggers.reminders {
                Some(settings) => self.fire_ready(settings, &warnings).await,
                None => 0,
            };
            if fired == 0 {
                tokio::time::sleep(PAUSE).await;
            }
        }
    }

    /// Gives how many it has fired.
    async fn fire_ready(&self, settings: &Reminders, warnings: &Warnings) -> usize {
        let filter = ReminderFilter::Ready { by: now_millis(), limit: IN_A_ROUND };
        let ready = self.history().store().reminders(filter).await;
        let mut ready =
            ready.inspect_err(|error| warnings.warn(format_args!("no reminder can fire: {error}"))).unwrap_or_default();
        // A thread takes one run at a time, so only its earliest is tried.
        let mut threads = HashSet::new();
        ready.retain(|reminder| threads.insert((reminder.user.clone(), reminder.thread.clone())));
        // Every host sees the same ones. Each in its own order, they share them out instead of racing.
        fastrand::shuffle(&mut ready);
        let attempts = stream::iter(ready).map(|reminder| async move {
            let fired = self.fire_reminder(&reminder, settings).await;
            match &fired {
                // A run has begun in its thread, or it has been cancelled, since it was listed.
                Ok(()) | Err(RunError::Busy(_) | RunError::Conflict(_)) => {}
                Err(error) => warnings.warn(format_args!("the reminder {} cannot fire yet: {error}", reminder.id)),
            }
            fired.is_ok()
        });
        attempts.buffer_unordered(AT_ONCE).filter(|was_fired| std::future::ready(*was_fired)).count().await
    }

    async fn fire_reminder(&self, reminder: &Reminder, settings: &Reminders) -> Result<(), RunError> {
        let history = self.history();
        let setter = history.summary(&RunId::new(&reminder.run)).await?;
        let mut request = history.journal(&setter).await?.sequel(reminder.prompt.clone());
        // A role may have been taken away since, and only the app's own lists can say that it has not.
        let member = settings.members.person(reminder.user.clone(), Vec::new());
        request.user.roles.retain(|role| member.has_role(role));
        let more = Vec::from_iter(settings.notify.iter().filter(|target| !request.notify.contains(target)).cloned());
        request.notify.extend(more);
        let trigger = trigger_of(&reminder.id, Some(Zone::default().show(reminder.at)));
        self.fire(as_firing(request, ANY_APP, trigger, Some(&reminder.id))).await?;
        // After a crash just here it is fired again, which finds its run and starts no other.
        history.store().remove_reminder(&reminder.user, &reminder.id).await?;
        Ok(())
    }
}
