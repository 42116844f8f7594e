//! A host's one lasting session. It holds the advisory lock that shows the host to be alive, and hears
//! notifications. PostgreSQL ends it when the host dies or falls silent, so no host judges another.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use terret_core::in_use::InUse;
use tokio::sync::{Notify, watch};
use tokio_postgres::{AsyncMessage, Client};

use super::address::Address;
use super::pool::PostgresError;

const HEARTBEAT: Duration = Duration::from_secs(2);
const SET_UP: &str = "SET idle_session_timeout = '8s'; LISTEN terret_grown; LISTEN terret_cancel";
const CANCEL_REQUESTS: &str = "SELECT id FROM terret.runs WHERE app = $1 AND status = 'running' AND cancel_requested";

pub(super) struct Presence {
    /// The key of its lock, and its name in the claims that it makes.
    pub(super) holder: i64,
    /// `None` while it has none.
    pub(super) session: watch::Sender<Option<Arc<Client>>>,
    pub(super) cancel_requests: watch::Sender<HashSet<String>>,
    watchers: InUse<String, Notify>,
}

impl Presence {
    pub(super) fn new() -> Self {
        Self {
            holder: fastrand::i64(..),
            session: Default::default(),
            cancel_requests: Default::default(),
            watchers: InUse::default(),
        }
    }

    /// Notified when another host appends to a run that is marked as watched.
    pub(super) fn watch(&self, run: &str) -> Arc<Notify> {
        self.watchers.get_or_make(run.into(), Notify::new)
    }

    /// The same lock is taken again after a break, so claims that nobody took over meanwhile still stand.
    pub(super) async fn keep(self: Arc<Self>, address: Address, app: String) {
        loop {
            let cause = match self.hold(&address, &app).await {
                Ok(()) => "it closed, or fell silent".into(),
                Err(PostgresError::Down(cause) | PostgresError::Refused(cause)) => cause,
            };
            if self.session.send_replace(None).is_some() {
                tracing::warn!("lost the connection to the store ({cause}); connecting again");
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }

    async fn hold(&self, address: &Address, app: &str) -> Result<(), PostgresError> {
        let connected = tokio::time::timeout(4 * HEARTBEAT, address.config.connect(address.tls.clone())).await;
        let (client, mut connection) = connected.map_err(|_| PostgresError::Down("it does not answer".into()))??;
        let client = Arc::new(client);
        let look_now = Notify::new();
        let listen = async {
            let mut messages = stream::poll_fn(|context| connection.poll_message(context));
            while let Some(message) = messages.next().await {
                let AsyncMessage::Notification(notice) = message? else { continue };
                if notice.channel() == "terret_cancel" {
                    look_now.notify_one();
                } else if let Some(watcher) = self.watchers.get(&notice.payload().into()) {
                    watcher.notify_waiters();
                }
            }
            Ok(())
        };
        let beat = async {
            client.batch_execute(SET_UP).await?;
            client.execute("SELECT pg_advisory_lock($1)", &[&self.holder]).await?;
            let query = client.prepare(CANCEL_REQUESTS).await?;
            self.session.send_replace(Some(client.clone()));
            loop {
                let Ok(rows) = tokio::time::timeout(4 * HEARTBEAT, client.query(&query, &[&app])).await else {
                    return Ok(());
                };
                self.cancel_requests.send_replace(rows?.iter().map(|row| row.get(0)).collect());
                let _ = tokio::time::timeout(HEARTBEAT, look_now.notified()).await;
            }
        };
        tokio::select! {
            ended = listen => ended,
            ended = beat => ended,
        }
    }
}
