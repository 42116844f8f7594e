//! Makes an app's triggers from its `[schedules.NAME]` and `[webhooks.NAME]` tables, and `reminders`.

use terret_core::text::{did_you_mean, is_fit_for_id};
use terret_core::trigger::{EVENT_VARIABLE, TRIGGER_USER};
use terret_runtime::{Job, Period, Reminders, Schedule, Secret, Timing, Triggers, Webhook, Zone};

use super::config::Config;
use super::definition::Definition;
use super::findings::Findings;
use super::trigger_tables::{ScheduleTable, WebhookTable};
use crate::Problem;

/// Only the app that is served has triggers. Those of an app that is its specialist do not fire.
pub(crate) fn load(app: &Definition, findings: &mut Findings) -> Triggers {
    let config = &app.config;
    let mut triggers = Triggers { app: config.settings().name, ..Triggers::default() };
    for (name, table) in &config.schedules {
        match table.schedule(name, config) {
            Ok(schedule) => triggers.schedules.push(schedule),
            Err(why) => findings.fatal.push(fault("schedules", name, &why)),
        }
    }
    for (name, table) in &config.webhooks {
        match table.webhook(name, app, findings) {
            Ok(webhook) => _ = triggers.webhooks.insert(name.clone(), webhook),
            Err(why) => findings.fatal.push(fault("webhooks", name, &why)),
        }
    }
    if app.tree().iter().any(|app| app.config.reminders) {
        let notify = config.notify.iter().filter(|(_, table)| table.reminders).map(|(name, _)| name.clone());
        triggers.reminders = Some(Reminders { notify: notify.collect(), members: config.auth.roles.clone() });
    }
    triggers
}

/// A webhook's body could not be given to an agent that has a tool of the same name as its variable.
pub(crate) fn clash(triggers: &Triggers, agent: &terret_agent::Agent) -> Option<Problem> {
    let name = triggers.webhooks.keys().next()?;
    let why =
        format!("its body is the variable `{EVENT_VARIABLE}`, and a tool has that name; give the tool a `prefix`");
    agent.toolbox().listed().any(|tool| tool.name() == EVENT_VARIABLE).then(|| fault("webhooks", name, &why))
}

pub(super) fn fault(kind: &str, name: &str, why: &str) -> Problem {
    Problem::error(format!("agent.toml: [{kind}.{name}] cannot be used: {why}"))
}

impl ScheduleTable {
    fn schedule(&self, name: &str, config: &Config) -> Result<Schedule, String> {
        let period = match (&self.cron, &self.every) {
            (Some(cron), None) => Period::cron(cron)?,
            (None, Some(every)) => Period::every(every)?,
            _ => {
                return Err(
                    "it needs one of `cron` and `every`\n  such as cron = \"0 8 * * mon-fri\", or every = \"5m\""
                        .into(),
                );
            }
        };
        let zone = self.timezone.as_deref().map(Zone::named).transpose()?.unwrap_or_default();
        let job = job(name, &self.prompt, &self.notify, (&self.user, &self.thread), config)?;
        Ok(Schedule { name: name.into(), timing: Timing { period, zone }, job })
    }
}

impl WebhookTable {
    /// A secret that is not set closes this webhook alone, so that the rest of the app can be tried without it.
    fn webhook(&self, name: &str, app: &Definition, findings: &mut Findings) -> Result<Webhook, String> {
        let remedy = "add one that comes from .env, such as:\n    secret = \"${WEBHOOK_SECRET}\"";
        let secret =
            self.secret.as_ref().ok_or(format!("it has no `secret`, so anyone could start runs\n  {remedy}"))?;
        let secret = app.environment.expand(secret).and_then(|secret| Secret::new(self.scheme, &secret));
        let secret = secret.map_err(|why| findings.others.push(fault("webhooks", name, &why))).ok();
        let job = job(name, &self.prompt, &self.notify, (&self.user, &self.thread), &app.config)?;
        Ok(Webhook { name: name.into(), secret, job })
    }
}

fn job(
    name: &str,
    prompt: &str,
    notify: &[String],
    (user, thread): (&Option<String>, &Option<String>),
    config: &Config,
) -> Result<Job, String> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    if !(1..=100).contains(&name.len()) || !name.chars().all(is_plain) {
        return Err("its name goes into addresses; use at most 100 letters, digits, `-` and `_`".into());
    }
    if prompt.trim().is_empty() {
        return Err("its `prompt` is empty; say what the agent should do".into());
    }
    if !user.iter().chain(thread).all(|id| is_fit_for_id(id)) {
        return Err("its `user` and its `thread` must be 1 to 200 bytes with no control characters".into());
    }
    if let Some(unknown) = notify.iter().find(|target| !config.notify.contains_key(*target)) {
        let guess = did_you_mean(unknown, config.notify.keys().map(String::as_str));
        return Err(format!(
            "it notifies `{unknown}`, which has no table{guess}\n  add one:\n    [notify.{unknown}]\n    url = \"…\""
        ));
    }
    let user = user.clone().unwrap_or_else(|| format!("{TRIGGER_USER}{name}"));
    let user = config.auth.roles.person(user, Vec::new());
    Ok(Job { prompt: prompt.into(), user, thread: thread.clone(), notify: notify.into() })
}
