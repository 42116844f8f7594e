//! Fires schedules when they are due.
//!
//! Each schedule sleeps until its own time, so idle ones cost nothing. The store keeps a mark of how far each has got,
//! which is how a server that starts knows what was missed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::Triggers;
use super::job::thread_of;
use super::schedule::Schedule;
use super::warnings::Warnings;
use crate::clock::now_millis;
use crate::error::RunError;
use crate::supervisor::Supervisor;

/// How often the app and the clock are looked at, and how soon a firing that could not start is tried again.
const PAUSE: Duration = Duration::from_millis(500);
/// A pause that takes this much longer by the clock was downtime: the machine slept, or its clock was set.
const CLOCK_JUMP_MILLIS: i64 = 3000;
/// A schedule that has fallen this far behind gives up all but its latest firing.
const MOST_LATE_MILLIS: i64 = 10_000;

impl Supervisor {
    /// Goes on until it is dropped.
    pub async fn fire_schedules(&self) {
        loop {
            let triggers = self.current_agent().triggers;
            tokio::select! {
                // After downtime every sleep ends at once, and the schedules must begin again from their marks.
                biased;
                () = self.upheaval(triggers.clone()) => {}
                () = self.keep_schedules(&triggers) => {}
            }
        }
    }

    /// Completes when the app has other schedules, or the clock has jumped.
    async fn upheaval(&self, mut known: Arc<Triggers>) {
        loop {
            let before = now_millis();
            tokio::time::sleep(PAUSE).await;
            let current = self.current_agent().triggers;
            let has_changed = !Arc::ptr_eq(&current, &known) && current.schedules != known.schedules;
            if has_changed || (now_millis() - before).abs() > CLOCK_JUMP_MILLIS {
                return;
            }
            known = current;
        }
    }

    async fn keep_schedules(&self, triggers: &Triggers) {
        let marks = self.marks_of(&triggers.schedules).await;
        let mut kept = FuturesUnordered::new();
        for schedule in &triggers.schedules {
            kept.extend(marks.get(&schedule.name).map(|mark| self.keep(schedule, &triggers.app, *mark)));
        }
        while kept.next().await.is_some() {}
        std::future::pending().await
    }

    /// One that the store does not know is marked with the present, so it fires nothing from before it was added.
    async fn marks_of(&self, schedules: &[Schedule]) -> HashMap<String, i64> {
        let now = now_millis();
        let warnings = Warnings::default();
        loop {
            let new_marks = schedules.iter().map(|schedule| schedule.mark(now)).collect();
            match self.history().store().register_schedules(new_marks).await {
                Ok(marks) => return marks.into_iter().map(|mark| (mark.name, mark.settled_until)).collect(),
                Err(_) if schedules.is_empty() => {}
                Err(error) => warnings.warn(format_args!("the schedules cannot begin yet: {error}")),
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    async fn keep(&self, schedule: &Schedule, app: &str, mark: i64) {
        let timing = &schedule.timing;
        let missed = timing.latest_between(mark, now_millis());
        let mut next = missed.or_else(|| timing.after(mark));
        while let Some(due) = next {
            sleep_until(due).await;
            // Boxed, so that a schedule which only waits holds little memory.
            let settled = Box::pin(self.settle(schedule, app, due, missed)).await;
            if let Err(error) = self.history().store().advance_schedule(schedule.mark(settled)).await {
                // The run's id still keeps it from being fired twice.
                tracing::debug!(schedule = schedule.name, "its mark was not stored: {error}");
            }
            let is_far_behind = |next: &i64| now_millis() - next > MOST_LATE_MILLIS;
            next = timing.after(settled);
            if next.as_ref().is_some_and(is_far_behind) {
                next = timing.latest_between(settled, now_millis());
            }
        }
    }

    /// Starts a firing or skips it, and gives its time. While it cannot be started, a later one takes its place.
    async fn settle(&self, schedule: &Schedule, app: &str, mut due: i64, missed: Option<i64>) -> i64 {
        let name = &schedule.name;
        let warnings = Warnings::default();
        loop {
            let request = schedule.request(app, Some(due));
            let thread = thread_of(&request);
            match self.fire(request).await {
                Ok(_) => return due,
                // The crash that made it miss its time has left the run before it to be finished.
                Err(RunError::Busy(_)) if missed == Some(due) && !self.has_waiting_run(&thread).await => {}
                Err(RunError::Busy(_)) => {
                    tracing::warn!("the schedule `{name}` was skipped, since its thread is busy with a run");
                    return due;
                }
                Err(error) => warnings.warn(format_args!("the schedule `{name}` cannot start yet: {error}")),
            }
            tokio::time::sleep(PAUSE).await;
            due = schedule.timing.latest_between(due, now_millis()).unwrap_or(due);
        }
    }
}

/// A timer does not follow the system's clock, so that is read again when the timer ends.
async fn sleep_until(due: i64) {
    while let Ok(left @ 1..) = u64::try_from(due - now_millis()) {
        tokio::time::sleep(Duration::from_millis(left).min(Duration::from_secs(3600))).await;
    }
}
