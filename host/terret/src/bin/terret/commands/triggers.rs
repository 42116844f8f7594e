//! `schedules`, `reminders` and `notifications`.

use std::path::Path;

use terret::{Error, ErrorKind, History, Notification, command};
use terret_core::text::counted;
use terret_core::unseen::reveal;

use super::approve::see_through;
use super::loading::RunningApp;
use crate::arguments::{
    Format, NotificationAction, Notifications, ReminderAction, Reminders, ScheduleAction, Schedules,
};
use crate::console;
use crate::exit::Exit;
use crate::timeline::{brief, one_line, time};

pub async fn schedules(app: &Path, Schedules { action, from, json }: Schedules) -> Result<Exit, Error> {
    if let Some(ScheduleAction::Run { name }) = action {
        let app = RunningApp::load(app, None).await?;
        let run = app.agent().run_schedule(&name)?;
        return Ok(see_through(&app, run, Format { json }.into()).await?.status.into());
    }
    let schedules = command::schedules(app, from.unwrap_or_else(terret_runtime::now_millis))?;
    if schedules.is_empty() {
        console::progress("this app has no schedules; add a [schedules.NAME] table to agent.toml");
    }
    for schedule in &schedules {
        if json {
            console::json_line(schedule);
        } else {
            let heading =
                format!("{}  {} in {}  {}", schedule.name, schedule.when, schedule.timezone, brief(&schedule.prompt));
            console::line(&format!("{heading}\n  {}", schedule.next.join("\n  ")));
        }
    }
    Ok(Exit::Done)
}

pub async fn reminders(app: &Path, Reminders { action, user, json }: Reminders) -> Result<Exit, Error> {
    let history = History::open(app).await?;
    if let Some(ReminderAction::Cancel { id }) = action {
        if !history.cancel_reminder(&user, &id).await? {
            let remedy = "list them with `terret reminders`, and name a user with --user";
            return Err(Error::new(ErrorKind::NotFound, format!("{user} has no reminder `{id}`\n  {remedy}")));
        }
        console::line(&format!("cancelled {id}"));
        return Ok(Exit::Done);
    }
    let reminders = history.reminders(&user).await?;
    if reminders.is_empty() {
        console::progress(&format!("{} has no reminders", reveal(&user)));
    }
    for reminder in &reminders {
        if json {
            console::json_line(reminder);
        } else {
            let prompt = one_line(&reminder.prompt);
            console::line(&format!("{}  {}  {}  {prompt}", reminder.id, time(reminder.at), reveal(&reminder.thread)));
        }
    }
    Ok(Exit::Done)
}

pub async fn notifications(app: &Path, Notifications { action, format }: Notifications) -> Result<Exit, Error> {
    let history = History::open(app).await?;
    if let Some(NotificationAction::Retry) = action {
        let queued = counted(history.retry_notifications().await?, "notification");
        console::line(&format!("queued {queued} again, for `terret serve` to send"));
        return Ok(Exit::Done);
    }
    if let Some(NotificationAction::Clear) = action {
        console::line(&format!("removed {}", counted(history.clear_notifications().await?, "notification")));
        return Ok(Exit::Done);
    }
    let notifications = history.notifications().await?;
    if notifications.is_empty() {
        console::progress("every notification has been delivered");
    }
    for notification in &notifications {
        if format.json { console::json_line(notification) } else { console::line(&describe(notification)) }
    }
    Ok(Exit::Done)
}

fn describe(Notification { target, run, queued_at, attempts, next_attempt_at, error, .. }: &Notification) -> String {
    let standing = next_attempt_at.map_or("failed".into(), |next| format!("next try {}", time(next)));
    let why = error.as_ref().map(|error| format!(": {}", one_line(error))).unwrap_or_default();
    format!("{}  {run}  {target}  {standing}, after {}{why}", time(*queued_at), counted(*attempts, "attempt"))
}
