//! Options of `schedules`, `reminders` and `notifications`.

use clap::{Args, Subcommand};

use super::format::Format;
use super::values::user;

#[derive(Args)]
pub struct Schedules {
    #[command(subcommand)]
    pub action: Option<ScheduleAction>,
    /// List the times after this one, such as 2027-03-27 or 2027-03-27T08:00:00+01:00
    #[arg(long, value_name = "TIME", value_parser = terret_runtime::parse_moment)]
    pub from: Option<i64>,
    /// Print JSON, one object a line
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum ScheduleAction {
    /// Fire a schedule now, and follow its run
    Run { name: String },
}

#[derive(Args)]
pub struct Reminders {
    #[command(subcommand)]
    pub action: Option<ReminderAction>,
    /// Whose reminders
    #[arg(long, global = true, value_name = "NAME", default_value = terret_core::store::LOCAL_USER, value_parser = user)]
    pub user: String,
    /// Print JSON, one object a line
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum ReminderAction {
    /// List the reminders, the soonest first. This is the default
    List,
    /// Cancel a reminder
    Cancel { id: String },
}

#[derive(Args)]
pub struct Notifications {
    #[command(subcommand)]
    pub action: Option<NotificationAction>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Subcommand)]
pub enum NotificationAction {
    /// Queue again all that have failed for good
    Retry,
    /// Remove all that have failed for good
    Clear,
}
