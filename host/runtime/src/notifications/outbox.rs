//! Takes the notifications that are due from the store, and has them sent.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::join_all;
use reqwest::Url;
use terret_core::outbox::{Lease, Notification};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::{Notifier, sending};
use crate::clock::now_millis;
use crate::history::History;
use crate::supervisor::Supervisor;

const PAUSE: Duration = Duration::from_millis(500);
/// For each target, so that one which hangs holds up no other.
const AT_ONCE: usize = 8;
/// After this long, another host takes a notification whose sender has said nothing of it.
const LEASE: Duration = sending::TIMEOUT.saturating_add(Duration::from_secs(5));

impl History {
    async fn lease(&self, target: &str, run: Option<&str>, limit: usize) -> Vec<Notification> {
        let now = now_millis();
        let until = now + LEASE.as_millis() as i64;
        let lease = Lease { target: target.into(), run: run.map(String::from), now, until, limit };
        self.store().lease_notifications(lease).await.unwrap_or_default()
    }
}

impl Notifier {
    /// Tries a run's notifications once, for a process that is about to end. A server sends what is left.
    pub async fn send_for(&self, run: &str, history: &History, own_url: &Url) {
        let send_to = async |target: &String| {
            while let Some(notification) = history.lease(target, Some(run), 1).await.pop() {
                if !self.attempt(&notification, history, own_url).await {
                    break;
                }
            }
        };
        join_all(self.targets.keys().map(send_to)).await;
    }
}

impl Supervisor {
    /// `own_url` is this server's address. Once told to finish, it returns when nothing is due or being sent.
    pub async fn send_notifications(&self, own_url: Url, finish: CancellationToken) {
        let mut attempts = JoinSet::new();
        let mut targets_of = HashMap::new();
        loop {
            let is_finishing = finish.is_cancelled();
            let notifier = self.current_agent().notifier;
            let due = match notifier.targets.is_empty() {
                true => Vec::new(),
                false => self.history().store().targets_due(now_millis()).await.unwrap_or_default(),
            };
            for target in due {
                let under_way = targets_of.values().filter(|other| **other == target).count();
                for notification in self.history().lease(&target, None, AT_ONCE - under_way).await {
                    let notifier = notifier.clone();
                    let history = self.history().clone();
                    let own_url = own_url.clone();
                    let attempt = async move { notifier.attempt(&notification, &history, &own_url).await };
                    targets_of.insert(attempts.spawn(attempt).id(), target.clone());
                }
            }
            if is_finishing && attempts.is_empty() {
                return;
            }
            tokio::select! {
                Some(ended) = attempts.join_next_with_id() => {
                    targets_of.remove(&ended.map_or_else(|error| error.id(), |(id, _)| id));
                }
                () = finish.cancelled(), if !is_finishing => {}
                () = tokio::time::sleep(PAUSE) => {}
            }
        }
    }
}
