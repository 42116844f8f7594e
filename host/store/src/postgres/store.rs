//! The store's operations, as statements.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use terret_core::approvals::{ApprovalQuery, ApprovalRow};
use terret_core::event::Status;
use terret_core::ids::{BlobHash, RunId};
use terret_core::state::{StateKey, StateLease};
use terret_core::store::{
    Append, Claim, Opening, PluginStates, RunFilter, RunQuery, RunSummary, Store, StoreError, ThreadKey, ThreadQuery,
    ThreadSummary, title_without_requests,
};
use tokio_postgres::Row;

use super::holds::{StateHold, ThreadHold};
use super::pool::{Parameters, PostgresError};
use super::{PostgresStore, storable};
use crate::scope::{scope_of, scopes_of};

/// `terret.summaries`, with what started each run.
const SUMMARIES: &str = "(
    SELECT *, (SELECT described FROM terret.firings WHERE (app, run) = (summaries.app, summaries.id)) AS described
    FROM terret.summaries
) AS run";
const REQUESTS: &str = "FROM terret.runs WHERE (app, owner, thread) = (run.app, run.owner, run.thread) AND NOT direct";
const PRUNE: &str = "
    DELETE FROM terret.threads WHERE (app, owner, id) IN (
        SELECT threads.app, threads.owner, threads.id
        FROM terret.threads JOIN terret.runs ON (runs.app, runs.id) = (threads.app, latest_run)
        WHERE threads.app = $1 AND started_at < $2 AND status NOT IN ('running', 'waiting')
            AND NOT terret.is_alive(holder)
            AND NOT EXISTS (SELECT FROM terret.reminders WHERE (app, owner, thread) = ($1, threads.owner, threads.id))
        LIMIT 100 FOR UPDATE OF threads SKIP LOCKED
    ) RETURNING true";
/// The rest of a thread's rows go with it.
const ERASE: &str = "
    WITH owned AS MATERIALIZED (SELECT holder FROM terret.threads WHERE (app, owner) = ($1, $2) FOR UPDATE),
    free AS MATERIALIZED (SELECT WHERE NOT EXISTS (SELECT FROM owned WHERE terret.is_alive(holder))),
    threads AS (DELETE FROM terret.threads USING free WHERE (app, owner) = ($1, $2)),
    states AS (DELETE FROM terret.states USING free WHERE (app, owner) = ($1, $2) AND thread IS NULL),
    facts AS (DELETE FROM terret.facts USING free WHERE (app, owner) = ($1, $2)),
    decisions AS (DELETE FROM terret.approvals USING free WHERE (app, owner) = ($1, $2) AND thread IS NULL)
    SELECT (SELECT count(*) FROM terret.runs WHERE (app, owner) = ($1, $2)) FROM free";

impl PostgresStore {
    /// `condition` follows `$1`, which is the app.
    async fn summaries(&self, condition: &str, parameters: Parameters<'_>) -> Result<Vec<RunSummary>, StoreError> {
        let statement = format!("SELECT * FROM {SUMMARIES} WHERE app = $1 AND {condition}");
        self.query(&statement, parameters).await?.iter().map(summary).collect()
    }
}

fn summary(row: &Row) -> Result<RunSummary, StoreError> {
    let status = serde_json::from_value(row.get::<_, String>("status").into())
        .map_err(|error| StoreError::Failed(error.to_string()))?;
    let trigger = row.get::<_, Option<&str>>("described").and_then(|json| serde_json::from_str(json).ok());
    let opening =
        Opening { direct: row.get("direct"), input: row.get("input"), started_at: row.get("started_at"), trigger };
    Ok(RunSummary::new(row.get("id"), ThreadKey { owner: row.get("owner"), id: row.get("thread") }, status, opening))
}

fn entry(row: &Row) -> Option<(String, String)> {
    Some((String::from_utf8_lossy(row.get::<_, Option<&[u8]>>("key")?).into_owned(), row.get("value")))
}

#[async_trait]
impl Store for PostgresStore {
    async fn claim(&self, thread: &ThreadKey) -> Result<Claim, StoreError> {
        if !self.is_up().await {
            // Other hosts would take the claim for a dead host's.
            return Err(self.0.pool.explain(PostgresError::Down("the connection was lost".into())));
        }
        let hold = ThreadHold::new(&self.0, thread)?;
        let parameters: Parameters<'_> = &[&thread.owner, &thread.id, &hold.epoch, &self.0.presence.holder];
        let claimed = self
            .query("SELECT * FROM terret.claim($1, $2, $3, $4, $5)", parameters)
            .await?
            .pop()
            .ok_or(StoreError::Busy)?;
        let mut latest = match claimed.get::<_, Option<&str>>("latest_run") {
            Some(run) => self.run(&RunId::new(run)).await?,
            None => None,
        };
        // This very claim makes it look alive.
        latest.iter_mut().filter(|run| run.status == Status::Running).for_each(|run| run.status = Status::Interrupted);
        Ok(Claim {
            thread: thread.clone(),
            epoch: hold.epoch,
            latest,
            checkpoint: claimed.get::<_, Option<&str>>("checkpoint").map(BlobHash::new),
            hold: Box::new(hold),
        })
    }

    async fn append(&self, claim: &Claim, appends: Vec<Append>) -> Result<(), StoreError> {
        for append in appends {
            self.append_one(claim, append).await?;
        }
        Ok(())
    }

    async fn records(&self, run: &RunId, after: u64) -> Result<Vec<String>, StoreError> {
        let statement = "SELECT body FROM terret.records JOIN terret.runs ON number = run
                         WHERE (app, id) = ($1, $2) AND seq > $3 ORDER BY seq";
        Ok(self.query(statement, &[&run.as_str(), &(after as i64)]).await?.iter().map(|row| row.get(0)).collect())
    }

    async fn grown(&self, run: &RunId, records: u64) {
        let statement = "
            WITH marked AS (
                UPDATE terret.runs SET watched = true WHERE (app, id) = ($1, $2) AND NOT watched RETURNING last_seq
            )
            SELECT FROM terret.runs
            WHERE (app, id) = ($1, $2) AND greatest(last_seq, (SELECT last_seq FROM marked)) > $3";
        let watcher = self.0.presence.watch(run.as_str());
        let notified = watcher.notified();
        if !self.query(statement, &[&run.as_str(), &(records as i64)]).await.is_ok_and(|rows| !rows.is_empty()) {
            let _ = tokio::time::timeout(Duration::from_secs(2), notified).await;
        }
    }

    async fn run(&self, run: &RunId) -> Result<Option<RunSummary>, StoreError> {
        Ok(self.summaries("id = $2", &[&storable(run.as_str())]).await?.pop())
    }

    async fn runs(&self, query: RunQuery) -> Result<Vec<RunSummary>, StoreError> {
        let RunQuery { filter, status, user, or_triggered, since, before, limit, .. } = query;
        let condition = match filter {
            RunFilter::Requests => "NOT direct",
            RunFilter::Resumable => {
                "is_latest AND (status IN ('interrupted', 'waiting') OR status = 'failed' AND NOT direct)"
            }
            RunFilter::Interrupted => "stored_status = 'running' AND status = 'interrupted'",
            _ => "true",
        };
        // Written apart, so that the index on owners is used.
        let of_user = match user {
            Some(_) if or_triggered => "(owner = $2 OR described IS NOT NULL)",
            Some(_) => "owner = $2",
            None => "$2::text IS NULL",
        };
        let condition = format!(
            "{condition} AND {of_user} AND ($3::text IS NULL OR status = $3) AND started_at >= $4
                 AND ($5::text IS NULL OR number < (SELECT number FROM terret.runs WHERE (app, id) = ($1, $5)))
             ORDER BY number DESC LIMIT $6"
        );
        let user = user.as_deref().map(storable);
        let limit = i64::try_from(limit).ok();
        self.summaries(&condition, &[&user, &status.map(Status::as_str), &since.unwrap_or(0), &before, &limit]).await
    }

    async fn threads(&self, query: ThreadQuery) -> Result<Vec<ThreadSummary>, StoreError> {
        let ThreadQuery { owner, id, search, only_waiting, before, limit } = query;
        let of_thread = if id.is_some() { "thread = $5" } else { "$5::text IS NULL" };
        let given = "(SELECT title FROM terret.threads WHERE (app, owner, id) = (run.app, run.owner, run.thread))";
        let passed = format!("{REQUESTS} AND status <> 'blocked'");
        let statement = format!(
            "SELECT *, coalesce({given}, (SELECT input {passed} ORDER BY number LIMIT 1)) AS title
             FROM {SUMMARIES}
             WHERE (app, owner) = ($1, $2) AND number < $3 AND {of_thread} AND is_latest
                 AND (stored_status = 'waiting' OR NOT $6 AND EXISTS (SELECT {REQUESTS}))
                 AND ($7::text IS NULL OR strpos(lower({given}), lower($7)) > 0
                     OR EXISTS (SELECT {passed} AND strpos(lower(input), lower($7)) > 0))
             ORDER BY number DESC LIMIT $4"
        );
        let [id, search] = [id, search].map(|text| text.as_deref().map(storable));
        let parameters: Parameters<'_> =
            &[&owner, &before.unwrap_or(i64::MAX), &i64::try_from(limit).ok(), &id, &only_waiting, &search];
        let listed = |row: &Row| {
            let latest = summary(row)?;
            let title = row.get::<_, Option<String>>("title").unwrap_or_else(|| title_without_requests(&latest));
            Ok(ThreadSummary { title, latest, place: row.get("number") })
        };
        self.query(&statement, parameters).await?.iter().map(listed).collect()
    }

    async fn rename(&self, thread: &ThreadKey, title: Option<&str>) -> Result<(), StoreError> {
        let statement = "UPDATE terret.threads SET title = $4 WHERE (app, owner, id) = ($1, $2, $3)";
        self.query(statement, &[&thread.owner, &storable(&thread.id), &title]).await.map(drop)
    }

    async fn runs_of(&self, thread: &ThreadKey) -> Result<Vec<RunSummary>, StoreError> {
        self.summaries("(owner, thread) = ($2, $3) ORDER BY number", &[&thread.owner, &storable(&thread.id)]).await
    }

    async fn state_of(&self, thread: &ThreadKey) -> Result<PluginStates, StoreError> {
        let statement = "SELECT plugin, key, value FROM terret.entries WHERE app = $1 AND scope = ANY($2)";
        let mut states = PluginStates::new();
        for row in self.query(statement, &[&scopes_of(thread).to_vec()]).await? {
            states.entry(row.get("plugin")).or_default().extend(entry(&row));
        }
        Ok(states)
    }

    async fn delete(&self, Claim { thread, epoch, .. }: &Claim) -> Result<(), StoreError> {
        let statement = "DELETE FROM terret.threads WHERE (app, owner, id, epoch) = ($1, $2, $3, $4) RETURNING true";
        self.query(statement, &[&thread.owner, &thread.id, epoch]).await?.pop().map(drop).ok_or(StoreError::Superseded)
    }

    async fn prune(&self, before: i64) -> Result<u64, StoreError> {
        let decisions = "DELETE FROM terret.approvals WHERE app = $1 AND thread IS NULL AND decided_at < $2";
        self.query(decisions, &[&before]).await?;
        let mut removed = 0;
        loop {
            match self.query(PRUNE, &[&before]).await?.len() {
                0 => return Ok(removed),
                more => removed += more as u64,
            }
        }
    }

    async fn erase(&self, user: &str) -> Result<u64, StoreError> {
        let erased = self.query(ERASE, &[&storable(user)]).await?.pop().ok_or(StoreError::Busy)?;
        Ok(erased.get::<_, i64>(0) as u64)
    }

    async fn approvals(&self, query: ApprovalQuery) -> Result<Vec<(i64, String)>, StoreError> {
        self.list_approvals(query).await
    }

    async fn unlisted_runs(&self) -> Result<Vec<RunId>, StoreError> {
        self.find_unlisted().await
    }

    async fn list_run(&self, run: &RunId, rows: Vec<ApprovalRow>) -> Result<(), StoreError> {
        self.add_rows(run, &rows).await
    }

    async fn is_up(&self) -> bool {
        self.0.presence.session.borrow().is_some()
    }

    async fn blob(&self, hash: &BlobHash) -> Result<String, StoreError> {
        let row = self
            .query("SELECT json FROM terret.blobs WHERE (app, hash) = ($1, $2) LIMIT 1", &[&hash.as_str()])
            .await?
            .pop();
        row.map(|row| row.get(0))
            .ok_or_else(|| self.0.pool.explain(PostgresError::Refused(format!("it holds no value {hash}"))))
    }

    async fn lock_state(self: Arc<Self>, key: StateKey) -> Result<StateLease, StoreError> {
        let statement =
            "SELECT version, key, value FROM terret.states LEFT JOIN terret.entries USING (app, scope, plugin)
                         WHERE (app, scope, plugin) = ($1, $2, $3)";
        let lock = Box::new(StateHold::take(&self.0, &key).await);
        let rows = self.0.pool.insist(statement, &[&self.0.app, &scope_of(&key), &key.plugin]).await?;
        let version = rows.first().map_or(0, |row| row.get("version"));
        let entries = BTreeMap::from_iter(rows.iter().filter_map(entry));
        Ok(StateLease { key, entries, version, lock })
    }

    async fn request_cancel(&self, run: &RunId) -> Result<(), StoreError> {
        let statement = "UPDATE terret.runs SET cancel_requested = true
                         WHERE (app, id) = ($1, $2) AND status = 'running' AND NOT cancel_requested
                         RETURNING pg_notify('terret_cancel', '')";
        self.query(statement, &[&run.as_str()]).await.map(drop)
    }

    async fn cancel_requested(&self, run: &RunId) {
        let mut requests = self.0.presence.cancel_requests.subscribe();
        // What is known now may be about the run's last stretch.
        while requests.changed().await.is_ok() && !requests.borrow_and_update().contains(run.as_str()) {}
    }
}
