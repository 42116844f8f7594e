//! Approvals across runs: their listings, and the end of those that nobody decides in time.

use std::collections::HashSet;
use std::time::Duration;

use terret_core::approvals::{ApprovalFilter, ApprovalQuery, ListedApproval};
use terret_core::ids::RunId;
use terret_core::json::parse_stored;
use terret_core::store::StoreError;

use crate::clock::now_millis;
use crate::error::RunError;
use crate::history::History;
use crate::supervisor::Supervisor;

const PAUSE: Duration = Duration::from_secs(1);
/// A sweep begins this many runs in a round, so that a backlog cannot take every place from users.
const EXPIRIES_AT_ONCE: usize = 50;

impl History {
    /// Each with its place, which a later page begins after.
    pub async fn approvals(&self, query: ApprovalQuery) -> Result<Vec<(i64, ListedApproval)>, StoreError> {
        self.list_old_runs().await?;
        self.listed(query).await
    }

    async fn listed(&self, query: ApprovalQuery) -> Result<Vec<(i64, ListedApproval)>, StoreError> {
        let damaged = |error| StoreError::Failed(format!("the listing of an approval is damaged: it {error}"));
        let rows = self.store().approvals(query).await?;
        rows.into_iter().map(|(place, json)| Ok((place, parse_stored(&json).map_err(damaged)?))).collect()
    }

    /// A run that cannot be read is tried again at the next listing, and keeps no other out of this one.
    async fn list_old_runs(&self) -> Result<(), StoreError> {
        let mut tried = HashSet::new();
        loop {
            let mut runs = self.store().unlisted_runs().await?;
            runs.retain(|run| tried.insert(run.clone()));
            if runs.is_empty() {
                return Ok(());
            }
            for run in runs {
                let Some(summary) = self.store().run(&run).await? else { continue };
                match self.journal(&summary).await {
                    Ok(journal) => self.store().list_run(&run, journal.approval_rows()).await?,
                    Err(error) => tracing::warn!("the approvals of {run} are not listed: {error}"),
                }
            }
        }
    }
}

impl Supervisor {
    /// Resumes each run that has an expired approval, which denies that. Every host may try, and one gets the thread.
    /// It goes on until it is dropped.
    pub async fn expire_approvals(&self) {
        let mut after = 0;
        loop {
            let query = ApprovalQuery { filter: ApprovalFilter::Expired(now_millis()), after, limit: EXPIRIES_AT_ONCE };
            let mut expired = self.history().listed(query).await.unwrap_or_default();
            // The next round goes on from here, so that runs which cannot be resumed hold up no others.
            after = expired.get(EXPIRIES_AT_ONCE - 1).map_or(0, |(place, _)| *place);
            expired.dedup_by(|(_, one), (_, other)| one.run == other.run);
            for (_, listed) in expired {
                if let Err(error) = self.move_on(&RunId::new(&listed.run)).await {
                    tracing::debug!(run = listed.run, "its approval has expired, but it cannot go on yet: {error}");
                }
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    async fn move_on(&self, run: &RunId) -> Result<(), RunError> {
        self.take_up(&self.history().summary(run).await?).await.map(drop)
    }
}
