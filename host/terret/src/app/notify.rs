//! Makes an app's notifier from its `[notify.NAME]` tables and its `public_url`.

use terret_net::http_url;
use terret_runtime::{GIVE_UP_AFTER, Notifier, Receiver, SigningKey, Target, Triggers};
use url::Url;

use super::definition::Definition;
use super::environment::Environment;
use super::findings::Findings;
use super::trigger_tables::NotifyTable;
use super::triggers::fault;
use crate::Problem;

impl NotifyTable {
    fn doubt(&self, name: &str, triggers: &Triggers) -> Option<&'static str> {
        let of_schedules = triggers.schedules.iter().map(|schedule| &schedule.job);
        let mut jobs = of_schedules.chain(triggers.webhooks.values().map(|webhook| &webhook.job));
        if self.reminders && triggers.reminders.is_none() {
            Some("is to hear of reminders, but the app has none\n  add, above any [table]:\n    reminders = true")
        } else if !self.reminders && self.on.is_empty() && !jobs.any(|job| job.notify.iter().any(|named| named == name))
        {
            Some("hears of nothing\n  give it `on`, or name it in the `notify` of a schedule or a webhook")
        } else {
            None
        }
    }

    fn receiver(&self, environment: &Environment) -> Result<Receiver, String> {
        let url = http_url(&environment.expand(&self.url)?).ok_or("its `url` must begin with https:// or http://")?;
        let key = self.secret.as_ref().map(|secret| SigningKey::parse(&environment.expand(secret)?)).transpose()?;
        Ok(Receiver { url, key })
    }
}

pub(crate) fn load(app: &Definition, triggers: &Triggers, findings: &mut Findings) -> Notifier {
    let Definition { config, environment, .. } = app;
    let mut notifier = Notifier { app: config.settings().name, ..Notifier::default() };
    for (name, table) in &config.notify {
        findings.others.extend(
            table.doubt(name, triggers).map(|why| Problem::warning(format!("agent.toml: [notify.{name}] {why}"))),
        );
        let receiver = table.receiver(environment);
        findings.others.extend(receiver.as_ref().err().map(|why| fault("notify", name, why)));
        let give_up_after = table.give_up_after.map_or(GIVE_UP_AFTER, |limit| limit.0);
        notifier.targets.insert(name.clone(), Target { receiver, give_up_after });
    }
    if let Some(text) = &config.public_url {
        let unfit = || "write it like \"https://agent.example.com\"".to_owned();
        match environment.expand(text).and_then(|text| http_url(&text).ok_or_else(unfit)) {
            Ok(url) => notifier.public_url = Some(as_folder(url)),
            Err(why) => findings.others.push(Problem::error(format!("agent.toml: `public_url` cannot be used: {why}"))),
        }
    }
    notifier
}

/// The page finds its files and the API beside its own address.
fn as_folder(mut url: Url) -> Url {
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    url
}
