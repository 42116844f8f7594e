//! What this host has taken, and gives back when it is dropped: threads, and plugin state.

use std::sync::{Arc, PoisonError};
use std::time::Duration;

use terret_core::state::StateKey;
use terret_core::store::{StoreError, ThreadKey};
use tokio::runtime::Handle;
use tokio_postgres::Client;

use super::Database;
use crate::scope::scope_of;
use crate::turns::Turn;

const RELEASE: &str = "UPDATE terret.threads SET holder = NULL WHERE (app, owner, id, epoch) = ($1, $2, $3, $4)";

/// Made before the database is asked, so that a claim whose reply was lost is given back too.
pub(super) struct ThreadHold {
    database: Arc<Database>,
    thread: ThreadKey,
    pub(super) epoch: i64,
}

impl ThreadHold {
    pub(super) fn new(database: &Arc<Database>, thread: &ThreadKey) -> Result<Self, StoreError> {
        let mut held = database.held.lock().unwrap_or_else(PoisonError::into_inner);
        if held.contains_key(thread) {
            return Err(StoreError::Busy);
        }
        held.insert(thread.clone(), true);
        Ok(Self { database: database.clone(), thread: thread.clone(), epoch: fastrand::i64(1..) })
    }
}

impl Drop for ThreadHold {
    fn drop(&mut self) {
        let is_marked =
            self.database.held.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.thread) == Some(true);
        // With no runtime the process is ending, which frees everything.
        let Some(runtime) = Handle::try_current().ok().filter(|_| is_marked) else { return };
        let database = Arc::downgrade(&self.database);
        let ThreadKey { owner, id } = self.thread.clone();
        let epoch = self.epoch;
        runtime.spawn(async move {
            while let Some(database) = database.upgrade()
                && database.pool.try_query(RELEASE, &[&database.app, &owner, &id, &epoch]).await.is_err()
            {
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        });
    }
}

pub(super) struct StateHold {
    turn: Option<Turn>,
    lock: Option<(Arc<Client>, i64)>,
}

impl StateHold {
    pub(super) async fn take(database: &Database, key: &StateKey) -> Self {
        let mut hold = Self { turn: Some(database.turns.take(key).await), lock: None };
        // A thread's claim already keeps other hosts away from the thread's own state.
        if key.thread.is_some() {
            return hold;
        }
        let hash = blake3::hash(serde_json::json!([database.app, key.plugin, scope_of(key)]).to_string().as_bytes());
        let number = hash.as_bytes()[..8].iter().fold(0, |number, byte| number << 8 | i64::from(*byte));
        // On the lasting session, so that it ends with the host. That is shared, so it must not block.
        loop {
            let session = database.presence.session.borrow().clone();
            if let Some(session) = session {
                hold.lock = Some((session.clone(), number));
                if session.query_one("SELECT pg_try_advisory_lock($1)", &[&number]).await.is_ok_and(|row| row.get(0)) {
                    return hold;
                }
                hold.lock = None;
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(2..20))).await;
        }
    }
}

impl Drop for StateHold {
    fn drop(&mut self) {
        if let (Some((session, number)), turn, Ok(runtime)) =
            (self.lock.take(), self.turn.take(), Handle::try_current())
        {
            runtime.spawn(async move {
                // If this fails, the session has ended, and the lock with it.
                let _ = session.execute("SELECT pg_advisory_unlock($1)", &[&number]).await;
                drop(turn);
            });
        }
    }
}
