//! Whether a run could be recorded just now. Only a write can tell.

use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use super::database::{Database, Patience};
use super::schema;

/// Anyone may ask, so an answer is given again for this long.
const FRESH: Duration = Duration::from_millis(200);
const PROBING: Patience = Patience { while_locked: Duration::from_millis(300), while_disk_fails: Duration::ZERO };
/// How long the probe may wait behind this process's own work.
const LONGEST_PROBE: Duration = Duration::from_secs(2);
/// A disk that is nearly full takes the probe and refuses a record, so a refusal counts for this long.
const AFTER_DISK_FAILURE: Duration = Duration::from_secs(2);

/// The last answer, and when it was found.
#[derive(Default)]
pub(super) struct Health(Mutex<Option<(Instant, bool)>>);

impl Health {
    pub(super) async fn is_up(&self, database: &Database) -> bool {
        let mut last = self.0.lock().await;
        if let Some((_, was_up)) = last.filter(|(at, _)| at.elapsed() < FRESH) {
            return was_up;
        }
        let probe = database.insist(PROBING, || database.write_here(|connection| schema::touch(connection)));
        let took_write = matches!(tokio::time::timeout(LONGEST_PROBE, probe).await, Ok(Ok(())));
        let is_up = took_write && !database.disk_failed_within(AFTER_DISK_FAILURE);
        *last = Some((Instant::now(), is_up));
        is_up
    }
}
