//! One attempt to deliver a notification, and what follows if it fails.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{StatusCode, Url};
use terret_core::event::Outcome;
use terret_core::ids::RunId;
use terret_core::outbox::Notification;
use terret_core::store::RunSummary;

use super::{GIVE_UP_AFTER, Notifier, Receiver, message};
use crate::clock::now_millis;
use crate::error::RunError;
use crate::history::History;
use crate::signing;

pub(super) const TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

struct Failure {
    why: String,
    /// What the receiver has asked for.
    wait: Option<Duration>,
    is_final: bool,
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self { why, wait: None, is_final: false }
    }
}

impl Notifier {
    /// Tries it once, stores what came of that, and says whether it was delivered. If the store fails, the lease runs
    /// out and it is tried again.
    pub(super) async fn attempt(&self, notification: &Notification, history: &History, own_url: &Url) -> bool {
        let delivered = self.deliver(notification, history, own_url).await;
        let stored = match &delivered {
            Ok(()) => history.store().mark_delivered(&notification.id).await,
            Err(failure) => {
                let next = self.next_attempt(notification, failure, now_millis());
                log(notification, &failure.why, next.is_some());
                history.store().mark_failed(&notification.id, &failure.why, next).await
            }
        };
        if let Err(error) = stored {
            tracing::debug!(notification.id, "what came of it was not stored: {error}");
        }
        delivered.is_ok()
    }

    async fn deliver(&self, notification: &Notification, history: &History, own_url: &Url) -> Result<(), Failure> {
        let target = self.targets.get(&notification.target).ok_or_else(|| "the app has no such table".to_owned())?;
        let receiver = target.receiver.as_ref().map_err(String::clone)?;
        let unread = |error: RunError| format!("its run cannot be read: {error}");
        let (run, outcome) = history.ending_of(notification).await.map_err(unread)?;
        let body = message::body(&self.app, &run, outcome, self.public_url.as_ref().unwrap_or(own_url));
        post(receiver, &notification.id, body.to_string()).await
    }

    /// The pause doubles from a second to an hour. The last attempt is made when the target's time is up.
    fn next_attempt(&self, notification: &Notification, failure: &Failure, now: i64) -> Option<i64> {
        let patience = self.targets.get(&notification.target).map_or(GIVE_UP_AFTER, |target| target.give_up_after);
        let deadline = notification.queued_at.saturating_add(patience.as_millis().try_into().unwrap_or(i64::MAX));
        let doubled = Duration::from_secs(1 << (notification.attempts - 1).clamp(0, 12));
        let pause = doubled.max(failure.wait.unwrap_or_default()).min(LONGEST_PAUSE);
        (!failure.is_final && now < deadline).then(|| deadline.min(now + pause.as_millis() as i64))
    }
}

async fn post(receiver: &Receiver, id: &str, body: String) -> Result<(), Failure> {
    let timestamp = (now_millis() / 1000).to_string();
    let mut request = terret_net::client(&receiver.url)?.post(receiver.url.clone()).timeout(TIMEOUT);
    request = request.header(CONTENT_TYPE, "application/json");
    request = request.header(signing::ID, id).header(signing::TIMESTAMP, &timestamp);
    if let Some(key) = &receiver.key {
        request = request.header(signing::SIGNATURE, key.sign(id, &timestamp, body.as_bytes()));
    }
    let response = request.body(body).send().await.map_err(|error| match error {
        _ if error.is_redirect() => "it redirects; give the receiver's own address as `url`".to_owned(),
        _ if error.is_timeout() => "it did not answer in time".to_owned(),
        _ => terret_net::cause(&error),
    })?;
    let status = response.status();
    if status.is_success() {
        return Ok(());
    }
    let wait = response.headers().get(RETRY_AFTER).and_then(|value| terret_net::retry_after(value.to_str().ok()?));
    // Any other refusal may be a receiver that is being deployed, or a secret that is about to be corrected.
    Err(Failure { why: format!("it answered {status}"), wait, is_final: status == StatusCode::GONE })
}

fn log(Notification { target, run, attempts, .. }: &Notification, why: &str, is_retried: bool) {
    if !is_retried {
        tracing::error!(
            "[notify.{target}] was never told of {run}: {why}\n  send it again with `terret notifications retry`"
        );
    } else if *attempts == 1 {
        tracing::warn!("[notify.{target}] has not been told of {run} yet: {why}\n  `terret serve` keeps trying");
    }
}

impl History {
    /// How the run stood then. It may have gone on since.
    async fn ending_of(&self, notification: &Notification) -> Result<(RunSummary, Outcome), RunError> {
        let run = self.summary(&RunId::new(&notification.run)).await?;
        let outcome = self.outcome_after(&run, notification.seq as usize).await?;
        Ok((run, outcome))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_an_hour_and_end_after_a_day() {
        let notifier = Notifier::default();
        let failure = Failure::from(String::new());
        let mut notification = Notification::default();
        let mut pauses = Vec::new();
        let mut now = 0;
        loop {
            notification.attempts += 1;
            let Some(next) = notifier.next_attempt(&notification, &failure, now) else { break };
            pauses.push((next - now) / 1000);
            now = next;
        }
        assert_eq!(pauses[..5], [1, 2, 4, 8, 16]);
        assert_eq!((pauses.iter().max(), pauses.iter().sum()), (Some(&3600), 24 * 3600));
    }
}
